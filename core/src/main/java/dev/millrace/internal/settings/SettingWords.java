package dev.millrace.internal.settings;

import java.nio.LongBuffer;
import java.util.Arrays;

/** Settings as the words of a record, each where its declaration says. */
public final class SettingWords {
    private SettingWords() {}

    public static long[] encode(Options<?> settings) {
        long[] words = new long[count(settings.schema)];
        settings.schema.options.forEach(option -> write(settings, option, words));
        return words;
    }

    /** Words that are missing at the end were written before their settings existed, and count as zero. */
    public static <S extends Options<S>> S decode(S defaults, long[] words) {
        long[] padded = Arrays.copyOf(words, count(defaults.schema));
        S settings = defaults;
        for (Option<?> option : defaults.schema.options) {
            settings = read(settings, option, padded);
        }
        return settings;
    }

    private static <V> void write(Options<?> settings, Option<V> option, long[] words) {
        if (option.stored != null) {
            option.stored.form().write().accept(placeOf(option.stored, words), settings.get(option));
        }
    }

    private static <S extends Options<S>, V> S read(S settings, Option<V> option, long[] words) {
        return option.stored == null
                ? settings
                : settings.with(option, option.stored.form().read().apply(placeOf(option.stored, words)));
    }

    private static LongBuffer placeOf(Option.Stored<?> stored, long[] words) {
        return LongBuffer.wrap(words, stored.firstWord(), stored.form().count());
    }

    private static int count(Schema<?> schema) {
        int count = 0;
        for (Option<?> option : schema.options) {
            if (option.stored != null) {
                count = Math.max(
                        count, option.stored.firstWord() + option.stored.form().count());
            }
        }
        return count;
    }
}
