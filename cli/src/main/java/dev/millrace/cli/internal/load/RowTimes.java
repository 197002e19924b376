package dev.millrace.cli.internal.load;

import java.math.BigDecimal;
import java.math.RoundingMode;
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
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the times of one file. It guesses nothing that another reading could fit. Each refusal is an {@link IllegalArgumentException}. */
final class RowTimes {
    enum Unit {
        S(0),
        MS(3),
        US(6),
        NS(9);

        /** The decimal places of a second that it stands for. */
        final int scale;

        Unit(int scale) {
            this.scale = scale;
        }
    }

    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,20}(\\.[0-9]{1,30})?");
    private static final Pattern BEYOND_NANOSECONDS = Pattern.compile("(\\.[0-9]{9})[0-9]+");
    private static final Instant EARLIEST_GUESS = Instant.parse("1990-01-01T00:00:00Z");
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

    private final @Nullable ZoneId zone;
    private final @Nullable LocalDate date;
    private final @Nullable Unit unit;
    private final Instant latestGuess = Instant.now().plus(Duration.ofDays(366));

    RowTimes(@Nullable ZoneId zone, @Nullable LocalDate date, @Nullable Unit unit) {
        this.zone = zone;
        this.date = date;
        this.unit = unit;
    }

    Instant parse(String text) {
        try {
            Instant time = NUMBER.matcher(text).matches()
                    ? ofNumber(new BigDecimal(text))
                    : ofIso(ISO.parse(BEYOND_NANOSECONDS.matcher(text).replaceFirst("$1")));
            if (time.toEpochMilli() < 0) {
                throw new IllegalArgumentException("is before 1970, where IDs start. Leave --id-from out");
            }
            return time;
        } catch (DateTimeException | ArithmeticException e) {
            throw new IllegalArgumentException(
                    "is not a time. Write it as in 2026-03-02 09:30:00.004, or as a plain number of seconds, ms, us or ns",
                    e);
        }
    }

    private Instant ofNumber(BigDecimal number) {
        if (date != null) {
            Duration sinceMidnight = durationOf(number, unit == null ? Unit.S : unit);
            if (sinceMidnight.toDays() > 0) {
                throw new IllegalArgumentException(
                        "is over a day after midnight. Pass --time-unit, or leave --date out if it is a Unix time");
            }
            ZoneId known = requireZone();
            if (Duration.between(date.atStartOfDay(known), date.plusDays(1).atStartOfDay(known))
                            .toHours()
                    != 24) {
                throw new IllegalArgumentException(
                        "is ambiguous, since the clocks change on that day. Give --zone the offset that it is counted in, as in -05:00");
            }
            return date.atStartOfDay(known).toInstant().plus(sinceMidnight);
        }
        return unit != null
                ? Instant.EPOCH.plus(durationOf(number, unit))
                : Stream.of(Unit.values())
                        .filter(each -> number.precision() - number.scale() - each.scale <= 10)
                        .map(each -> Instant.EPOCH.plus(durationOf(number, each)))
                        .filter(time -> time.isAfter(EARLIEST_GUESS) && time.isBefore(latestGuess))
                        .findFirst()
                        .orElseThrow(
                                () -> new IllegalArgumentException(
                                        "is no Unix time from 1990 to next year. Pass --date if it counts from midnight, or else --time-unit"));
    }

    private static Duration durationOf(BigDecimal number, Unit unit) {
        BigDecimal seconds = number.movePointLeft(unit.scale);
        BigDecimal whole = seconds.setScale(0, RoundingMode.DOWN);
        return Duration.ofSeconds(
                whole.longValueExact(),
                seconds.subtract(whole).movePointRight(Unit.NS.scale).longValue());
    }

    private Instant ofIso(TemporalAccessor parsed) {
        LocalDate day = parsed.query(TemporalQueries.localDate());
        LocalTime time = parsed.query(TemporalQueries.localTime());
        ZoneOffset offset = parsed.query(TemporalQueries.offset());
        if (day == null && time == null) {
            throw new DateTimeException("It has neither a date nor a time.");
        }
        if (day == null && date == null) {
            throw new IllegalArgumentException("has no date. Pass --date");
        }
        LocalDateTime local =
                Objects.requireNonNullElse(day, date).atTime(Objects.requireNonNullElse(time, LocalTime.MIDNIGHT));
        List<ZoneOffset> offsets =
                offset != null ? List.of(offset) : requireZone().getRules().getValidOffsets(local);
        if (offsets.size() != 1) {
            throw new IllegalArgumentException(
                    "came %s in %s, where the clocks changed. Give --zone a fixed offset, as in -05:00"
                            .formatted(offsets.isEmpty() ? "never" : "twice", zone));
        }
        return local.toInstant(offsets.get(0));
    }

    private ZoneId requireZone() {
        if (zone == null) {
            throw new IllegalArgumentException(
                    "has no time zone. Pass one, as in --zone America/New_York or --zone UTC");
        }
        return zone;
    }
}
