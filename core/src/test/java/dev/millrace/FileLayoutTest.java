package dev.millrace;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pins the names, sizes and headers of a store's files. A change here needs a new format version. */
class FileLayoutTest extends StoreFixture {
    @ParameterizedTest
    @CsvSource({
        "store,       millrace,   4096",
        "s1/stream,   mrstream,   4096",
        "s1/0.seg,    mrsegmnt,  32768",
        "s1/g2/group, mrgroup_, 8192",
        "s1/g2/0.pel, mrpendng,  17112",
        "s1/p3/lane,  mrlane__, 524544"
    })
    void eachFileStartsWithItsKindFormatAndLength(String name, String magic, int length) throws IOException {
        MappedStream stream = openDriven().stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        closeLater(stream.producer("gateway"));
        fill(stream, 1);
        take(group.consumer("worker"));

        ByteBuffer file = read(name);

        assertThat(file.capacity()).isEqualTo(length);
        assertThat(US_ASCII.decode(file.slice(0, 8)).toString()).isEqualTo(magic);
        assertThat(file.getInt(8)).isEqualTo(3);
        assertThat(file.getLong(16)).isEqualTo(length);
    }

    @Test
    void aPendingSlotIsThirtyTwoBytesAtItsOrdinal() throws IOException {
        MappedStream stream = openDriven().stream("orders");
        fill(stream, 3);
        take(stream.createGroup("risk", StreamId.MIN).consumer("worker"));

        ByteBuffer chunk = read("s1/g2/0.pel");

        int slot = 128 + 3 * 32;
        assertThat(chunk.getLong(slot))
                .as("time, consumer 1, stamp 1, PENDING")
                .isEqualTo((START_MILLIS << 17) | (1 << 5) | (1 << 3) | 1);
        assertThat(new StreamId(chunk.getLong(slot + 16), chunk.getLong(slot + 24)))
                .isEqualTo(new StreamId(START_MILLIS, 2));
    }

    private ByteBuffer read(String name) throws IOException {
        return ByteBuffer.wrap(Files.readAllBytes(directory.resolve(name))).order(ByteOrder.LITTLE_ENDIAN);
    }
}
