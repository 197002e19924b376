package dev.millrace.internal.clock;

import static dev.millrace.internal.clock.IdTime.NANOS_PER_MILLI;

import dev.millrace.internal.offheap.WatchedWord;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.SystemEpochNanoClock;

/**
 * The system's wall clock less its monotonic clock, in nanoseconds. The kernel slews both alike, so this changes only with a
 * step or a suspend. It is therefore left alone until a reading contradicts it: to follow the noise of readings would move the
 * time backwards, and reorder events.
 *
 * <p>Owner: anyone who believes the wall clock, by CAS from a value read before the clocks.
 */
final class NanoOffset {
    private static final SystemEpochNanoClock WALL = new SystemEpochNanoClock();
    // Half of what two stores may differ by.
    private static final long TOLERANCE_NS = 500;
    // A measurement this far from the reading that was believed is of a further step, which the guard has yet to judge.
    private static final long SAME_STEP_NS = 50 * NANOS_PER_MILLI;
    private static final int READINGS = 200;

    private final AtomicBuffer word;
    private final WatchedWord watched;

    NanoOffset(AtomicBuffer word) {
        this.word = word;
        this.watched = new WatchedWord(word, 0);
    }

    long get() {
        // Acquire: pairs with the CAS in measure. Whoever has seen an entry timed by a new offset sees that offset.
        return watched.get();
    }

    /**
     * Takes a believed reading, made between two of the monotonic clock. Whole milliseconds allocate nothing, and show even a
     * small error sooner or later, when a reading falls near the edge of one.
     */
    void follow(long beforeNs, long wallMillis, long afterNs) {
        long wallNs = wallMillis * NANOS_PER_MILLI;
        if (!isWithin(get(), wallNs - afterNs, wallNs + NANOS_PER_MILLI - beforeNs)) {
            measure(wallNs - beforeNs);
        }
    }

    /** Corrects the offset, if it is wrong, by the quickest of many readings. */
    void measure(long roughlyNs) {
        long offset = get();
        long least = 0;
        long width = Long.MAX_VALUE;
        for (int i = 0; i < READINGS; i++) {
            long before = System.nanoTime();
            long wall = WALL.nanoTime();
            long after = System.nanoTime();
            if (after - before < width) {
                width = after - before;
                least = wall - after;
            }
        }
        if (!isWithin(offset, least, least + width) && Math.abs(least - roughlyNs) < SAME_STEP_NS) {
            word.compareAndSetLong(0, offset, least + width / 2);
        }
    }

    private static boolean isWithin(long offset, long least, long most) {
        return offset >= least - TOLERANCE_NS && offset <= most + TOLERANCE_NS;
    }
}
