package dev.millrace.internal.text;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;

/**
 * A double's text, the same on every JDK: the fewest digits, two at least, that read back as it, and of those the nearest. That is what {@link
 * Double#toString} gives from JDK 19 on. JDK 17 sometimes gives other digits.
 */
final class DoubleText {
    // No two decimals of this many digits read back as the same normal double.
    private static final int UNIQUE_DIGITS = 15;
    private static final List<RoundingMode> NEAREST_FIRST =
            List.of(RoundingMode.HALF_EVEN, RoundingMode.UP, RoundingMode.DOWN);

    private DoubleText() {}

    /** {@code text} must be empty. */
    static StringBuilder write(double value, StringBuilder text) {
        text.append(value);
        double size = Math.abs(value);
        boolean isNormal = size >= Double.MIN_NORMAL;
        if (size == 0 || !Double.isFinite(size) || (isNormal && significantDigits(text) <= UNIQUE_DIGITS)) {
            return text;
        }
        BigDecimal decimal = shortest(size, isNormal ? UNIQUE_DIGITS : 2).stripTrailingZeros();
        text.setLength(value < 0 ? 1 : 0);
        int exponent = decimal.precision() - decimal.scale() - 1;
        boolean isPlain = exponent >= -3 && exponent < 7;
        BigDecimal shown = isPlain ? decimal : decimal.scaleByPowerOfTen(-exponent);
        text.append(shown.setScale(Math.max(1, shown.scale()), RoundingMode.UNNECESSARY)
                .toPlainString());
        return isPlain ? text : text.append('E').append(exponent);
    }

    private static int significantDigits(CharSequence text) {
        int seen = 0;
        int significant = 0;
        for (int i = 0; i < text.length() && text.charAt(i) != 'E'; i++) {
            char digit = text.charAt(i);
            seen += digit > '0' || (digit == '0' && seen > 0) ? 1 : 0;
            significant = digit > '0' ? seen : significant;
        }
        return significant;
    }

    private static BigDecimal shortest(double size, int leastDigits) {
        BigDecimal exact = new BigDecimal(size);
        for (int digits = leastDigits; ; digits++) {
            for (RoundingMode mode : NEAREST_FIRST) {
                BigDecimal rounded = exact.round(new MathContext(digits, mode));
                if (Double.parseDouble(rounded.toString()) == size) {
                    return rounded;
                }
            }
        }
    }
}
