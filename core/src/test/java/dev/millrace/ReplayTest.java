package dev.millrace;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A replay checks a node at a time, and stops before the first entry of a damaged one. */
class ReplayTest extends StoreFixture {
    private static final int TAIL_SEGMENT_OFFSET = 136;

    private static final Field TEXT = Field.of("text");

    @ParameterizedTest
    @ValueSource(ints = {3, 100, 101, 150, 201, 599})
    void everyEntryBeforeADamagedNodeIsReadAndThenItIsNamed(int damaged) throws IOException {
        try (StreamStore store = openDriven();
                StreamWriter writer = store.stream("orders").writer()) {
            for (int number = 1; number <= 3000; number++) {
                writer.begin().put(NUMBER, number).put(TEXT, "<" + number + ">").commit();
            }
        }
        Path segment = find("0.seg");
        byte[] bytes = Files.readAllBytes(segment);
        bytes[new String(bytes, ISO_8859_1).indexOf("<" + damaged + ">") + 1] ^= 1;
        Files.write(segment, bytes);

        StreamReader reader = openDriven().stream("orders").readerAfter(StreamId.MIN);
        List<Long> read = new ArrayList<>();
        long first = (damaged - 1) / 100 * 100L + 1;

        assertThatThrownBy(() -> reader.poll(entry -> read.add(entry.getLong(NUMBER)), Integer.MAX_VALUE))
                .isInstanceOf(DamagedStoreException.class)
                .hasMessageContainingAll("0.seg", "the node with entry number " + first + " fails its checksum");
        assertThat(read).isEqualTo(numbers(1, first - 1));
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void mappingAheadEndsAtTheFirstMissingSegmentWhateverTheTailWordSays() throws IOException {
        try (StreamStore filled = openDriven()) {
            fill(filled.stream("orders"), 10_000);
        }
        StreamStore store = openDriven();
        StreamReader reader = store.stream("orders").readerAfter(StreamId.MIN);
        assertThat(reader.poll(entry -> {}, 2000)).isEqualTo(2000);

        try (FileChannel control = FileChannel.open(find("stream"), StandardOpenOption.WRITE)) {
            control.write(ByteBuffer.wrap(new byte[] {1}), TAIL_SEGMENT_OFFSET + 5);
            keepHouse(store);
            control.write(ByteBuffer.wrap(new byte[] {0}), TAIL_SEGMENT_OFFSET + 5);
        }

        assertThat(reader.poll(entry -> {}, Integer.MAX_VALUE)).isEqualTo(8000);
    }

    private Path find(String name) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> file.endsWith(name)).findAny().orElseThrow();
        }
    }
}
