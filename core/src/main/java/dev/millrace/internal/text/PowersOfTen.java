package dev.millrace.internal.text;

import java.math.BigInteger;

/** Multiplies by wide powers of ten, to turn digits into doubles and back. */
final class PowersOfTen {
    private static final int LOWEST = -326;
    private static final int HIGHEST = 324;
    private static final int SIGNIFICAND_BITS = 53;
    // A power is about (HIGH * 2^63 + LOW) * 2^SHIFT. The two make 126 bits, rounded down, so no product has a sign.
    private static final int BITS = 126;
    private static final long[] HIGH = new long[HIGHEST - LOWEST + 1];
    private static final long[] LOW = new long[HIGH.length];
    private static final int[] SHIFT = new int[HIGH.length];

    static {
        int headroom = 4 * -LOWEST + BITS;
        for (int i = 0; i < HIGH.length; i++) {
            BigInteger size = BigInteger.TEN.pow(Math.abs(i + LOWEST));
            BigInteger power =
                    i + LOWEST < 0 ? BigInteger.ONE.shiftLeft(headroom).divide(size) : size.shiftLeft(headroom);
            int dropped = power.bitLength() - BITS;
            HIGH[i] = power.shiftRight(dropped + 63).longValue();
            LOW[i] = power.shiftRight(dropped).longValue() & Long.MAX_VALUE;
            SHIFT[i] = dropped - headroom;
        }
    }

    private PowersOfTen() {}

    /** The nearest double, by the method of Eisel and Lemire. NaN if that is subnormal, out of range, or too near the middle between two doubles to tell. */
    static double times(long positiveDigits, long exponent) {
        if (exponent < LOWEST || exponent > HIGHEST) {
            return Double.NaN;
        }
        int index = (int) exponent - LOWEST;
        int raised = Long.numberOfLeadingZeros(positiveDigits) - 1;
        long digits = positiveDigits << raised;
        // The product, without its lowest 63 bits, is top * 2^63 + rest. It is less than 2 too low.
        long middle = (digits * HIGH[index] & Long.MAX_VALUE) + above63(digits, LOW[index]);
        long top = above63(digits, HIGH[index]) + (middle >>> 63);
        long rest = middle & Long.MAX_VALUE;

        int spare = Long.SIZE - Long.numberOfLeadingZeros(top) - SIGNIFICAND_BITS;
        long half = 1L << (spare - 1);
        long cut = top & (2 * half - 1);
        if ((cut == half && rest == 0) || (cut == half - 1 && rest >= Long.MAX_VALUE - 1)) {
            return Double.NaN;
        }
        double result = Math.scalb((double) ((top + half) >>> spare), spare + BITS + SHIFT[index] - raised);
        return result > Double.MIN_NORMAL ? result : Double.NaN;
    }

    /** {@code value * 2^twos * 10^tens}, rounded down and then made odd unless it is whole. The two powers make from 1 to 16. */
    static long timesRoundedToOdd(long value, int twos, int tens) {
        int index = tens - LOWEST;
        long digits = value << (twos + SHIFT[index] + BITS);
        // With the power rounded up, the error of a product that is whole falls in the bits that are dropped.
        long middle = (digits * HIGH[index] & Long.MAX_VALUE) + above63(digits, LOW[index] + 1);
        long top = above63(digits, HIGH[index]) + (middle >>> 63);
        return top | ((middle & Long.MAX_VALUE) == 0 ? 0 : 1);
    }

    private static long above63(long one, long other) {
        return Math.multiplyHigh(one, other) << 1 | (one * other) >>> 63;
    }
}
