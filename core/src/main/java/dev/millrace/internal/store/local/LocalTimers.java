package dev.millrace.internal.store.local;

import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.schedule.OwnedTimers;
import dev.millrace.internal.stage.TimerTarget;
import dev.millrace.internal.store.stream.Schedules;
import java.util.Objects;
import org.agrona.CloseHelper;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A stage's timers, put in the queue by this process. Their labels tell what the queue has had. */
final class LocalTimers implements TimerTarget {
    private final StreamLog log;
    private final Schedules schedules;
    private final long owner;
    private @Nullable OwnedTimers owned;
    private @Nullable AutoCloseable polling;

    LocalTimers(StreamLog log, Schedules schedules, long owner) {
        this.log = log;
        this.schedules = schedules;
        this.owner = owner;
    }

    @Override
    public StreamLog log() {
        return log;
    }

    @Override
    public long takeOver() {
        owned = new OwnedTimers(schedules.queue(), owner);
        return owned.lastStep();
    }

    @Override
    public boolean lacks(long ticket) {
        return !owned().hasHad(ticket);
    }

    private OwnedTimers owned() {
        return Objects.requireNonNull(owned);
    }

    @Override
    public void add(long ticket, UnsafeBuffer entry, long dueMillis) {
        log.requireNotDeleted();
        if (polling == null) {
            polling = schedules.keepPolling();
        }
        if (lacks(ticket)) {
            owned().add(schedules.queue(), ticket, entry, dueMillis, 0);
        }
    }

    @Override
    public void cancel(long ticket, long step) {
        owned().cancel(schedules.queue(), ticket, step);
    }

    @Override
    public void forget(long ticket) {
        owned().forget(ticket);
    }

    @Override
    public void close() {
        CloseHelper.close(polling);
        polling = null;
    }
}
