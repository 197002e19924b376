package dev.millrace.internal.settings;

import dev.millrace.Field;
import dev.millrace.Name;
import dev.millrace.internal.text.Units;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** How one kind of setting is typed and shown. What is shown can be typed again. */
public record ValueType<V>(Function<Name, V> parse, Function<V, Name> show) {
    static final String OFF = "off";

    public static final ValueType<Long> COUNT = ofText(text -> wholeNumber(text, Long.MAX_VALUE), String::valueOf);
    public static final ValueType<Integer> INT_COUNT =
            ofText(text -> (int) wholeNumber(text, Integer.MAX_VALUE), String::valueOf);
    public static final ValueType<Long> SIZE = ofText(Units::parseSize, Units::exactSize);
    public static final ValueType<Integer> INT_SIZE = ofText(Units::parseIntSize, bytes -> Units.exactSize(bytes));
    public static final ValueType<Duration> TIME = ofText(Units::parseDuration, Units::exactTime);
    public static final ValueType<Boolean> SWITCH = ofText(ValueType::onOrOff, on -> on ? "on" : OFF);
    public static final ValueType<Optional<Name>> NAME = new ValueType<>(
            name -> isOff(name) ? Optional.empty() : Optional.of(name), name -> name.orElse(Name.of(OFF)));
    public static final ValueType<Optional<Field>> FIELD = new ValueType<>(
            text -> NAME.parse.apply(text).map(name -> Field.of(name.toBytes())),
            field -> NAME.show.apply(field.map(name -> Name.of(name.toBytes()))));

    private static <V> ValueType<V> ofText(Function<String, V> parse, Function<V, String> show) {
        return new ValueType<>(value -> parse.apply(value.toString()), show.andThen(Name::of));
    }

    static boolean isOff(Name value) {
        return value.toString().equals(OFF) || value.toString().isEmpty();
    }

    /** This type, with "off" (or 0) standing for {@code zero}. */
    public ValueType<V> orOff(V zero) {
        return new ValueType<>(
                text -> text.toString().equalsIgnoreCase(OFF) || text.toString().equals("0") ? zero : parse.apply(text),
                value -> zero.equals(value) ? Name.of(OFF) : show.apply(value));
    }

    private static long wholeNumber(String text, long most) {
        if (!text.matches("\\d{1,18}") || Long.parseLong(text) > most) {
            throw new IllegalArgumentException("'%s' is not a count. Write digits only, up to %d."
                    .formatted(text, Math.min(most, 999_999_999_999_999_999L)));
        }
        return Long.parseLong(text);
    }

    private static boolean onOrOff(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "on", "true", "yes" -> true;
            case OFF, "false", "no" -> false;
            default -> throw new IllegalArgumentException("'%s' is neither on nor off.".formatted(text));
        };
    }
}
