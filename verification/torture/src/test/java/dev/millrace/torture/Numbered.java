package dev.millrace.torture;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.agrona.DirectBuffer;

/** Entries whose every byte follows from their number, so that a wrong one cannot pass. */
final class Numbered {
    static final Field NUMBER = Field.of("number");
    static final Field BODY = Field.of("body");
    static final StreamSettings SMALL_SEGMENTS = StreamSettings.defaults().withMaxSegmentBytes(32 << 10);

    private Numbered() {}

    static EntryBuilder fill(EntryBuilder entry, long number, int bytes) {
        entry.put(NUMBER, number).claim(BODY, bytes).setMemory(0, bytes, (byte) (number | 1));
        return entry;
    }

    /** Appends entries that are numbered by their ordinals, and returns the last ID. */
    static StreamId append(MappedStream stream, int count, int bytes) {
        try (StreamWriter writer = stream.writer()) {
            long first = stream.lastOrdinal() + 1;
            for (long number = first; number < first + count; number++) {
                fill(writer.begin(), number, bytes).commit();
            }
            return writer.lastId();
        }
    }

    /** Reads the entry in place, and returns its number. */
    static long check(EntryView entry) {
        long number = entry.getLong(NUMBER);
        DirectBuffer body = entry.value(BODY);
        for (int i = body.capacity() - 1; i >= 0; i -= 7) {
            if (body.getByte(i) != (byte) (number | 1)) {
                throw new AssertionError("Entry " + number + " has a wrong byte at " + i);
            }
        }
        return number;
    }

    static List<Long> numbersIn(MappedStream stream) {
        List<Long> numbers = new ArrayList<>();
        stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, entry -> numbers.add(check(entry)));
        return numbers;
    }

    static List<Long> upTo(long last) {
        return LongStream.rangeClosed(1, last).boxed().toList();
    }
}
