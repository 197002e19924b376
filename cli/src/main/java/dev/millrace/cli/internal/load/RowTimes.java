package dev.millrace.cli.internal.load;

import dev.millrace.cli.internal.load.NumericTime.Unit;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the times of one file. Each refusal is an {@link IllegalArgumentException}. It gives an option's value only
 * together with the time that it would lead to, because users paste what they are told.
 */
record RowTimes(
        @Nullable ZoneId zone,
        @Nullable LocalDate date,
        @Nullable Unit unit,
        @Nullable TimePattern pattern) {
    private static final String NO_DATE =
            "name the date's column too, as in --id-from DATE,TIME, or pass --date if the whole file is of one day";
    private static final Pattern BEYOND_NANOSECONDS = Pattern.compile("(\\.[0-9]{9})[0-9]+");
    private static final DateTimeFormatter ISO = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendOptional(DateTimeFormatter.ISO_LOCAL_DATE)
            .appendPattern("['T'][ ]")
            .appendOptional(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[ ]")
            .parseLenient()
            .optionalStart()
            .appendOffset("+HH", "Z")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    Instant parse(String text) {
        try {
            Instant time = pattern != null
                    ? resolve(pattern.parse(text))
                    : NumericTime.FORM.matcher(text).matches()
                            ? ofNumber(new NumericTime(text))
                            : resolve(ISO.parse(BEYOND_NANOSECONDS.matcher(text).replaceFirst("$1")));
            require(time.toEpochMilli() >= 0, "is before 1970, where IDs start. Remove the row");
            require(
                    pattern == null || pattern.hasCentury() || NumericTime.isBeforeNextYear(time),
                    "would be in the future, since yy means 20yy. Write the year in full");
            return time;
        } catch (DateTimeException | ArithmeticException e) {
            String problem = pattern == null
                    ? "is not an ISO time. Describe it with --time-format, in which "
                    : "is no whole date or time in this --time-format, in which ";
            throw new IllegalArgumentException(problem + TimePattern.LETTERS, e);
        }
    }

    /** Another reading that fits a time which {@link #parse} took. A file is refused unless one of its rows has none. */
    Optional<String> doubt(String text, Instant time) {
        if (pattern != null || !NumericTime.FORM.matcher(text).matches()) {
            return Optional.empty();
        }
        NumericTime number = new NumericTime(text);
        if (date != null) {
            return unit == null && number.fitsAClock()
                    ? Optional.of("could be a clock's digits or a count of seconds. Pass " + number.asTimeOfDay())
                    : Optional.empty();
        }
        return number.unixTime().equals(Optional.of(time))
                ? Optional.empty()
                : number.asDate()
                        .or(() -> number.unixTime().map("no unit if it means %s"::formatted))
                        .map(advice -> "would be %s. In place of --time-unit, pass %s".formatted(time, advice));
    }

    private Instant ofNumber(NumericTime number) {
        if (date == null) {
            return unit != null
                    ? Instant.EPOCH.plus(number.count(unit))
                    : number.unixTime().orElseThrow(() -> unreadable(number));
        }
        Unit counted = Objects.requireNonNullElse(unit, Unit.S);
        if (!number.isWithinADay(counted)) {
            throw unreadable(number);
        }
        ZoneId known = requireZone();
        require(
                Duration.between(date.atStartOfDay(known), date.plusDays(1).atStartOfDay(known))
                                .toHours()
                        == 24,
                "is ambiguous, since the clocks change on that day. Give --zone the offset of the midnight that it counts from");
        return date.atStartOfDay(known).toInstant().plus(number.count(counted));
    }

    private IllegalArgumentException unreadable(NumericTime number) {
        if (date == null) {
            return new IllegalArgumentException("is no Unix time from 1990 to next year. "
                    + number.asDate().map("Pass %s"::formatted).orElse("If it is a time of day, " + NO_DATE));
        }
        String advice = number.unixTime()
                .map("Leave --date out if it means %s"::formatted)
                .or(() -> number.asDate().map("Pass %s"::formatted))
                .orElse(number.asTimeOfDay().isEmpty() ? "Check --id-from" : "Pass " + number.asTimeOfDay());
        return new IllegalArgumentException(
                "is no count of %s after midnight. %s".formatted(unit == null ? "seconds" : "that unit", advice));
    }

    private Instant resolve(TemporalAccessor parsed) {
        LocalDate day = parsed.query(TemporalQueries.localDate());
        LocalTime time = parsed.query(TemporalQueries.localTime());
        if (day == null && time == null) {
            throw new DateTimeException("It has neither a date nor a time.");
        }
        require(day != null || date != null, "has no date, so " + NO_DATE);
        LocalDateTime local =
                Objects.requireNonNullElse(day, date).atTime(Objects.requireNonNullElse(time, LocalTime.MIDNIGHT));
        ZoneId own = Objects.requireNonNullElseGet(
                parsed.query(TemporalQueries.offset()),
                () -> Objects.requireNonNullElseGet(parsed.query(TemporalQueries.zoneId()), this::requireZone));
        if (time == null) {
            return local.toLocalDate().atStartOfDay(own).toInstant();
        }
        // One fixed offset would be wrong for the rows on the other side of the change.
        List<ZoneOffset> offsets = own.getRules().getValidOffsets(local);
        require(!offsets.isEmpty(), "never came in that zone, where the clocks went forward. Check the zone");
        require(
                offsets.size() == 1,
                "came twice in that zone. Split the file where the clocks went back, and import each part with its own offset as the zone");
        return local.toInstant(offsets.get(0));
    }

    private ZoneId requireZone() {
        if (zone == null) {
            throw new IllegalArgumentException(
                    "has no time zone. Give --zone that of the clock which wrote it, as Region/City, UTC or +HH:MM");
        }
        return zone;
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalArgumentException(problem);
        }
    }
}
