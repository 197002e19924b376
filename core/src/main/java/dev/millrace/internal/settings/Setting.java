package dev.millrace.internal.settings;

import dev.millrace.Name;
import dev.millrace.internal.text.Spelling;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * One of the settings in an {@code S}, under the name that people type. Values are bytes, since some are names.
 *
 * @param javaName as the Java API, and so the engine's errors, have it
 */
public record Setting<S>(
        String name, String javaName, String meaning, Function<S, Name> show, BiFunction<S, Name, S> change) {
    /** A setting's name as it was typed, in any case, and its new value. */
    public record Assignment(String name, Name value) {}

    /** Those of its options that people can type. */
    static <S extends Options<S>> List<Setting<S>> allOf(S defaults) {
        return defaults.schema.options.stream()
                .filter(option -> option.typed != null)
                .<Setting<S>>map(Setting::of)
                .toList();
    }

    private static <S extends Options<S>, V> Setting<S> of(Option<V> option) {
        Option.Typed<V> typed = Objects.requireNonNull(option.typed);
        return new Setting<>(
                typed.name(),
                option.name,
                typed.meaning(),
                settings -> typed.type().show().apply(settings.get(option)),
                (settings, text) -> settings.with(option, typed.type().parse().apply(text)));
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
}
