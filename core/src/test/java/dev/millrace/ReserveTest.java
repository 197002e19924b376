package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Room that is made before it is needed. */
class ReserveTest extends StoreFixture {
    private static final StreamSettings MEGABYTE_SEGMENTS =
            StreamSettings.defaults().withMaxSegmentBytes(1 << 20);

    @Test
    void aReservedDayNeedsNoNewFile() {
        StreamStore store = openDriven();
        MappedStream stream = store.stream(Name.of("orders"), MEGABYTE_SEGMENTS);
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        fill(stream, 1000);

        stream.reserve(3 << 20);

        assertThat(stream.reservedBytes()).isBetween(3L << 20, 4L << 20);
        long bytes = bytesOnDisk("\\.(seg|pel)");
        stream.reserve(3 << 20);
        assertThat(bytesOnDisk("\\.(seg|pel)")).as("what is there counts").isEqualTo(bytes);

        fill(stream, 200_000);
        assertThat(take(closeLater(group.consumer("worker")))).isEqualTo(numbers(1, 201_000));
        assertThat(bytesOnDisk("\\.(seg|pel)")).isEqualTo(bytes);
        assertThat(stream.reservedBytes()).isLessThan(2 << 20);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void readersMapWhatAnotherProcessReserves() {
        MappedStream stream = openDriven().stream(Name.of("orders"), MEGABYTE_SEGMENTS);
        closeLater(
                closeLater(StreamStore.openReadOnly(directory)).stream("orders").readerAfter(StreamId.MIN));

        stream.reserve(6 << 20);

        Await.until("both have mapped the last segment", () -> mappingsOf("/7.seg") == 2);
    }

    @Test
    void theSettingTopsUpOnlyWhileTheStreamStandsStill() {
        StreamStore store = openDriven();
        MappedStream stream = store.stream(Name.of("orders"), MEGABYTE_SEGMENTS.withReserveBytes(3 << 20));
        keepHouseUntil(store, "the reserve is made", () -> stream.reservedBytes() >= 3 << 20);

        fill(stream, 150_000);
        for (long startNs = System.nanoTime();
                System.nanoTime() - startNs < 2_500_000_000L;
                LockSupport.parkNanos(20_000_000)) {
            fill(stream, 1);
            keepHouse(store);
        }
        assertThat(stream.reservedBytes()).isLessThan(3 << 20);

        keepHouseUntil(store, "it is topped up", () -> stream.reservedBytes() >= 3 << 20);
    }

    @Test
    void itOutlastsAClosingARenameATrimAndARewind() {
        try (StreamStore store = open()) {
            MappedStream stream = store.stream(Name.of("draft"), MEGABYTE_SEGMENTS);
            stream.createGroup("risk", StreamId.MIN);
            fill(stream, 10);
            stream.reserve(2 << 20);
            store.renameStream(Name.of("draft"), Name.of("orders"));
        }
        MappedStream stream = open().stream("orders");
        assertThat(stream.reservedBytes()).isGreaterThanOrEqualTo(2 << 20);

        fill(stream, 9990);
        GroupConsumer worker = closeLater(stream.group("risk").consumer("worker"));
        assertThat(worker.poll(worker::ack, 20_000)).isEqualTo(10_000);
        stream.trim(Trim.toLength(4000));
        stream.group("risk").setId(StreamId.MIN);
        stream.sync();

        assertThat(take(worker)).isEqualTo(numbers(6001, 10_000));
        assertThat(stream.reservedBytes()).isGreaterThan(1 << 20);
    }

    @Test
    void deletingGivesItBack() {
        StreamStore store = openDriven();
        MappedStream stream = store.stream(Name.of("orders"), MEGABYTE_SEGMENTS);
        stream.createGroup("risk", StreamId.MIN);
        stream.reserve(1 << 20);

        stream.deleteGroup(Name.of("risk"));
        assertThat(bytesOnDisk("\\.pel")).isZero();
        store.deleteStream(Name.of("orders"));
        assertThat(bytesOnDisk("\\.seg")).isZero();
        assertRefused(Reason.DELETED, () -> stream.reserve(1), "deleted");
    }

    @Test
    void anEntryLargerThanASegmentPassesOverIt() {
        MappedStream stream = openDriven().stream(Name.of("orders"), MEGABYTE_SEGMENTS);
        stream.reserve(2 << 20);

        stream.writer()
                .begin()
                .put(NUMBER, 1)
                .put(Field.of("large"), new byte[2 << 20])
                .commit();

        assertThat(numbersIn(stream)).containsExactly(1L);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void tooMuchIsRefusedWithNothingMade() {
        MappedStream stream = openDriven().stream(Name.of("orders"), MEGABYTE_SEGMENTS);

        assertThatThrownBy(() -> stream.reserve(-1)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> stream.reserve(Long.MAX_VALUE))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("2048 segments", "maxSegmentBytes");
        assertRefused(
                Reason.READ_ONLY,
                () -> closeLater(StreamStore.openReadOnly(directory)).stream("orders")
                        .reserve(1),
                "read-only");
        assertThat(bytesOnDisk("\\.seg")).isEqualTo(32 << 10);
    }

    private long mappingsOf(String ending) {
        try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
            return lines.filter(line -> line.contains(directory.toString()) && line.endsWith(ending))
                    .count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
