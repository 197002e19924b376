package dev.millrace.gateway.internal.server;

import dev.millrace.Doorbell;
import dev.millrace.MappedStream;
import dev.millrace.StreamStore;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** A thread that sleeps on the store's doorbell, which the event loop cannot, and has the loop poll when there is an append. */
final class Sentry {
    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(10);

    private final StreamStore store;
    private final Supplier<Future<Long>> polling;
    private final Thread thread = new Thread(this::run, "millrace-gateway-sentry");
    private volatile Set<MappedStream> wanted = Set.of();
    private volatile boolean closed;

    /** {@code polling} starts a poll, whose result is the ns to rest after it. */
    Sentry(StreamStore store, Supplier<Future<Long>> polling) {
        this.store = store;
        this.polling = polling;
        thread.setDaemon(true);
    }

    /** On the loop. */
    void watch(Set<MappedStream> streams) {
        if (!streams.equals(wanted)) {
            wanted = streams;
            if (thread.getState() == Thread.State.NEW) {
                thread.start();
            }
            thread.interrupt();
        }
    }

    private void run() {
        while (!closed) {
            boolean unused = Thread.interrupted();
            Set<MappedStream> streams = wanted;
            try {
                if (!streams.isEmpty()) {
                    follow(streams);
                } else if (!closed) {
                    LockSupport.park();
                }
            } catch (InterruptedException streamsChanged) {
                // They are read again.
            } catch (ExecutionException | RuntimeException theLoopsToReport) {
                LockSupport.parkNanos(RETRY_NS);
            }
        }
    }

    private void follow(Set<MappedStream> streams) throws InterruptedException, ExecutionException {
        try (Doorbell bell = store.doorbell(streams)) {
            // Not what they hold now, since the loop looked earlier.
            long seen = -1;
            while (!closed && !Thread.currentThread().isInterrupted()) {
                long appended = 0;
                for (MappedStream stream : streams) {
                    appended += stream.lastOrdinal();
                }
                if (appended == seen) {
                    bell.idle();
                } else {
                    seen = appended;
                    Future<Long> poll = polling.get();
                    bell.reset();
                    LockSupport.parkNanos(poll.get());
                }
            }
        }
    }

    void close() {
        closed = true;
        thread.interrupt();
    }
}
