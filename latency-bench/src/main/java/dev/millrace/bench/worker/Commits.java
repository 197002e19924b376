package dev.millrace.bench.worker;

import dev.millrace.bench.job.Outcome;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** Measures a replicated log: the time to commit one entry while nothing else is under way, and then the rate with many under way. */
interface Commits {
    int TIMED_SINGLY = 1_500;
    /** A lane's default capacity. */
    int UNDER_WAY = 16_384;

    /** Sends up to {@code most} more entries, and returns how many it sent. */
    int trySend(int most);

    /** How many are committed. */
    long poll();

    default Outcome measure(long count) {
        warmUp(count);
        Histogram latencies = commitSingly(TIMED_SINGLY, 0);
        long startNs = System.nanoTime();
        flood(count);
        return new Outcome(startNs, System.nanoTime(), count, 0, 0, Map.of(), Outcome.encode(latencies));
    }

    /** Each round has a new cluster, whose election and start undo some of what had been compiled. */
    default void warmUp(long count) {
        commitSingly(TIMED_SINGLY, 0);
        flood(count);
        commitSingly(TIMED_SINGLY / 3, 0);
    }

    /** Each starts at least {@code intervalNs} after the one before. */
    default Histogram commitSingly(int count, long intervalNs) {
        IdleStrategy idle = new BackoffIdleStrategy(0, 4, 20_000, 20_000);
        Histogram latencies = Outcome.newHistogram();
        long sent = poll();
        long startNs = System.nanoTime();
        for (int turn = 0; turn < count; turn++) {
            LockSupport.parkNanos(startNs + intervalNs - System.nanoTime());
            startNs = System.nanoTime();
            while (trySend(1) == 0) {
                poll();
            }
            sent++;
            for (idle.reset(); poll() < sent; ) {
                idle.idle();
            }
            latencies.recordValue(System.nanoTime() - startNs);
        }
        return latencies;
    }

    default void flood(long count) {
        IdleStrategy idle = new BackoffIdleStrategy(0, 4, 20_000, 200_000);

        long sent = poll();
        long last = sent + count;
        for (long committed = sent; committed < last; committed = poll()) {
            int most = (int) Math.min(last - sent, UNDER_WAY - (sent - committed));
            int more = most > 0 ? trySend(most) : 0;
            sent += more;
            idle.idle(more);
        }
    }
}
