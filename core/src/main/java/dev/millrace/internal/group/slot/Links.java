package dev.millrace.internal.group.slot;

/**
 * A slot's hint of where the next entry of its gate waits, in 16 bits: {@code shift (4) | distance >>> shift (12)}. Up to
 * 4,095 entries away it is exact. Beyond that it names a run of slots, a 2,048th of the distance at most.
 */
public final class Links {
    public static final int NONE = 0;

    private static final int DIGITS = 12;
    private static final int LARGEST_SHIFT = 15;

    private Links() {}

    /** {@link #NONE} for 134 million entries or more, which leaves the waking to the housekeeper. */
    public static int of(long distance) {
        int shift = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(distance) - DIGITS);
        return shift > LARGEST_SHIFT ? NONE : shift << DIGITS | (int) (distance >>> shift);
    }

    public static long nearest(int link) {
        return (link & ((1L << DIGITS) - 1)) << (link >>> DIGITS);
    }

    public static long runLength(int link) {
        return 1L << (link >>> DIGITS);
    }
}
