package dev.millrace.bench.message;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bench.job.Payload;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class MessageTest {
    private static final int COUNT = 200;

    private final List<List<Long>> read = new ArrayList<>();
    private final Sink sink = (stampNs, number, digest) -> read.add(List.of(stampNs, number, digest));

    static Stream<Message> messages() {
        return Stream.concat(
                Stream.of("64", "order", "quote", "report", "ten-types", "one-type")
                        .map(Payload::parse)
                        .map(Message::of),
                Stream.of(new SbeOrder()));
    }

    @ParameterizedTest
    @MethodSource("messages")
    void readsBackWholeFromFixedOffsetsWithinItsLength(Message message) {
        for (long number = 0; number < COUNT; number++) {
            UnsafeBuffer exact = new UnsafeBuffer(new byte[8 + message.length(number)]);
            message.encode(exact, 8, -number, number);
            message.decode(exact, 8, sink);
            assertThat(message.length(number)).isLessThanOrEqualTo(message.mostBytes());
        }

        assertThat(read).isEqualTo(sent(message));
    }

    @ParameterizedTest
    @MethodSource("messages")
    void readsBackWholeFromAStream(Message message, @TempDir Path directory) {
        try (StreamStore store = StreamStore.open(directory);
                StreamWriter writer = store.stream("messages").writer();
                StreamReader reader = store.stream("messages").readerAfter(StreamId.MIN)) {
            for (long number = 0; number < COUNT; number++) {
                message.put(writer.begin(), -number, number).commit();
                reader.poll(entry -> message.get(entry, sink), 1);
            }
        }

        assertThat(read).isEqualTo(sent(message));
    }

    private static List<List<Long>> sent(Message message) {
        return LongStream.range(0, COUNT)
                .mapToObj(number -> List.of(-number, number, message.digest(number)))
                .toList();
    }
}
