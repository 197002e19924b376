package dev.millrace.internal.text;

import org.agrona.DirectBuffer;

/** Reads text such as {@code -6012.25} or {@code 1e-8}, without allocating. For one thread. */
public final class NumberText {
    private static final int MOST_EXPONENT = 100_000;

    private boolean negative;
    // The value is digits * 10^exponent. They are unsigned, so that the lowest long fits, and end in no zero.
    private long digits;
    private long exponent;
    private boolean tooManyDigits;

    /** False if the text is not a decimal number. */
    public boolean read(DirectBuffer text) {
        int length = text.capacity();
        negative = length > 0 && text.getByte(0) == '-';
        digits = 0;
        exponent = 0;
        tooManyDigits = false;
        int at = afterSign(text, 0);
        int count = 0;
        int zeros = 0;
        boolean inFraction = false;
        for (; at < length; at++) {
            int character = text.getByte(at);
            if (character == '.' && !inFraction) {
                inFraction = true;
                continue;
            }
            if (!isDigit(character)) {
                break;
            }
            count++;
            exponent -= inFraction ? 1 : 0;
            zeros++;
            if (character != '0') {
                for (; zeros > 0; zeros--) {
                    tooManyDigits |= digits < 0 || digits > Long.MAX_VALUE / 10;
                    digits *= 10;
                }
                digits += character - '0';
            }
        }
        exponent += zeros;
        return count > 0 && (at == length || ((text.getByte(at) | ' ') == 'e' && readExponent(text, at + 1)));
    }

    /** Takes a decimal that needs no reading. */
    public void set(long unscaled, int scale) {
        negative = unscaled < 0;
        tooManyDigits = false;
        exponent = -scale;
        for (digits = unscaled; digits != 0 && digits % 10 == 0; digits /= 10) {
            exponent++;
        }
        digits = negative ? -digits : digits;
    }

    private boolean readExponent(DirectBuffer text, int start) {
        int first = afterSign(text, start);
        int power = 0;
        for (int at = first; at < text.capacity(); at++) {
            if (!isDigit(text.getByte(at)) || power > MOST_EXPONENT) {
                return false;
            }
            power = power * 10 + text.getByte(at) - '0';
        }
        exponent += first > start && text.getByte(start) == '-' ? -power : power;
        return first < text.capacity();
    }

    private static int afterSign(DirectBuffer text, int at) {
        return at < text.capacity() && (text.getByte(at) == '-' || text.getByte(at) == '+') ? at + 1 : at;
    }

    static boolean isDigit(int character) {
        return character >= '0' && character <= '9';
    }

    /** The number times 10^scale. Throws {@link ArithmeticException} unless that is exactly a long. */
    public long scaled(int scale) {
        if (tooManyDigits
                || (digits < 0 && !(negative && digits == Long.MIN_VALUE))
                || (digits != 0 && exponent + scale < 0)) {
            throw new ArithmeticException();
        }
        long value = negative ? -digits : digits;
        for (long power = exponent + scale; power > 0 && value != 0; power--) {
            value = Math.multiplyExact(value, 10);
        }
        return value;
    }

    /** The nearest double; NaN in the rare cases that need the JDK's parser. */
    public double toDouble() {
        double size = tooManyDigits || digits < 0 ? Double.NaN : digits == 0 ? 0 : PowersOfTen.times(digits, exponent);
        return negative ? -size : size;
    }
}
