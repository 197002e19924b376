package dev.millrace.internal.settings;

import dev.millrace.Name;
import dev.millrace.internal.text.Checks;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;

/** How one kind of setting is stored: in {@code count} words, which are all that its buffer holds. */
public record Words<V>(int count, BiConsumer<LongBuffer, V> write, Function<LongBuffer, V> read) {
    public static final int MOST_NAME_BYTES = 128;

    public static final Words<Long> LONG = one(value -> value, word -> word);
    public static final Words<Integer> INT = one(value -> value, word -> (int) word);
    public static final Words<Integer> INT_LESS_ONE = one(value -> value - 1, word -> (int) word + 1);
    public static final Words<Boolean> FLAG = one(on -> on ? 1 : 0, word -> word != 0);
    public static final Words<Duration> MILLIS = one(Duration::toMillis, Duration::ofMillis);

    /** Its length plus one, or zero for none, and then its bytes. */
    public static final Words<Optional<Name>> SHORT_NAME =
            new Words<>(1 + MOST_NAME_BYTES / Long.BYTES, Words::writeName, Words::readName);

    /** A positive number, with zero standing for {@code usual}. */
    public static Words<Integer> intOr(int usual) {
        return one(value -> value == usual ? 0 : value, word -> word == 0 ? usual : (int) word);
    }

    private static <V> Words<V> one(ToLongFunction<V> toWord, LongFunction<V> fromWord) {
        return new Words<>(
                1, (words, value) -> words.put(toWord.applyAsLong(value)), words -> fromWord.apply(words.get()));
    }

    private static void writeName(LongBuffer words, Optional<Name> name) {
        name.map(Name::toBytes)
                .ifPresent(bytes -> words.put(bytes.length + 1L).put(asWords(Arrays.copyOf(bytes, MOST_NAME_BYTES))));
    }

    private static Optional<Name> readName(LongBuffer words) {
        int length = Checks.between("The stored length of a name", words.get() - 1, -1, MOST_NAME_BYTES);
        byte[] bytes = new byte[MOST_NAME_BYTES];
        asWords(bytes).put(words);
        return length < 0 ? Optional.empty() : Optional.of(Name.of(Arrays.copyOf(bytes, length)));
    }

    static LongBuffer asWords(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    }
}
