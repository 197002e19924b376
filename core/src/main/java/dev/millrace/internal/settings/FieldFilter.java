package dev.millrace.internal.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Field;
import dev.millrace.Name;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.Glob;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A group's filter, which is typed as FIELD=PATTERN,PATTERN. A comma that is escaped, or in brackets, belongs to its
 * pattern.
 */
public record FieldFilter(Optional<Field> field, List<String> patterns) {
    public static final FieldFilter NONE = new FieldFilter(Optional.empty(), List.of());
    public static final ValueType<FieldFilter> TEXT = new ValueType<>(FieldFilter::parse, FieldFilter::show);

    private static final int MOST_PATTERNS = 4096;
    private static final Pattern ESCAPE_OR_CLASS_OR_COMMA =
            Pattern.compile("\\\\.|\\[(?:\\\\.|[^\\]\\\\])*+]|,", Pattern.DOTALL);

    public FieldFilter {
        Checks.between(
                "The number of a filter's patterns",
                patterns.size(),
                field.isEmpty() ? 0 : 1,
                field.isEmpty() ? 0 : MOST_PATTERNS);
        patterns = patterns.stream().map(FieldFilter::asStored).toList();
    }

    private static String asStored(String pattern) {
        byte[] bytes = pattern.getBytes(UTF_8);
        Checks.between("The length of a filter's pattern", bytes.length, 0, Glob.LONGEST);
        return new String(bytes, UTF_8);
    }

    private static FieldFilter parse(Name value) {
        if (ValueType.isOff(value)) {
            return NONE;
        }
        String text = new String(value.toBytes(), UTF_8);
        int equals = text.indexOf('=');
        if (equals < 1 || !Name.of(text).equals(value)) {
            throw new IllegalArgumentException(
                    "'%s' is not a filter. Write it in UTF-8, as symbol=ES*,NQ*, or give off.".formatted(value));
        }
        return new FieldFilter(Optional.of(Field.of(text.substring(0, equals))), split(text.substring(equals + 1)));
    }

    private Name show() {
        return Name.of(field.map(name -> new String(name.toBytes(), UTF_8) + "="
                        + patterns.stream()
                                .map(pattern -> String.join("\\,", split(pattern)))
                                .collect(Collectors.joining(",")))
                .orElse(ValueType.OFF));
    }

    private static List<String> split(String text) {
        List<String> parts = new ArrayList<>();
        int start = 0;
        for (Matcher token = ESCAPE_OR_CLASS_OR_COMMA.matcher(text); token.find(); ) {
            if (token.group().equals(",")) {
                parts.add(text.substring(start, token.start()));
                start = token.end();
            }
        }
        parts.add(text.substring(start));
        return parts;
    }
}
