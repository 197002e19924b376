package dev.millrace.internal.text;

import dev.millrace.internal.offheap.record.FieldType;
import java.time.Month;
import java.time.Year;

/** Writes decimals, doubles and times as text. Each result is valid until its thread's next call. */
public final class ValueText {
    public static final int HIGHEST_SCALE = FieldType.HIGHEST_SCALE;
    static final long NANOS_PER_SECOND = 1_000_000_000;
    static final int SECONDS_PER_DAY = 86_400;

    private static final ThreadLocal<StringBuilder> TEXT = ThreadLocal.withInitial(() -> new StringBuilder(32));

    private ValueText() {}

    public static CharSequence decimal(long unscaled, int scale) {
        Checks.between("A decimal's scale", scale, 0, HIGHEST_SCALE);
        StringBuilder text = fresh().append(unscaled);
        int firstDigit = unscaled < 0 ? 1 : 0;
        while (text.length() - firstDigit <= scale) {
            text.insert(firstDigit, '0');
        }
        return scale == 0 ? text : text.insert(text.length() - scale, '.');
    }

    public static CharSequence of(double value) {
        return DoubleText.write(value, fresh());
    }

    /** ISO 8601 in UTC, always with nine digits of fraction, so that times sort as text. */
    public static CharSequence time(long epochNanos) {
        long seconds = Math.floorDiv(epochNanos, NANOS_PER_SECOND);
        int ofDay = Math.floorMod(seconds, SECONDS_PER_DAY);
        long day = Math.floorDiv(seconds, SECONDS_PER_DAY);
        // Neither guess is too low, and neither is more than two too high.
        int year = 1971 + (int) Math.floorDiv(day, 365);
        while (epochDay(year, 1, 1) > day) {
            year--;
        }
        int month = Math.min(12, 1 + (int) (day - epochDay(year, 1, 1)) / 28);
        while (epochDay(year, month, 1) > day) {
            month--;
        }
        StringBuilder text = fresh().append(year);
        pad(text, '-', month, 100);
        pad(text, '-', 1 + day - epochDay(year, month, 1), 100);
        pad(text, 'T', ofDay / 3600, 100);
        pad(text, ':', ofDay / 60 % 60, 100);
        pad(text, ':', ofDay % 60, 100);
        pad(text, '.', Math.floorMod(epochNanos, NANOS_PER_SECOND), NANOS_PER_SECOND);
        return text.append('Z');
    }

    /** As {@code LocalDate.toEpochDay}, which would take an object. The year is positive. */
    static long epochDay(int year, int month, int day) {
        int before = year - 1;
        return 365L * before
                + before / 4
                - before / 100
                + before / 400
                - 719_162
                + Month.of(month).firstDayOfYear(Year.isLeap(year))
                + day
                - 2;
    }

    /** The separator takes the place of the leading 1 that keeps the zeros. */
    private static void pad(StringBuilder text, char separator, long value, long limit) {
        int start = text.length();
        text.append(limit + value).setCharAt(start, separator);
    }

    private static StringBuilder fresh() {
        StringBuilder text = TEXT.get();
        text.setLength(0);
        return text;
    }
}
