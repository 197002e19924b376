package dev.millrace.internal.group.control;

import dev.millrace.GroupSettings;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.settings.SettingWords;
import dev.millrace.internal.settings.Words;

/** Group settings as the words of a twin record. Order and the filter are too long for it, so a word names their {@link RulesFile}. */
public final class GroupSettingsCodec {
    public static final int MOST_NAME_BYTES = Words.MOST_NAME_BYTES;

    private static final int RULES = 24;
    private static final int WORDS = SettingWords.encode(GroupSettings.defaults()).length;

    private GroupSettingsCodec() {}

    static long[] encode(GroupSettings settings, long rules) {
        long[] words = SettingWords.encode(settings);
        words[RULES] = rules;
        return words;
    }

    static GroupSettings decode(long[] words) {
        return SettingWords.decode(GroupSettings.defaults(), words);
    }

    /** All of them, for a cluster's log. Equal settings give equal bytes. */
    public static byte[] toBytes(GroupSettings settings) {
        return RulesFile.put(new PacketWriter().put(encode(settings, RulesFile.NONE)), settings)
                .toBytes();
    }

    public static GroupSettings fromBytes(byte[] bytes) {
        PacketReader packet = new PacketReader(bytes);
        long[] words = packet.numbers();
        PacketReader.require(words.length == WORDS);
        return RulesFile.addTo(decode(words), packet);
    }

    static long rulesOf(long[] words) {
        return words[RULES];
    }
}
