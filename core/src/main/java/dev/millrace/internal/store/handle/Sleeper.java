package dev.millrace.internal.store.handle;

import dev.millrace.Doorbell;
import dev.millrace.MillraceException;
import dev.millrace.internal.append.Intake;
import dev.millrace.internal.bells.Bell;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.threads.Patience;
import dev.millrace.internal.threads.Waiter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.agrona.concurrent.IdleStrategy;
import org.jspecify.annotations.Nullable;

/** One thread's wait for some streams, or for a group, and for the lanes that it drains. It pins nothing while it sleeps. */
public final class Sleeper implements Doorbell, Patience.Pause {
    public static final long NO_GROUP = 0;

    // Entries often come in bursts, and ringing costs the writer more than this costs the sleeper.
    public static final long SPIN_NS = TimeUnit.MICROSECONDS.toNanos(20);
    // A writer can die between publishing and ringing.
    private static final long LONGEST_SLEEP_MS = 100;

    private static final long POLL_MS = 1;

    private final StoreContext context;
    private final StreamRef[] streams;
    private final long group;
    private final IdleStrategy polling = Patience.backoff();
    private @Nullable Bell bell;
    private boolean idling;
    private long idleSinceNs;
    // Since the caller last looked for news.
    private boolean asked;
    private boolean mayBeListed;
    private long longestSleepMs;

    public Sleeper(StoreContext context, Collection<StreamRef> streams, long group) {
        this.context = context;
        this.streams = streams.toArray(StreamRef[]::new);
        this.group = group;
    }

    /** Repeats {@code attempt} until it finds something, or the time runs out. Then closes. */
    public <T> List<T> awaitAny(Duration timeout, Supplier<List<T>> attempt) {
        try {
            return Waiter.await(timeout, this, () -> Optional.of(attempt.get()).filter(found -> !found.isEmpty()))
                    .orElseGet(ArrayList::new);
        } finally {
            close();
        }
    }

    @Override
    public void idle(int workCount) {
        if (workCount > 0) {
            reset();
        } else {
            idle();
        }
    }

    @Override
    public void idle() {
        idleAtMost(Long.MAX_VALUE);
    }

    @Override
    public void idleAtMost(long mostNs) {
        try {
            if (asked) {
                asked = false;
                Objects.requireNonNull(bell)
                        .await(Math.max(1, Math.min(TimeUnit.NANOSECONDS.toMillis(mostNs), millisToSleep())));
            } else if (!canBeWoken()) {
                polling.idle();
            } else if (!isSpinning() && !tryAsk()) {
                polling.idle();
            }
        } catch (IOException | UncheckedIOException e) {
            context.bells().report(e);
            polling.idle();
        } catch (MillraceException | IllegalStateException forTheCallersNextLook) {
            polling.idle();
        }
    }

    private boolean canBeWoken() {
        boolean all = streams.length > 0 && !context.isReadOnly();
        for (int i = 0; all && i < streams.length; i++) {
            try (OpenStream stream = streams[i].pin()) {
                all = stream.log().settings().wakeSleepers();
            }
        }
        return all;
    }

    private boolean isSpinning() {
        long nowNs = System.nanoTime();
        idleSinceNs = idling ? idleSinceNs : nowNs;
        idling = true;
        return nowNs - idleSinceNs < SPIN_NS;
    }

    private boolean tryAsk() throws IOException {
        Bell own = bell != null ? bell : context.bells().borrow();
        bell = own;
        if (own == null) {
            return false;
        }
        own.silence();
        mayBeListed = true;
        for (StreamRef ref : streams) {
            try (OpenStream stream = ref.pin()) {
                stream.log().control().hints().addSleeper(own.number());
            }
        }
        longestSleepMs = LONGEST_SLEEP_MS;
        List<Intake> drained = Intake.ofThisThread();
        for (int i = 0; i < drained.size(); i++) {
            longestSleepMs = Math.min(longestSleepMs, drained.get(i).listen(context, own, POLL_MS));
        }
        asked = true;
        return true;
    }

    /** Nobody rings when a released entry falls due. */
    private long millisToSleep() {
        if (group == NO_GROUP) {
            return longestSleepMs;
        }
        try (OpenStream stream = streams[0].pin();
                GroupFiles files = stream.groups().pin(group)) {
            return files == null
                    ? 0
                    : Math.min(
                            longestSleepMs,
                            GroupControl.dueMillis(files.control().dueWord()) - context.now());
        }
    }

    @Override
    public void reset() {
        idling = false;
        asked = false;
        polling.reset();
        if (mayBeListed) {
            mayBeListed = false;
            List<Intake> drained = Intake.ofThisThread();
            for (int i = 0; i < drained.size(); i++) {
                drained.get(i).stopListening(context, Objects.requireNonNull(bell));
            }
            for (StreamRef ref : streams) {
                try (OpenStream stream = ref.files().pinQuietly()) {
                    if (stream != null) {
                        stream.log()
                                .control()
                                .hints()
                                .removeSleeper(Objects.requireNonNull(bell).number());
                    }
                }
            }
        }
    }

    @Override
    public void close() {
        reset();
        if (bell != null) {
            context.bells().handBack(bell);
            bell = null;
        }
    }
}
