package dev.millrace.internal.text;

import dev.millrace.EntryView;
import dev.millrace.Field;
import java.time.Duration;
import java.util.Arrays;

/** Argument checks whose messages state the allowed range. */
public final class Checks {
    private static final Duration LONGEST = Duration.ofMillis(Long.MAX_VALUE);
    private static final int EXCERPT_BYTES = 64;

    private Checks() {}

    public static long atLeast(String what, long value, long least) {
        if (value < least) {
            throw new IllegalArgumentException("%s is %d. Give %d or more.".formatted(what, value, least));
        }
        return value;
    }

    public static int between(String what, long value, int least, int most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    "%s is %d. Give a value from %d to %d.".formatted(what, value, least, most));
        }
        return (int) value;
    }

    /** The error for a value that is not what its reader expects. If the field is absent, this throws as a getter does. */
    public static IllegalArgumentException misfit(EntryView entry, Field field, String expectedAndRemedy) {
        return new IllegalArgumentException("Field '%s' of entry %s is '%s', which is not %s."
                .formatted(field, entry.id(), excerpt(entry, field), expectedAndRemedy));
    }

    /** The start of a value, safe to print. */
    public static String excerpt(EntryView entry, Field field) {
        byte[] value = entry.getBytes(field);
        return value.length > EXCERPT_BYTES
                ? PrintableText.of(Arrays.copyOf(value, EXCERPT_BYTES)) + "..."
                : PrintableText.of(value);
    }

    /** Whole milliseconds, saturating, of a duration that must not be negative. */
    public static long millis(String what, Duration duration) {
        if (duration.isNegative()) {
            throw new IllegalArgumentException("%s is %s. Give zero or more.".formatted(what, duration));
        }
        return duration.compareTo(LONGEST) > 0 ? Long.MAX_VALUE : duration.toMillis();
    }
}
