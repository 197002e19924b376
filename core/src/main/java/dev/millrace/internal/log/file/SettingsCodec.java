package dev.millrace.internal.log.file;

import dev.millrace.StreamSettings;
import dev.millrace.internal.settings.SettingWords;

/** Stream settings as the words of a twin record. */
public final class SettingsCodec {
    private SettingsCodec() {}

    public static long[] encode(StreamSettings settings) {
        return SettingWords.encode(settings);
    }

    public static StreamSettings decode(long[] words) {
        return SettingWords.decode(StreamSettings.defaults(), words);
    }
}
