package dev.millrace.internal.text;

import java.time.DateTimeException;
import java.time.Month;
import java.time.Year;
import org.agrona.DirectBuffer;

/** Reads a time such as {@code 2026-03-02T14:30:00.123456789Z}, without allocating. */
public final class TimeText {
    private static final String SHAPE = "0000-00-00T00:00:00";
    private static final String OFFSET_SHAPE = "00:00";

    private TimeText() {}

    /** Whether the text starts with a date and a time of day. */
    public static boolean looksLikeOne(DirectBuffer text) {
        return fits(text, 0, SHAPE);
    }

    /** Throws {@link DateTimeException} or {@link ArithmeticException} unless it is a time that a long can hold. */
    public static long epochNanos(DirectBuffer text) {
        int year = number(text, 0, 4, 9999);
        int month = number(text, 5, 2, 12);
        int day = number(text, 8, 2, Month.of(month).length(Year.isLeap(year)));
        int at = SHAPE.length();
        long nanos = 0;
        if (fits(text, at, ".0")) {
            long unit = ValueText.NANOS_PER_SECOND;
            for (at++; unit > 1 && fits(text, at, "0"); at++) {
                unit /= 10;
                nanos += unit * (text.getByte(at) - '0');
            }
        }
        require(day > 0);
        long seconds = ValueText.epochDay(year, month, day) * ValueText.SECONDS_PER_DAY
                + 60L * minutes(text, 11)
                + number(text, 17, 2, 59)
                - 60L * offsetMinutes(text, at);
        // Or the earliest second would overflow before its fraction is added.
        long carry = seconds < 0 ? 1 : 0;
        return Math.addExact(
                Math.multiplyExact(seconds + carry, ValueText.NANOS_PER_SECOND),
                nanos - carry * ValueText.NANOS_PER_SECOND);
    }

    private static int offsetMinutes(DirectBuffer text, int at) {
        if (text.capacity() == at + 1 && text.getByte(at) == 'Z') {
            return 0;
        }
        require(text.capacity() == at + 1 + OFFSET_SHAPE.length()
                && (text.getByte(at) == '+' || text.getByte(at) == '-')
                && fits(text, at + 1, OFFSET_SHAPE));
        return text.getByte(at) == '+' ? minutes(text, at + 1) : -minutes(text, at + 1);
    }

    private static int minutes(DirectBuffer text, int at) {
        return 60 * number(text, at, 2, 23) + number(text, at + 3, 2, 59);
    }

    private static int number(DirectBuffer text, int at, int length, int highest) {
        int value = text.parseNaturalIntAscii(at, length);
        require(value <= highest);
        return value;
    }

    private static boolean fits(DirectBuffer text, int at, String shape) {
        boolean fits = at + shape.length() <= text.capacity();
        for (int i = 0; fits && i < shape.length(); i++) {
            byte character = text.getByte(at + i);
            fits = shape.charAt(i) == '0' ? NumberText.isDigit(character) : character == shape.charAt(i);
        }
        return fits;
    }

    private static void require(boolean condition) {
        if (!condition) {
            throw new DateTimeException("It is not a time with a zone.");
        }
    }
}
