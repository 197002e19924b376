package dev.millrace.internal.settings;

import dev.millrace.GroupSettings;
import dev.millrace.StreamSettings;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The settings that people type, for the command and the gateway. */
public final class Settings {
    public static final List<Setting<StreamSettings>> OF_STREAM = Setting.allOf(StreamSettings.defaults());
    public static final List<Setting<GroupSettings>> OF_GROUP = Setting.allOf(GroupSettings.defaults());

    // What is in quotes is the user's own text.
    private static final Pattern QUOTE_OR_JAVA_NAME = Pattern.compile("(?<!\\w)'[^']*'|\\b[a-z]+(?:[A-Z][a-z]+)+\\b");

    private Settings() {}

    /** Whether the option of this Java name was given a value, if only the one that it has by default. */
    public static boolean isSet(Options<?> settings, String name) {
        return settings.schema.options.stream().anyMatch(option -> option.name.equals(name) && settings.isSet(option));
    }

    /** Has an error of the engine's spell each setting as it was typed, or else as it would be. */
    public static String respell(String message, List<Setting.Assignment> typed) {
        return QUOTE_OR_JAVA_NAME
                .matcher(message)
                .replaceAll(word -> Matcher.quoteReplacement(Stream.concat(OF_STREAM.stream(), OF_GROUP.stream())
                        .filter(setting -> setting.javaName().equals(word.group()))
                        .findFirst()
                        .map(setting -> typed.stream()
                                .map(Setting.Assignment::name)
                                .filter(setting.name()::equalsIgnoreCase)
                                .findFirst()
                                .orElse(setting.name()))
                        .orElse(word.group())));
    }
}
