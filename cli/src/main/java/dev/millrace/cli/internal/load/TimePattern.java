package dev.millrace.cli.internal.load;

import dev.millrace.cli.internal.shell.Failure;
import java.time.DateTimeException;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A {@link DateTimeFormatter} pattern, without the mistakes that would give a wrong time in silence. */
final class TimePattern {
    static final String LETTERS =
            "yyyy is the year, MM the month, dd the day, HH the hour, mm the minute, ss the second and SSS its fraction";

    private static final Pattern MISLEADING = Pattern.compile("[Yzv]|(?<!n)n{1,8}(?!n)");

    private final String pattern;
    private final DateTimeFormatter formatter;

    TimePattern(String pattern) {
        this.pattern = pattern;
        if (MISLEADING.matcher(pattern.replaceAll("'[^']*'", "")).find()) {
            throw new Failure(
                    "--time-format takes y for the year, not Y, and S for a fraction, not n. A name such as CST fits several zones, so put it in quotes in place of z, and pass --zone.");
        }
        try {
            formatter = new DateTimeFormatterBuilder()
                    .parseCaseInsensitive()
                    .appendPattern(pattern)
                    .parseDefaulting(ChronoField.ERA, 1)
                    .toFormatter(Locale.US)
                    .withResolverStyle(ResolverStyle.STRICT);
        } catch (IllegalArgumentException e) {
            throw new Failure("--time-format is no pattern (%s). In one, %s.".formatted(e.getMessage(), LETTERS), e);
        }
    }

    boolean hasCentury() {
        return !pattern.matches("[^yu]*(yy|uu)[^yu]*");
    }

    /** Throws {@link DateTimeException} also for part of a date or a time, such as an hour that lacks its AM or PM. */
    TemporalAccessor parse(String text) {
        TemporalAccessor parsed = formatter.parse(text);
        boolean hasDate = parsed.query(TemporalQueries.localDate()) != null;
        boolean hasTime = parsed.query(TemporalQueries.localTime()) != null;
        if (!(hasDate && hasTime)
                && Stream.of(ChronoField.values())
                        .filter(field -> field.isDateBased() ? !hasDate : field.isTimeBased() && !hasTime)
                        .anyMatch(field -> field != ChronoField.ERA && parsed.isSupported(field))) {
            throw new DateTimeException("It is incomplete.");
        }
        return parsed;
    }
}
