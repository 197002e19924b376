package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;

class NamedReaderTest extends StoreFixture {
    private static final Name NAME = Name.of("audit");

    private static List<Long> read(MappedStream stream, int limit) {
        List<Long> numbers = new ArrayList<>();
        try (StreamReader reader = stream.reader(NAME)) {
            reader.poll(entry -> numbers.add(entry.getLong(NUMBER)), limit);
        }
        return numbers;
    }

    @Test
    void itGoesOnAtTheEntryInWhichItWasKilled() {
        MappedStream orders = open().stream("orders");
        fill(orders, 9);
        ChildJvm child = start(Stuck.class);
        child.await("at 4");
        assertRefused(Reason.ROLE_HELD, () -> orders.reader(NAME), "reader 'audit'", Long.toString(child.pid()));
        assertRefused(Reason.ROLE_HELD, () -> orders.removeReader(NAME), "Close it");
        assertRefused(Reason.ROLE_HELD, () -> orders.moveReader(NAME, StreamId.MIN), "Close it");
        child.kill();

        assertThat(orders.readers())
                .singleElement()
                .extracting(
                        ReaderInfo::lag,
                        ReaderInfo::lastId,
                        reader -> Objects.requireNonNull(reader.holder()).alive())
                .containsExactly(
                        6L, orders.range(StreamId.MIN, StreamId.MAX, 9).get(2).id(), false);
        assertThat(read(orders, 99)).isEqualTo(numbers(4, 9));
    }

    static final class Stuck {
        public static void main(String[] arguments) {
            ChildStore.open(arguments[0]).stream("orders")
                    .reader(NAME)
                    .poll(
                            entry -> {
                                if (entry.ordinal() == 4) {
                                    Child.awaitGo("at 4");
                                }
                            },
                            99);
        }
    }

    @Test
    void itHoldsBackRetentionAndTheWriterUntilItMovesOrIsRemoved() {
        StreamStore store = openDriven();
        MappedStream orders = store.stream(
                Name.of("orders"),
                SMALL_SEGMENTS
                        .withRetainEntries(10)
                        .withKeepUnacknowledged(true)
                        .withMaxBacklog(100));
        orders.moveReader(NAME, StreamId.MIN);
        fill(orders, 100);
        assertRefused(Reason.BACK_PRESSURED, () -> fill(orders, 1), "Reader 'audit'");

        assertThat(read(orders, 30)).isEqualTo(numbers(1, 30));
        fill(orders, 30);
        keepHouseUntil(store, "it is trimmed", () -> orders.length() <= 100);
        assertThat(read(orders, 1)).containsExactly(31L);
        assertThat(orders.removeReader(NAME)).isTrue();
        assertThat(orders.removeReader(NAME)).isFalse();
        fill(orders, 500);
        keepHouseUntil(store, "it is trimmed", () -> orders.length() == 10);
        assertThat(bytesOnDisk("position")).isZero();
    }

    @Test
    void aGapIsReportedAndASeekIsKept() {
        MappedStream orders = openDriven().stream("orders");
        fill(orders, 20);
        read(orders, 5);
        orders.trim(Trim.toLength(10));

        assertThat(orders.readers())
                .extracting(ReaderInfo::missed, ReaderInfo::lag)
                .containsExactly(tuple(5L, 10L));
        assertRefused(Reason.GAP, () -> read(orders, 1), "5 entries");
        try (StreamReader reader = orders.reader(NAME)) {
            reader.seekAfter(orders.range(StreamId.MIN, StreamId.MAX, 9).get(6).id());
        }
        assertThat(read(orders, 99)).isEqualTo(numbers(18, 20));
        orders.moveReader(NAME, StreamId.MIN);
        assertThat(read(orders, 2)).isEqualTo(numbers(11, 12));

        orders.trim(Trim.toLength(0));
        assertRefused(Reason.ID_TOO_SMALL, () -> orders.setLastId(new StreamId(1, 0), null, null), "named readers");
    }

    @Test
    void aDamagedPositionIsNamedAndItsCopyStartsAgain() throws IOException {
        try (StreamStore store = openDriven()) {
            fill(store.stream("orders"), 9);
            read(store.stream("orders"), 4);
        }
        try (RandomAccessFile file =
                new RandomAccessFile(directory.resolve("s1/r2/position").toFile(), "rw")) {
            file.seek(130);
            file.write(1);
        }

        assertThat(StreamStore.verify(directory).problems())
                .singleElement()
                .asString()
                .contains("position", "outside its stream");
        StreamStore.salvage(directory, directory.resolveSibling("copy"));
        assertThat(read(closeLater(StreamStore.open(directory.resolveSibling("copy"))).stream("orders"), 99))
                .isEqualTo(numbers(1, 9));
    }
}
