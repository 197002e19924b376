package dev.millrace.internal.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Field;
import dev.millrace.GroupSettings;
import dev.millrace.Name;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A filter as FIELD=PATTERN,PATTERN. A comma that is escaped, or in brackets, belongs to its pattern. */
final class FilterText {
    private static final Pattern ESCAPE_OR_CLASS_OR_COMMA =
            Pattern.compile("\\\\.|\\[(?:\\\\.|[^\\]\\\\])*+]|,", Pattern.DOTALL);

    private FilterText() {}

    static GroupSettings apply(GroupSettings settings, Name value) {
        if (ValueType.isOff(value)) {
            return settings.withFilter(null);
        }
        String text = new String(value.toBytes(), UTF_8);
        int equals = text.indexOf('=');
        if (equals < 1 || !Name.of(text).equals(value)) {
            throw new IllegalArgumentException(
                    "'%s' is not a filter. Write it in UTF-8, as symbol=ES*,NQ*, or give off.".formatted(value));
        }
        return settings.withFilter(
                Field.of(text.substring(0, equals)),
                split(text.substring(equals + 1)).toArray(String[]::new));
    }

    static Name show(GroupSettings settings) {
        return Name.of(settings.filterField()
                .map(field -> new String(field.toBytes(), UTF_8) + "="
                        + settings.filterPatterns().stream()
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
