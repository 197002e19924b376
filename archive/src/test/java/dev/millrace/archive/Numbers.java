package dev.millrace.archive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamReader;
import dev.millrace.StreamWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;

/** Entries whose number is their ordinal. */
final class Numbers implements EntryHandler {
    static final Field NUMBER = Field.of("n");
    static final long DAY = Duration.ofDays(1).toMillis();

    final List<Long> seen = new ArrayList<>();
    long missed;

    /** At the ID's time, or at the clock's with 0. */
    static void append(MappedStream stream, int count, long millis) {
        try (StreamWriter writer = stream.writer()) {
            for (int i = 0; i < count; i++) {
                long number = stream.lastOrdinal() + 1;
                (millis == 0 ? writer.begin() : writer.begin(millis, i))
                        .put(NUMBER, number)
                        .put(Field.of("noise"), ThreadLocalRandom.current().nextLong())
                        .commit();
            }
        }
    }

    static Numbers readBy(StreamReader reader) {
        Numbers numbers = new Numbers();
        reader.poll(numbers, Integer.MAX_VALUE);
        return numbers;
    }

    static List<Long> from(long first, long last) {
        return LongStream.rangeClosed(first, last).boxed().toList();
    }

    @Override
    public void onEntry(EntryView entry) {
        assertThat(entry.getLong(NUMBER)).isEqualTo(entry.ordinal());
        seen.add(entry.ordinal());
    }

    @Override
    public void onGap(long count) {
        missed += count;
    }
}
