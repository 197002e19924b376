package dev.millrace.internal.text;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Counts, sizes and durations, as people read and type them. */
public final class Units {
    private static final Pattern AMOUNT = Pattern.compile("(\\d{1,18}(?:\\.\\d{1,9})?) ?([a-zA-Z]*)");
    private static final List<Unit> TIMES = List.of(
            new Unit("d", 86_400_000),
            new Unit("h", 3_600_000),
            new Unit("m", 60_000),
            new Unit("s", 1_000),
            new Unit("ms", 1));
    private static final List<Unit> SIZES = List.of(
            new Unit("TiB", 1L << 40),
            new Unit("GiB", 1L << 30),
            new Unit("MiB", 1L << 20),
            new Unit("KiB", 1L << 10),
            new Unit("B", 1));

    private static final List<Unit> MULTIPLES = List.of(
            new Unit("T", 1_000_000_000_000L),
            new Unit("G", 1_000_000_000),
            new Unit("M", 1_000_000),
            new Unit("k", 1_000));

    private record Unit(String symbol, long size) {}

    private Units() {}

    public static String count(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    /** In at most six characters, as in "99,999", "123k" and "12.3M". */
    public static String shortCount(long count) {
        return count < 100_000 ? count(count) : rounded(count, MULTIPLES).replace(" ", "");
    }

    /** As in "1 entry" and "2,000 entries". */
    public static String entries(long count) {
        return count(count) + (count == 1 ? " entry" : " entries");
    }

    /** Rounded, as in "1.5 MiB". */
    public static String size(long bytes) {
        return rounded(bytes, SIZES);
    }

    /** Rounded, as in "2.5 min". */
    public static String time(long millis) {
        return rounded(millis, TIMES).replaceFirst(" m$", " min");
    }

    /** Exact, in the form that {@link #parseSize} reads. */
    public static String exactSize(long bytes) {
        return exact(bytes, SIZES);
    }

    /** Exact, in the form that {@link #parseDuration} reads. */
    public static String exactTime(Duration duration) {
        return duration.isZero() ? "0s" : exact(duration.toMillis(), TIMES);
    }

    public static Duration parseDuration(String text) {
        if (text.endsWith("M")) {
            throw new IllegalArgumentException(
                    "'%s' could mean months or minutes. Write days, as in 180d, or minutes, as in 6m.".formatted(text));
        }
        return Duration.ofMillis(
                parse(text.replaceFirst("min$", "m"), TIMES, "a duration. Write it as 250ms, 30s, 5m, 2h or 7d"));
    }

    public static long parseSize(String text) {
        return parse(text.matches("\\d+") ? text + "B" : text, SIZES, "a size. Write it as 4096, 64KiB, 16MiB or 2GiB");
    }

    public static int parseIntSize(String text) {
        long bytes = parseSize(text);
        if (bytes > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("'%s' is too large. Give less than 2GiB.".formatted(text));
        }
        return (int) bytes;
    }

    private static long parse(String text, List<Unit> units, String expected) {
        Matcher amount = AMOUNT.matcher(text);
        for (Unit unit : units) {
            if (amount.matches() && unit.symbol.equalsIgnoreCase(amount.group(2))) {
                BigDecimal value = new BigDecimal(amount.group(1)).multiply(BigDecimal.valueOf(unit.size));
                if (value.compareTo(BigDecimal.valueOf(value.longValue())) == 0) {
                    return value.longValue();
                }
            }
        }
        throw new IllegalArgumentException("'%s' is not %s.".formatted(text, expected));
    }

    private static String rounded(long amount, List<Unit> units) {
        Unit unit = largest(units, candidate -> amount >= candidate.size);
        double scaled = (double) amount / unit.size;
        return String.format(Locale.ROOT, unit.size == 1 || scaled >= 100 ? "%.0f %s" : "%.1f %s", scaled, unit.symbol);
    }

    private static String exact(long amount, List<Unit> units) {
        Unit unit = largest(units, candidate -> amount != 0 && amount % candidate.size == 0);
        return (amount / unit.size) + unit.symbol;
    }

    private static Unit largest(List<Unit> units, Predicate<Unit> fits) {
        return units.stream().filter(fits).findFirst().orElse(units.get(units.size() - 1));
    }
}
