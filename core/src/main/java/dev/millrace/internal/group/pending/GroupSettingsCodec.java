package dev.millrace.internal.group.pending;

import dev.millrace.Field;
import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Group settings as the words of a twin record, with zero meaning "off". Words 6 to 22 are the dead-letter stream's
 * name: its length plus one, then its bytes. Format 2 adds hold-key, the ID of the {@link RulesFile}, and the shares less one.
 */
public final class GroupSettingsCodec {
    private static final int NAME_LENGTH = 6;
    private static final int NAME_WORDS = 16;
    static final int FORMAT_ONE_WORDS = NAME_LENGTH + 1 + NAME_WORDS;
    private static final int HOLD_KEY = FORMAT_ONE_WORDS;
    private static final int RULES = HOLD_KEY + 1;
    private static final int MORE_SHARES = RULES + 1;
    public static final int MOST_NAME_BYTES = NAME_WORDS * Long.BYTES;

    private GroupSettingsCodec() {}

    static long[] encode(GroupSettings settings, long rules) {
        byte[] name = settings.deadLetterStream().map(Name::toBytes).orElse(null);
        long[] words = Arrays.copyOf(
                new long[] {
                    settings.maxInFlight(),
                    settings.takeoverOnDeath() ? 1 : 0,
                    settings.idleTimeout().toMillis(),
                    settings.firstBackoff().toMillis(),
                    settings.longestBackoff().toMillis(),
                    settings.maxDeliveries(),
                    name == null ? 0 : name.length + 1
                },
                MORE_SHARES + 1);
        words[MORE_SHARES] = settings.shares() - 1L;
        words[HOLD_KEY] = settings.holdKey() ? 1 : 0;
        words[RULES] = rules;
        if (name != null) {
            wordsOf(Arrays.copyOf(name, NAME_WORDS * Long.BYTES)).get(words, NAME_LENGTH + 1, NAME_WORDS);
        }
        return words;
    }

    static GroupSettings decode(long[] words) {
        byte[] name = new byte[NAME_WORDS * Long.BYTES];
        wordsOf(name).put(words, NAME_LENGTH + 1, NAME_WORDS);
        return GroupSettings.defaults()
                .withMaxInFlight((int) words[0])
                .withTakeoverOnDeath(words[1] != 0)
                .withIdleTimeout(Duration.ofMillis(words[2]))
                .withBackoff(Duration.ofMillis(words[3]), Duration.ofMillis(words[4]))
                .withMaxDeliveries((int) words[5])
                .withHoldKey(words.length > RULES && words[HOLD_KEY] != 0)
                .withShares(words.length > MORE_SHARES ? (int) words[MORE_SHARES] + 1 : 1)
                .withDeadLetterStream(
                        words[NAME_LENGTH] == 0 ? null : Name.of(Arrays.copyOf(name, (int) words[NAME_LENGTH] - 1)));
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
        PacketReader.require(words.length == MORE_SHARES + 1
                && words[NAME_LENGTH] >= 0
                && words[NAME_LENGTH] <= MOST_NAME_BYTES + 1);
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
        return Arrays.equals(toBytes(one), toBytes(other));
    }

    static long rulesOf(long[] words) {
        return words.length > RULES ? words[RULES] : RulesFile.NONE;
    }

    private static LongBuffer wordsOf(byte[] name) {
        return ByteBuffer.wrap(name).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    }
}
