package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ConsumerGroup;
import dev.millrace.Field;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamWriter;
import java.util.List;
import java.util.function.IntFunction;

/** A group whose entries have a {@link #KEY}, and IDs that are their numbers. */
public abstract class KeyedFixture extends GroupFixture {
    protected static final Field KEY = Field.of("key");

    protected final void append(String... keys) {
        append(keys.length, i -> keys[i]);
    }

    protected final void append(int count, IntFunction<String> keys) {
        try (StreamWriter writer = stream.writer()) {
            long first = stream.lastOrdinal() + 1;
            for (int i = 0; i < count; i++) {
                writer.begin(first + i, 0)
                        .put(NUMBER, first + i)
                        .put(KEY, keys.apply(i))
                        .commit();
            }
        }
    }

    protected static StreamId id(long number) {
        return new StreamId(number, 0);
    }

    protected final List<Long> read() {
        return read(group);
    }

    /** What a Redis client gets. */
    protected static List<Long> read(ConsumerGroup from) {
        return from.read(Name.of("reader"), ReadOptions.defaults().withCount(Integer.MAX_VALUE)).stream()
                .map(delivery -> delivery.id().millis())
                .toList();
    }

    protected final void ack(long... numbers) {
        for (long number : numbers) {
            assertThat(group.ack(id(number))).as("acknowledging " + number).isTrue();
        }
    }
}
