package dev.millrace;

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
import org.agrona.IoUtil;
import org.agrona.concurrent.CachedEpochClock;
import org.agrona.concurrent.EpochClock;

/**
 * A temporary store for an application's unit tests. It has no threads: its time stands still, and nothing is retried, trimmed,
 * sequenced or sent to a dead-letter stream, until the test says so. Closing it deletes it.
 */
public final class TestStore implements AutoCloseable {
    private final CachedEpochClock clock = new CachedEpochClock();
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
}
