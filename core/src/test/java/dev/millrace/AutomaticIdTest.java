package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.internal.files.StoreHeader;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.agrona.concurrent.SystemEpochNanoClock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An automatic ID is the nanosecond at which its entry was appended. */
class AutomaticIdTest extends StoreFixture {
    private static final Fields ENTRY = Fields.of("n", "1");
    private static final StoreOptions BY_HAND =
            StoreOptions.defaults().withCallerHousekeeping(true).withSyncMode(SyncMode.NEVER);
    private static final int MILLI_OFFSET_WORD = 400;
    private static final int NANO_OFFSET_WORD = 440;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anIdIsTheSystemsTimeToWithinAMicrosecond(boolean guarded) {
        StreamWriter writer =
                open(BY_HAND.withClockGuard(guarded)).stream("orders").writer();

        for (int i = 0; i < 20_000; i++) {
            assertAppendsNow(writer);
        }
    }

    @Test
    void whatIsAppendedFirstHasTheLowerIdInAnyStreamOfAnyOpening() {
        List<StreamWriter> writers = List.of(
                open(BY_HAND).stream("a").writer(), open(BY_HAND).stream("b").writer());
        List<StreamId> ids = new ArrayList<>();

        for (int i = 0; i < 20_000; i++) {
            ids.add(append(writers.get(i % 3 % 2)));
        }

        assertThat(ids).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void storesAgreeToWithinAMicrosecondAndAnOffsetThatIsRightIsLeftAlone() throws IOException {
        StreamStore store = open(BY_HAND);
        Path other = directory.resolveSibling("other");
        closeLater(StreamStore.open(other, BY_HAND));
        long offset = header(directory).getLong(NANO_OFFSET_WORD);

        for (int i = 0; i < 20_000; i++) {
            store.lastClockStep();
        }
        open(BY_HAND);

        assertThat(header(directory).getLong(NANO_OFFSET_WORD))
                .isEqualTo(offset)
                .isCloseTo(header(other).getLong(NANO_OFFSET_WORD), within(1000L));
    }

    /** To move the offset is to move the wall clock the other way. */
    @ParameterizedTest
    @ValueSource(longs = {900_000_000, -900_000_000, 100_000, -100_000})
    void aSmallStepIsFollowedByEveryOpeningOnceOneHasSeenIt(long stepNs) throws IOException {
        StreamStore watchful = open(BY_HAND);
        StreamWriter writer = open(BY_HAND).stream("orders").writer();
        MappedByteBuffer header = header(directory);
        long wrong = header.getLong(NANO_OFFSET_WORD) - stepNs;
        header.putLong(NANO_OFFSET_WORD, wrong);

        for (int i = 0; i < 1_000_000 && header.getLong(NANO_OFFSET_WORD) == wrong; i++) {
            watchful.lastClockStep();
        }

        assertAppendsNow(writer);
    }

    @Test
    void afterASuspendIdsKeepTheOldTimeWhileItIsInDoubtEvenInANewOpening() throws IOException {
        Duration asleep = Duration.ofHours(8);
        StreamStore store = open(BY_HAND);
        MappedByteBuffer header = header(directory);
        header.putLong(MILLI_OFFSET_WORD, header.getLong(MILLI_OFFSET_WORD) - asleep.toMillis());
        long offset = header.getLong(NANO_OFFSET_WORD) - asleep.toNanos();
        header.putLong(NANO_OFFSET_WORD, offset);

        assertThat(store.lastClockStep().orElseThrow().status()).isEqualTo(ClockStep.Status.DOUBTED);
        long before = System.nanoTime();
        StreamId id = open(BY_HAND).stream("orders").append(ENTRY);

        assertThat(id.timeNanos() - offset).isBetween(before, System.nanoTime());
        assertAppendsNow(open(BY_HAND.withClockGuard(false)).stream("unguarded").writer());
    }

    @Test
    void aLanesEntriesAreEachTimedAsTheyAreSequenced() {
        StreamStore store = open(BY_HAND);
        MappedStream stream = store.stream("orders");
        StreamWriter writer = stream.writer();
        StreamProducer producer = stream.producer("desk");
        for (int i = 0; i < 10; i++) {
            producer.begin().put(NUMBER, i).commit();
        }

        long before = new SystemEpochNanoClock().nanoTime();
        assertThat(writer.drain(10)).isEqualTo(10);

        List<Long> times = new ArrayList<>();
        stream.range(StreamId.MIN, StreamId.MAX, 10, entry -> times.add(entry.timeNanos()));
        assertThat(times.get(0)).isGreaterThan(before - 1000);
        assertThat(times.get(9) - times.get(0)).as("more than a count").isGreaterThan(9);
    }

    @ParameterizedTest
    @CsvSource({
        // The last ID, and the third after it, by a clock that stands at 1700000000000.
        "5-7,                                1700000000000-2",
        "5-18446744073709551615,             1700000000000-2",
        "1700000000000-7,                    1700000000000-10",
        "1700000000000-999998,               1700000000001-1",
        "1700000000000-1000000,              1700000000000-1000003",
        "1800000000000-7,                    1800000000000-10",
        "1800000000000-18446744073709551614, 1800000000001-1",
        "9199999999999-999998,               9200000000000-1",
        "9223372036854-775807,               9223372036854-775810",
        "18446744073709551615-7,             18446744073709551615-10"
    })
    void idsCountOnFromAnyLastOneByAClockOfMilliseconds(String last, String third) {
        StreamWriter writer = openDriven().stream("orders").writer();
        writer.begin(StreamId.parse(last)).put(NUMBER, 0).commit();

        append(writer);
        append(writer);

        assertThat(append(writer)).hasToString(third);
    }

    @ParameterizedTest
    @CsvSource({
        "0-0,                     0",
        "1772461800000-123456,    1772461800000123456",
        "5-1000000,               5999999",
        "5-18446744073709551615,  5999999",
        "9200000000000-0,         9223372036854775807",
        "18446744073709551615-0,  9223372036854775807"
    })
    void everyIdHasATime(String id, long nanos) {
        assertThat(StreamId.parse(id).timeNanos()).isEqualTo(nanos);
    }

    @Test
    void aTestStoresIdsRiseAcrossItsStreamsAndItsRestarts() {
        try (TestStore test = TestStore.at(Instant.ofEpochMilli(5))) {
            List<StreamId> ids = new ArrayList<>();
            for (String stream : List.of("a", "a", "b", "a")) {
                ids.add(test.stream(stream).append(ENTRY));
            }
            test.restart();
            ids.add(test.stream("c").append(ENTRY));
            test.advance(Duration.ofMillis(1));
            ids.add(test.stream("b").append(ENTRY));

            assertThat(ids).hasToString("[5-0, 5-1, 5-2, 5-3, 5-4, 6-0]");
        }
    }

    @Test
    void aClockBeyondTheRangeOfNanosecondsStillGivesItsMilliseconds() {
        try (TestStore test = TestStore.at(Instant.parse("3000-01-01T00:00:00Z"))) {
            test.stream("a").append(ENTRY);

            assertThat(test.stream("a").append(ENTRY)).hasToString("32503680000000-1");
        }
    }

    private static void assertAppendsNow(StreamWriter writer) {
        SystemEpochNanoClock wall = new SystemEpochNanoClock();
        long before = wall.nanoTime();
        StreamId id = append(writer);
        assertThat(id.timeNanos()).isBetween(before - 1000, wall.nanoTime() + 1000);
    }

    private static StreamId append(StreamWriter writer) {
        writer.begin().put(NUMBER, 1).commit();
        return writer.lastId();
    }

    private static MappedByteBuffer header(Path store) throws IOException {
        try (FileChannel file = FileChannel.open(
                store.resolve(StoreHeader.FILE_NAME), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MappedByteBuffer header = file.map(FileChannel.MapMode.READ_WRITE, 0, 4096);
            header.order(ByteOrder.LITTLE_ENDIAN);
            return header;
        }
    }
}
