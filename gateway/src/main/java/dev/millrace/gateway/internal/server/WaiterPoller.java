package dev.millrace.gateway.internal.server;

import dev.millrace.MappedStream;
import dev.millrace.StreamStore;
import dev.millrace.gateway.internal.dispatch.Log;
import dev.millrace.gateway.internal.dispatch.Waiters;
import io.netty.channel.EventLoop;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Polls for the blocked readers while there are any: each millisecond, or less often if that would fill the loop. Streams
 * that wake sleepers are left to a {@link Sentry}.
 */
final class WaiterPoller {
    private static final long INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long LONGEST_REST_NS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final int REST_PER_WORK = 4;

    private final Waiters waiters;
    private final EventLoop loop;
    private final Sentry sentry;
    private @Nullable Future<?> scheduled;
    private boolean dozing;

    WaiterPoller(StreamStore store, Waiters waiters, EventLoop loop) {
        this.waiters = waiters;
        this.loop = loop;
        this.sentry = new Sentry(store, () -> loop.submit(this::pollWhenWoken));
    }

    /** After any command, since it may have blocked. */
    void ensureRunning() {
        // With nobody waiting, the poll that is due must still come, to stand the sentry down.
        if (dozing && scheduled != null && !waiters.isEmpty()) {
            scheduled.cancel(false);
            scheduled = null;
        }
        schedule(INTERVAL_NS, 0);
    }

    private void schedule(long restNs, long dozeNs) {
        if (scheduled == null && !waiters.isEmpty()) {
            dozing = dozeNs > restNs;
            scheduled = loop.schedule(this::pollOnTime, Math.max(restNs, dozeNs), TimeUnit.NANOSECONDS);
        }
    }

    private void pollOnTime() {
        scheduled = null;
        long startNs = System.nanoTime();
        poll();
        Set<MappedStream> waking = waiters.wakingStreams();
        sentry.watch(waking);
        long dozeNs = waiters.nsUntilPoll(waking);
        schedule(Math.max(INTERVAL_NS, restAfter(startNs)), dozeNs);
    }

    /** Returns how long the sentry should let the loop do other work. */
    private long pollWhenWoken() {
        long startNs = System.nanoTime();
        poll();
        // Some replies may have had to wait their turn.
        ensureRunning();
        long restNs = restAfter(startNs);
        return restNs < INTERVAL_NS ? 0 : restNs;
    }

    private void poll() {
        try {
            waiters.poll();
        } catch (RuntimeException | Error failure) {
            Log.warn("Polling for blocked readers failed and will be tried again.", failure);
        }
    }

    private static long restAfter(long startNs) {
        return Math.min(REST_PER_WORK * (System.nanoTime() - startNs), LONGEST_REST_NS);
    }

    /** Once the loop has stopped. */
    void close() {
        sentry.close();
    }
}
