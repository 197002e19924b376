package dev.millrace.internal.clock;

/** An ID as one number: nanoseconds since 1970, of which the sequence is those within the millisecond. */
public final class IdTime {
    public static final long NANOS_PER_MILLI = 1_000_000;

    // In 2261. What a long has beyond it is room to count on without a test for overflow.
    private static final long END_MILLIS = 9_200_000_000_000L;

    private IdTime() {}

    /** The rule for automatic IDs. The last one must {@link #fits fit}. */
    public static long next(long lastNanos, long nowNanos) {
        return Math.max(lastNanos + 1, nowNanos);
    }

    /** Whether this ID is a time, so that {@link #nanosOf} loses nothing. A chosen ID need not be. */
    public static boolean fits(long millis, long sequence) {
        return Long.compareUnsigned(millis, END_MILLIS) < 0 && Long.compareUnsigned(sequence, NANOS_PER_MILLI) < 0;
    }

    /** For any ID. A higher one never gives less. */
    public static long nanosOf(long millis, long sequence) {
        if (fits(millis, sequence)) {
            return millis * NANOS_PER_MILLI + sequence;
        }
        return fits(millis, 0) ? (millis + 1) * NANOS_PER_MILLI - 1 : Long.MAX_VALUE;
    }

    public static long millisOf(long nanos) {
        return nanos / NANOS_PER_MILLI;
    }

    public static long sequenceOf(long nanos) {
        return nanos % NANOS_PER_MILLI;
    }
}
