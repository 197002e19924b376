package dev.millrace.internal.schedule;

import dev.millrace.StreamScheduler;

/**
 * A ticket is also its entry's ID on the shelf, as {@code 0-<ticket>}. It has the time, and not just a count, so that one
 * whose entry a power loss took does not come to mean another.
 *
 * <pre>
 *  62     21 20       7 6     0
 * +---------+----------+-------+
 * | time ms | sequence | shelf |
 * +---------+----------+-------+
 * </pre>
 */
public final class Tickets {
    private static final int TIME_SHIFT = 21;
    private static final long LATEST_MILLIS = (1L << 42) - (1L << 32);

    private Tickets() {}

    public static int shelfOf(long ticket) {
        return (int) (ticket & (StreamScheduler.MOST_OPEN - 1));
    }

    public static long after(long last, long now, int shelf) {
        return Math.max(
                last + StreamScheduler.MOST_OPEN, Math.max(1, Math.min(now, LATEST_MILLIS)) << TIME_SHIFT | shelf);
    }
}
