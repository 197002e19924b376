package dev.millrace.internal.group.pending;

import dev.millrace.Field;
import dev.millrace.GroupSettings;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.settings.SettingWords;
import dev.millrace.internal.settings.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Group settings as the words of a twin record. Order and the filter are too long for it, so a word names their {@link RulesFile}. */
public final class GroupSettingsCodec {
    public static final int MOST_NAME_BYTES = Words.MOST_NAME_BYTES;
    static final int FORMAT_ONE_WORDS = 23;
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
        PacketWriter packet = new PacketWriter().put(encode(settings, RulesFile.NONE));
        Stream.of(settings.orderBy(), settings.filterField())
                .forEach(field -> packet.put(field.isPresent())
                        .put(field.map(Field::toBytes).orElse(new byte[0])));
        settings.filterPatterns().forEach(packet::put);
        return packet.toBytes();
    }

    public static GroupSettings fromBytes(byte[] bytes) {
        PacketReader packet = new PacketReader(bytes);
        long[] words = packet.numbers();
        PacketReader.require(words.length == WORDS);
        Field orderBy = readField(packet);
        Field filtered = readField(packet);
        List<String> patterns = new ArrayList<>();
        while (packet.hasMore()) {
            patterns.add(packet.text());
        }
        return decode(words).withOrderBy(orderBy).withFilter(filtered, patterns.toArray(String[]::new));
    }

    private static @Nullable Field readField(PacketReader packet) {
        boolean present = packet.flag();
        byte[] name = packet.bytes();
        return present ? Field.of(name) : null;
    }

    public static boolean areEqual(GroupSettings one, GroupSettings other) {
        return one.equals(other);
    }

    static long rulesOf(long[] words) {
        return words.length > RULES ? words[RULES] : RulesFile.NONE;
    }
}
