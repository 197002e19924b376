package dev.millrace.bench.job;

/**
 * A short stretch of a one-way round.
 *
 * @param tripBeforeNs the time that a cache line took from the sender's core to the receiver's, just before it
 * @param tripAfterNs the same just after it
 * @param medianNs its messages' median latency
 */
public record Slice(long tripBeforeNs, long tripAfterNs, long medianNs) {
    /** No two cores are this far apart, so the threads shared one, or were interrupted. */
    public static final long LONGEST_TRIP_NS = 500;

    /** Where the two threads ran. */
    public enum Cores {
        NEAR,
        FAR,
        /** They moved during the slice, or did not each have a core. */
        UNSETTLED
    }

    public Cores cores(long farNs) {
        long shorter = Math.min(tripBeforeNs, tripAfterNs);
        long longer = Math.max(tripBeforeNs, tripAfterNs);
        if (longer < farNs) {
            return Cores.NEAR;
        }
        return shorter >= farNs && longer <= LONGEST_TRIP_NS ? Cores.FAR : Cores.UNSETTLED;
    }
}
