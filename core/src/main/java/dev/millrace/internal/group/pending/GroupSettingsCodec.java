package dev.millrace.internal.group.pending;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.Arrays;

/**
 * Group settings as the words of a twin record, with zero meaning "off". Words 6 to 22 are the dead-letter stream's
 * name: its length plus one, then its bytes. Format 2 adds hold-key and the ID of the {@link RulesFile}.
 */
public final class GroupSettingsCodec {
    private static final int NAME_LENGTH = 6;
    private static final int NAME_WORDS = 16;
    static final int FORMAT_ONE_WORDS = NAME_LENGTH + 1 + NAME_WORDS;
    private static final int HOLD_KEY = FORMAT_ONE_WORDS;
    private static final int RULES = HOLD_KEY + 1;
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
                RULES + 1);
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
                .withDeadLetterStream(
                        words[NAME_LENGTH] == 0 ? null : Name.of(Arrays.copyOf(name, (int) words[NAME_LENGTH] - 1)));
    }

    static long rulesOf(long[] words) {
        return words.length > RULES ? words[RULES] : RulesFile.NONE;
    }

    private static LongBuffer wordsOf(byte[] name) {
        return ByteBuffer.wrap(name).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    }
}
