package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.testing.StoreFixture;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ProducerNumbersTest extends StoreFixture {
    private static final Name NAME = Name.of("gateway");

    private static void send(StreamProducer producer, long... numbers) {
        LongStream.of(numbers)
                .forEach(number -> producer.begin(number).put(NUMBER, number).commit());
    }

    private static void drain(MappedStream stream) {
        try (StreamWriter writer = stream.writer()) {
            writer.drain(Integer.MAX_VALUE);
        }
    }

    @Test
    void aBatchReachesTheStreamWhole() {
        MappedStream orders = openDriven().stream(Name.of("orders"), SMALL_SEGMENTS);
        StreamProducer producer = orders.producer(NAME);
        StreamWriter writer = orders.writer();
        producer.beginBatch();
        send(producer, LongStream.rangeClosed(1, 5000).toArray());
        assertThat(writer.drain()).isZero();
        assertThat(producer.lastAccepted()).isZero();
        assertThat(producer.commitBatch()).isEqualTo(5000);
        assertThat(writer.drain(1)).isEqualTo(5000);
        assertThat(numbersIn(orders)).isEqualTo(numbers(1, 5000));
        List<StreamId> receipts = new ArrayList<>();
        producer.pollReceipts((number, millis, sequence) -> receipts.add(new StreamId(millis, sequence)), 9999);
        assertThat(orders.range(StreamId.MIN, StreamId.MAX, 9999))
                .extracting(Entry::id)
                .isEqualTo(receipts);
        assertThat(producer.awaitSequenced(77, Duration.ZERO)).contains(receipts.get(76));
    }

    @Test
    void aBatchStaysWholeThroughAFailedDrainAndThroughSalvage() {
        MappedStream orders = openDriven().stream("orders");
        for (String name : List.of("a", "b")) {
            StreamProducer producer = orders.producer(name);
            producer.beginBatch();
            send(producer, LongStream.rangeClosed(1, 40).toArray());
            producer.commitBatch();
        }
        StreamStore.salvage(directory, directory.resolveSibling("copy"));
        MappedStream copy = closeLater(StreamStore.open(directory.resolveSibling("copy"))).stream("orders");
        drain(copy);
        assertThat(numbersIn(copy).subList(0, 40)).isEqualTo(numbers(1, 40));

        orders.setLastId(new StreamId(-1, -40), null, null);
        StreamWriter writer = orders.writer();
        for (int i = 0; i < 4; i++) {
            assertRefused(Reason.IDS_EXHAUSTED, writer::drain, "highest");
        }
        assertThat(orders.length()).isZero();
    }

    @Test
    void aBatchDropsItsDuplicatesAndFailsAsAWhole() {
        MappedStream orders =
                openDriven().stream(Name.of("orders"), StreamSettings.defaults().withLaneCapacity(4));
        StreamProducer producer = orders.producer(NAME);
        send(producer, 1);
        producer.beginBatch();
        send(producer, 1, 2, 3);
        assertThat(producer.commitBatch()).isEqualTo(3);

        producer.beginBatch();
        send(producer, 4);
        assertRefused(Reason.BACK_PRESSURED, () -> send(producer, 5), "lane");
        assertThatThrownBy(producer::commitBatch).hasMessageContaining("Nothing of the batch");
        drain(orders);
        producer.beginBatch();
        assertRefused(Reason.TOO_LARGE, () -> send(producer, 4, 5, 6, 7, 8), "can have 4 entries");
        producer.abortBatch();
        assertThat(producer.begin().put(NUMBER, 4).commit()).isEqualTo(4);
        drain(orders);
        assertThat(numbersIn(orders)).isEqualTo(numbers(1, 4));
    }

    @Test
    void sequencingABatchLeavesTheWritersOwnFailedOneFailed() {
        MappedStream orders =
                openDriven().stream(Name.of("orders"), StreamSettings.defaults().withMaxBacklog(1));
        orders.reader("slow");
        StreamProducer producer = orders.producer(NAME);
        producer.beginBatch();
        send(producer, 1, 2, 3);
        producer.commitBatch();
        StreamWriter writer = orders.writer();
        writer.beginBatch();
        writer.begin().put(NUMBER, 8).commit();
        assertThat(writer.begin().put(NUMBER, 9).tryCommit()).isEqualTo(EntryBuilder.BACK_PRESSURED);

        assertThat(writer.drain()).as("larger than the backlog limit").isEqualTo(3);
        assertThatThrownBy(writer::commitBatch).hasMessageContaining("Nothing of the batch");
        assertThat(numbersIn(orders)).isEqualTo(numbers(1, 3));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aResentNumberIsToldFromASkippedOne(long seed) {
        Random random = new Random(seed);
        MappedStream orders = open().stream(Name.of("orders"), SMALL_SEGMENTS);
        try (StreamProducer yesterday = orders.producer(NAME)) {
            send(yesterday, LongStream.rangeClosed(1, 600).toArray());
        }
        StreamProducer producer = orders.producer(NAME, 20260302);
        NavigableSet<Long> sent = new TreeSet<>();
        for (long number = 3; number < 500; number += 1 + random.nextInt(3)) {
            send(producer, number);
            sent.add(number);
            if (number < 450 && random.nextInt(9) == 0) {
                drain(orders);
                fill(orders, random.nextInt(2000));
            }
        }
        orders.sync();

        for (long number = 1; number <= sent.last(); number++) {
            assertThat(producer.acceptanceOf(number))
                    .as("number %d", number)
                    .isEqualTo(sent.contains(number) ? Acceptance.ACCEPTED : Acceptance.SKIPPED);
        }
        assertThat(producer.acceptanceOf(sent.last() + 1)).isEqualTo(Acceptance.NOT_YET);
        orders.trim(Trim.toLength(orders.length() / 2));
        orders.sync();
        assertThat(producer.acceptanceOf(2)).isEqualTo(Acceptance.UNKNOWN);
        for (long number = 1; number <= sent.last(); number++) {
            assertThat(producer.acceptanceOf(number))
                    .isNotEqualTo(sent.contains(number) ? Acceptance.SKIPPED : Acceptance.ACCEPTED);
        }
    }

    @Test
    void aNewNumberingStartsOnceAndEntriesKeepTheirProducer() {
        MappedStream orders = openDriven().stream("orders");
        orders.append(Fields.of("n", "0"));
        for (long day : new long[] {1, 1, Long.MAX_VALUE}) {
            try (StreamProducer producer = orders.producer(NAME, day)) {
                send(producer, 1, 2);
                assertRefused(Reason.ROLE_HELD, () -> orders.producer(NAME, Long.MAX_VALUE), "Close it");
            }
        }
        assertThatThrownBy(() -> orders.producer(NAME, 1)).hasMessageContaining("cannot go back");
        drain(orders);

        List<String> origins = new ArrayList<>();
        orders.range(
                StreamId.MIN,
                StreamId.MAX,
                9,
                entry -> origins.add(
                        entry.producer().map(Name::toString).orElse("none") + " " + entry.producerNumber()));
        assertThat(origins).containsExactly("none 0", "gateway 1", "gateway 2", "gateway 1", "gateway 2");
        StreamStore.salvage(directory, directory.resolveSibling("copy"));
        assertThat(closeLater(StreamStore.open(directory.resolveSibling("copy"))).stream("orders")
                        .producer(NAME))
                .extracting(StreamProducer::numbering, StreamProducer::lastAccepted)
                .containsExactly(Long.MAX_VALUE, 2L);
    }

    @Test
    void aProducerKeepsItsNameAndItsHistoryAcrossRests() {
        try (TestStore test = TestStore.at(Instant.ofEpochMilli(START_MILLIS))) {
            MappedStream orders = test.stream("orders");
            for (long number : new long[] {2, 4, 6}) {
                try (StreamProducer producer = orders.producer(NAME)) {
                    send(producer, number);
                }
                Await.until("the lane is gone", () -> {
                    test.advance(Duration.ZERO);
                    return orders.stats().diskBytes() < 100_000;
                });
            }

            assertThat(orders.range(
                            StreamId.MIN,
                            StreamId.MAX,
                            9,
                            entry -> assertThat(entry.producer()).contains(NAME)))
                    .isEqualTo(3);
            assertThat(LongStream.rangeClosed(1, 4).mapToObj(orders.producer(NAME)::acceptanceOf))
                    .containsExactly(Acceptance.SKIPPED, Acceptance.ACCEPTED, Acceptance.SKIPPED, Acceptance.ACCEPTED);
        }
    }
}
