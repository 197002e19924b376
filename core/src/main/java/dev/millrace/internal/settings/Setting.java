package dev.millrace.internal.settings;

import dev.millrace.Name;
import dev.millrace.internal.text.Spelling;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;

/** One of the settings in an {@code S}, under the name that people type. Values are bytes, since some are names. */
public record Setting<S>(String name, String meaning, Function<S, Name> show, BiFunction<S, Name, S> change) {
    /** A setting's name as it was typed, in any case, and its new value. */
    public record Assignment(String name, Name value) {}

    static <S, V> Setting<S> of(
            String name, ValueType<V> type, Function<S, V> get, BiFunction<S, V, S> with, String meaning) {
        return new Setting<>(
                name,
                meaning,
                get.andThen(type.show()),
                (settings, text) -> with.apply(settings, type.parse().apply(text)));
    }

    /** Applies the assignments in order. {@code hint} is for an unknown name that is like no other. */
    public static <S> S assign(S settings, List<Setting<S>> known, List<Assignment> assignments, String hint) {
        S changed = settings;
        for (Assignment assignment : assignments) {
            Setting<S> setting = find(assignment.name, known, hint);
            try {
                changed = setting.change.apply(changed, assignment.value);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("Cannot set %s: %s".formatted(assignment.name, e.getMessage()), e);
            }
        }
        return changed;
    }

    public static <S> Setting<S> find(String name, List<Setting<S>> known, String hint) {
        return known.stream()
                .filter(setting -> setting.name.equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("There is no setting '%s' here. %s"
                        .formatted(
                                Name.of(name),
                                Spelling.closest(
                                                name,
                                                known.stream()
                                                        .map(Setting::name)
                                                        .toList())
                                        .map("Did you mean '%s'?"::formatted)
                                        .orElse(hint))));
    }

    /** As the Java API, and so the engine's errors, have it. */
    String javaName() {
        return Pattern.compile("-(.)")
                .matcher(name)
                .replaceAll(letter -> letter.group(1).toUpperCase(Locale.ROOT));
    }
}
