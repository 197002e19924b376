package dev.millrace;

import dev.millrace.internal.clock.IdTime;
import dev.millrace.internal.store.Stores;
import dev.millrace.internal.text.Checks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.IoUtil;
import org.agrona.concurrent.CachedEpochClock;
import org.agrona.concurrent.EpochClock;
import org.agrona.concurrent.EpochNanoClock;

/**
 * A temporary store for an application's unit tests. It has no threads: its time stands still, and nothing is retried, trimmed,
 * sequenced or sent to a dead-letter stream, until the test says so. Its IDs rise across all its streams. Closing it deletes it.
 */
public final class TestStore implements AutoCloseable {
    private final StillClock clock = new StillClock();
    private final Deque<Throwable> failures = new ArrayDeque<>();
    private final Path directory;
    private StreamStore store;

    private TestStore(Path directory, Instant start) {
        this.directory = directory;
        clock.update(start.toEpochMilli());
        this.store = openIn(directory, clock, failures);
    }

    /** A new, empty store whose clock reads {@code start}. */
    public static TestStore at(Instant start) {
        Path directory;
        try {
            directory = Files.createTempDirectory("millrace-test-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        try {
            return new TestStore(directory, start);
        } catch (RuntimeException | Error e) {
            IoUtil.delete(directory.toFile(), true);
            throw e;
        }
    }

    private static StreamStore openIn(Path directory, EpochClock clock, Deque<Throwable> failures) {
        return StreamStore.open(
                directory,
                StoreOptions.defaults()
                        .withClock(clock)
                        .withCallerHousekeeping(true)
                        .withSyncMode(SyncMode.NEVER)
                        .withErrorHandler(failures::add));
    }

    /** The store. */
    public StreamStore store() {
        return store;
    }

    /** The stream of this name, created if it is absent. */
    public MappedStream stream(String name) {
        return store.stream(name);
    }

    /**
     * Moves the clock on, which may be by zero, and then does all that a sequencer and the housekeeper would do by then.
     *
     * @throws IllegalStateException if any of that fails
     */
    public void advance(Duration time) {
        clock.advance(Checks.millis("The time", time));
        try (Sequencer sequencer = store.sequencer()) {
            while (sequencer.doWork() > 0) {
                Thread.onSpinWait();
            }
            Stores.catchUp(store);
        }
        Throwable failure = failures.poll();
        failures.clear();
        if (failure != null) {
            throw new IllegalStateException("The housekeeping failed: " + failure.getMessage(), failure);
        }
    }

    /** Closes the store, with all that was opened from it, and opens it again, as a restarted application would. */
    public void restart() {
        store.close();
        store = openIn(directory, clock, failures);
    }

    @Override
    public void close() {
        try {
            store.close();
        } finally {
            IoUtil.delete(directory.toFile(), true);
        }
    }

    /** Each ID takes a nanosecond of its own, so that IDs rise across all streams while the time stands still. */
    private static final class StillClock extends CachedEpochClock implements EpochNanoClock {
        private final AtomicLong last = new AtomicLong(-1);

        @Override
        public long nanoTime() {
            long now = IdTime.nanosOf(Math.max(0, time()), 0);
            return last.accumulateAndGet(now, IdTime::next);
        }
    }
}
