package dev.millrace.cli.internal.load;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A time that is written as a number, and what it may mean: a count from 1970 or from midnight, or a date's or a clock's digits. */
record NumericTime(String text) {
    enum Unit {
        S(0),
        MS(3),
        US(6),
        NS(9);

        /** The decimal places of a second that it stands for. */
        private final int scale;

        Unit(int scale) {
            this.scale = scale;
        }
    }

    static final Pattern FORM = Pattern.compile("[0-9]{1,23}(\\.[0-9]{1,30})?");

    private static final Instant EARLIEST_GUESS = Instant.parse("1990-01-01T00:00:00Z");
    private static final Pattern CLOCK = Pattern.compile("([01]?\\d[0-5]\\d[0-5]\\d|([0-5]?\\d){1,2})(\\..*)?");
    private static final String DATE_DIGITS = "yyyyMMddHHmmssSSSSSSSSS";

    static boolean isBeforeNextYear(Instant time) {
        return time.isBefore(Instant.now().plus(Duration.ofDays(366)));
    }

    Duration count(Unit unit) {
        BigDecimal seconds = new BigDecimal(text).movePointLeft(unit.scale);
        BigDecimal whole = seconds.setScale(0, RoundingMode.DOWN);
        return Duration.ofSeconds(
                whole.longValueExact(),
                seconds.subtract(whole).movePointRight(Unit.NS.scale).longValue());
    }

    /** The time from 1990 to next year that some unit gives. The units are too far apart for two to give one. */
    Optional<Instant> unixTime() {
        return Stream.of(Unit.values())
                .filter(unit -> digits() - unit.scale <= 10 && !text.startsWith("0"))
                .map(unit -> Instant.EPOCH.plus(count(unit)))
                .filter(time -> time.isAfter(EARLIEST_GUESS) && isBeforeNextYear(time))
                .findFirst();
    }

    /** A day has five digits of seconds. Six, even if the first is 0, are a clock's. */
    boolean isWithinADay(Unit unit) {
        return digits() - unit.scale <= 5 && count(unit).toDays() == 0;
    }

    boolean fitsAClock() {
        return CLOCK.matcher(text).matches();
    }

    /** The option that reads it as a date's digits, and what it then means. */
    Optional<String> asDate() {
        return digits() < 8 || !(text.startsWith("19") || text.startsWith("20"))
                ? Optional.empty()
                : meaningWith(DATE_DIGITS.substring(0, digits()));
    }

    /** The options that read it as a time of day, each with what it then means. */
    String asTimeOfDay() {
        Optional<String> clock = meaningWith(digits() < 5 ? "Hmm" : "Hmmss" + "SSS".repeat((digits() - 5) / 3));
        Optional<String> count = Stream.of(Unit.values())
                .filter(unit -> isWithinADay(unit) && !(clock.isPresent() && text.matches("0\\d{5}.*")))
                .findFirst()
                .map(unit -> "--time-unit %s if it means %s"
                        .formatted(unit.name().toLowerCase(Locale.ROOT), LocalTime.MIDNIGHT.plus(count(unit))));
        return Stream.concat(clock.stream(), count.stream()).collect(Collectors.joining(", or "));
    }

    private Optional<String> meaningWith(String whole) {
        String pattern =
                text.contains(".") ? whole + "." + "S".repeat(Math.min(9, text.length() - digits() - 1)) : whole;
        try {
            TemporalAccessor parsed = new TimePattern(pattern).parse(text);
            LocalDate day = parsed.query(TemporalQueries.localDate());
            LocalTime time = parsed.query(TemporalQueries.localTime());
            Object meaning = day == null ? time : time == null ? day : day.atTime(time);
            return Optional.of("--time-format %s if it means %s".formatted(pattern, meaning));
        } catch (DateTimeException misfit) {
            return Optional.empty();
        }
    }

    private int digits() {
        return text.contains(".") ? text.indexOf('.') : text.length();
    }
}
