package dev.millrace.cli.internal.load;

import dev.millrace.StreamId;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Spaces entries as their recorded IDs were spaced, divided by a speed. Late entries do not push later ones back. */
final class Pacer {
    private static final long LONGEST_SLEEP_NS = TimeUnit.MILLISECONDS.toNanos(1);

    private final double speed;
    private @Nullable StreamId firstId;
    private long startNs;

    Pacer(double speed) {
        this.speed = speed;
    }

    /** Waits until the entry recorded as {@code id} is due, running {@code meanwhile} now and then. */
    void await(StreamId id, Runnable meanwhile) {
        if (firstId == null) {
            firstId = id;
            startNs = System.nanoTime();
        }
        long dueNs = (long) (((id.millis() - firstId.millis()) * 1e6 + nanoOf(id) - nanoOf(firstId)) / speed);
        while (System.nanoTime() - startNs < dueNs) {
            meanwhile.run();
            LockSupport.parkNanos(Math.min(LONGEST_SLEEP_NS, dueNs - (System.nanoTime() - startNs)));
        }
    }

    /** Within its millisecond, which may be too high to have a time. */
    private static long nanoOf(StreamId id) {
        return new StreamId(0, id.sequence()).timeNanos();
    }
}
