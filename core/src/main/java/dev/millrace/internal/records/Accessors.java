package dev.millrace.internal.records;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.ValueText;
import java.math.BigDecimal;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How each kind of component is put and got. {@link ComponentCodec} finds these by name. Even the plainest goes through a method
 * here, since a handle to an interface's method has no profile of its receivers, and is not inlined.
 */
final class Accessors {
    /** An integer that lacks this many of a long's bits. */
    record Range(int unusedBits, int scale) {}

    private static final long NANOS_PER_SECOND = 1_000_000_000;
    // A double holds this many digits so closely that rounding finds them again.
    private static final int EXACT_DIGITS = 15;

    private Accessors() {}

    static void putInteger(EntryBuilder entry, long value, Field field, Range range) {
        entry.put(field, value);
    }

    static long getInteger(EntryView entry, Field field, Range range) {
        return within(range, entry.getLong(field, 0), entry, field);
    }

    static void putDecimal(EntryBuilder entry, long value, Field field, Range range) {
        entry.putDecimal(field, value, range.scale());
    }

    static long getDecimal(EntryView entry, Field field, Range range) {
        return within(range, entry.getDecimal(field, range.scale(), 0), entry, field);
    }

    private static long within(Range range, long value, EntryView entry, Field field) {
        if (value << range.unusedBits() >> range.unusedBits() != value) {
            throw Checks.misfit(entry, field, "within the range of its component. Make that a long");
        }
        return value;
    }

    static void putNanos(EntryBuilder entry, long value, Field field) {
        entry.putTime(field, value);
    }

    static long getNanos(EntryView entry, Field field) {
        return entry.getTime(field, 0);
    }

    static void putDouble(EntryBuilder entry, double value, Field field) {
        entry.putDouble(field, value);
    }

    static double getDouble(EntryView entry, Field field) {
        return entry.getDouble(field, 0);
    }

    static void putFloat(EntryBuilder entry, float value, Field field) {
        entry.putDouble(field, value);
    }

    static float getFloat(EntryView entry, Field field) {
        double wide = entry.getDouble(field, 0);
        float value = (float) wide;
        if (value != wide && (value == 0 || Float.isInfinite(value))) {
            throw Checks.misfit(entry, field, "within the range of a float. Make its component a double");
        }
        return value;
    }

    static void putBoolean(EntryBuilder entry, boolean value, Field field) {
        entry.put(field, value);
    }

    static boolean getBoolean(EntryView entry, Field field) {
        return entry.indexOf(field) >= 0 && entry.getBoolean(field);
    }

    static void putChar(EntryBuilder entry, char value, Field field) {
        if (Character.isSurrogate(value)) {
            throw new IllegalArgumentException(
                    "Component '%s' is half of a surrogate pair, which UTF-8 cannot hold. Make it a String."
                            .formatted(field));
        }
        entry.put(field, value);
    }

    static char getChar(EntryView entry, Field field) {
        return entry.indexOf(field) < 0 ? 0 : entry.getChar(field);
    }

    static void putString(EntryBuilder entry, @Nullable String value, Field field) {
        if (value != null) {
            entry.put(field, value);
        }
    }

    @SuppressWarnings("NullAway") // It only hands the default back.
    static @Nullable String getString(EntryView entry, Field field) {
        return entry.getString(field, null);
    }

    static void putBytes(EntryBuilder entry, byte @Nullable [] value, Field field) {
        if (value != null) {
            entry.put(field, value);
        }
    }

    static byte @Nullable [] getBytes(EntryView entry, Field field) {
        return entry.indexOf(field) < 0 ? null : entry.getBytes(field);
    }

    static void putEnum(EntryBuilder entry, @Nullable Enum<?> value, Field field, Class<?> type) {
        if (value != null) {
            entry.put(field, value);
        }
    }

    static <E extends Enum<E>> @Nullable E getEnum(EntryView entry, Field field, Class<E> type) {
        return entry.indexOf(field) < 0 ? null : entry.getEnum(field, type);
    }

    static void putBigDecimal(EntryBuilder entry, @Nullable BigDecimal value, Field field) {
        if (value == null) {
            return;
        }
        int scale = value.scale();
        if (scale >= 0 && scale <= ValueText.HIGHEST_SCALE && value.precision() <= EXACT_DIGITS) {
            // Every direct way to the unscaled value allocates.
            entry.putDecimal(field, Math.round(value.doubleValue() * Math.pow(10, scale)), scale);
        } else {
            entry.put(field, value.toString());
        }
    }

    static @Nullable BigDecimal getBigDecimal(EntryView entry, Field field) {
        try {
            return entry.indexOf(field) < 0 ? null : new BigDecimal(entry.getString(field));
        } catch (NumberFormatException e) {
            throw Checks.misfit(entry, field, "a decimal number. Read it as a String");
        }
    }

    static void putInstant(EntryBuilder entry, @Nullable Instant value, Field field) {
        if (value != null) {
            entry.putTime(field, nanosOf(value, field));
        }
    }

    private static long nanosOf(Instant time, Field field) {
        // The earliest time's whole seconds overflow by themselves.
        long carry = time.getEpochSecond() < 0 ? 1 : 0;
        try {
            return Math.addExact(
                    Math.multiplyExact(time.getEpochSecond() + carry, NANOS_PER_SECOND),
                    time.getNano() - carry * NANOS_PER_SECOND);
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(
                    "Component '%s' is %s. Give a time in the years 1677 to 2262, or null.".formatted(field, time), e);
        }
    }

    static @Nullable Instant getInstant(EntryView entry, Field field) {
        return entry.indexOf(field) < 0 ? null : Instant.ofEpochSecond(0, entry.getTime(field));
    }
}
