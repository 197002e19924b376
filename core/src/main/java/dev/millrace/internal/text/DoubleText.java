package dev.millrace.internal.text;

/**
 * A double's text, the same on every JDK: the fewest digits, two at least, that read back as it, and of those the nearest. That is what {@link
 * Double#toString} gives from JDK 19 on. JDK 17 sometimes gives other digits.
 *
 * <p>The method is Giulietti's Schubfach. It picks the power of ten for which the numbers that read back as the double span from one to ten
 * units. That span holds at most one multiple of ten, which is then the shortest, and otherwise a whole number next to the double.
 */
final class DoubleText {
    private static final int FRACTION_BITS = 52;
    private static final long LEADING_ONE = 1L << FRACTION_BITS;
    private static final int LOWEST_POWER_OF_TWO = -1074;
    private static final double LOG_OF_TWO = Math.log10(2);
    private static final double LOG_OF_THREE_QUARTERS = Math.log10(0.75);

    private DoubleText() {}

    /** {@code text} must be empty. */
    static StringBuilder write(double value, StringBuilder text) {
        long bits = Double.doubleToLongBits(value);
        if (bits < 0) {
            text.append('-');
        }
        if (value == 0 || !Double.isFinite(value)) {
            return text.append(value == 0 ? "0.0" : Double.isNaN(value) ? "NaN" : "Infinity");
        }
        int twos = Math.max(Math.getExponent(value) - FRACTION_BITS, LOWEST_POWER_OF_TWO);
        long significand = (bits & (LEADING_ONE - 1)) | (Math.abs(value) < Double.MIN_NORMAL ? 0 : LEADING_ONE);
        // Below a power of two, doubles are twice as dense.
        boolean isLopsided = significand == LEADING_ONE && twos > LOWEST_POWER_OF_TWO;
        int tens = (int) Math.floor(twos * LOG_OF_TWO + (isLopsided ? LOG_OF_THREE_QUARTERS : 0));
        // The two smallest doubles would get only one digit.
        return significand <= 2
                ? show(digitsOf(10 * significand, twos, tens, false), tens - 1, text)
                : show(digitsOf(significand, twos, tens, isLopsided), tens, text);
    }

    /** It works in quarters of a unit. Each product is odd unless it is exact, so it compares rightly with a multiple of two. */
    private static long digitsOf(long significand, int twos, int tens, boolean isLopsided) {
        // A tie reads back as the even double.
        long excluded = significand & 1;
        long lowest = PowersOfTen.timesRoundedToOdd(4 * significand - (isLopsided ? 1 : 2), twos, -tens) + excluded;
        long middle = PowersOfTen.timesRoundedToOdd(4 * significand, twos, -tens);
        long highest = PowersOfTen.timesRoundedToOdd(4 * significand + 2, twos, -tens) - excluded;

        long below = middle / 4;
        long round = highest / 40 * 10;
        if (below >= 100 && 4 * round >= lowest) {
            return round;
        }
        boolean isNearerAbove = middle % 4 + below % 2 > 2;
        return 4 * below < lowest || (isNearerAbove && 4 * (below + 1) <= highest) ? below + 1 : below;
    }

    private static StringBuilder show(long digits, int tens, StringBuilder text) {
        int start = text.length();
        int exponent = text.append(digits).length() - start - 1 + tens;
        boolean isPlain = exponent >= -3 && exponent < 7;
        for (int zeros = isPlain ? -exponent : 0; zeros > 0; zeros--) {
            text.insert(start, '0');
        }
        int point = start + 1 + (isPlain ? Math.max(0, exponent) : 0);
        int end = text.length();
        while (end > point + 1 && text.charAt(end - 1) == '0') {
            end--;
        }
        text.setLength(end);
        text.insert(point, '.');
        return isPlain ? text : text.append('E').append(exponent);
    }
}
