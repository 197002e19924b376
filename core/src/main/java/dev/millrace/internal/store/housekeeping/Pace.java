package dev.millrace.internal.store.housekeeping;

import java.util.concurrent.TimeUnit;

/**
 * How long the housekeeper may sleep. Hot threads ask for a file as they start on the one before, so the time between
 * two requests is also the time that there is to meet one. It sleeps for a quarter of that, or of the silence since.
 */
final class Pace {
    private static final long SHORTEST_NS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long LONGEST_NS = TimeUnit.MILLISECONDS.toNanos(250);

    private long workedAtNs;
    private long gapNs;
    private long earlierGapNs;

    Pace(long nowNs) {
        workedAtNs = nowNs;
    }

    void worked(long nowNs) {
        earlierGapNs = gapNs;
        gapNs = nowNs - workedAtNs;
        workedAtNs = nowNs;
    }

    /** Forgets how slowly work has been coming. */
    void hurry(long nowNs) {
        workedAtNs = nowNs;
        gapNs = 0;
    }

    long sleepNs(long nowNs) {
        long expectedNs = Math.max(Math.min(gapNs, earlierGapNs), nowNs - workedAtNs);
        return Math.max(SHORTEST_NS, Math.min(expectedNs / 4, LONGEST_NS));
    }
}
