package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.MillraceException.Reason;
import dev.millrace.internal.store.Stores;
import dev.millrace.testing.GroupFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Processes that take a new name at every start leave next to nothing behind. */
class FreshNamesTest extends GroupFixture {
    private static final Name POD = Name.of("pod-0");

    @Test
    void consumersThatHoldNothingMakeRoomForNewOnes() {
        fill(stream, 1);
        group.read(Name.of("holds"), ReadOptions.defaults());
        closeLater(group.consumer("attached"));

        for (int pod = 0; pod < 4300; pod++) {
            clock.advance(1);
            group.consumer("pod-" + pod).close();
        }

        assertThat(group.consumers())
                .extracting(ConsumerInfo::name)
                .contains(Name.of("holds"), Name.of("attached"), Name.of("pod-4299"))
                .doesNotContain(POD);
        assertThat(group.pendingSummary().byConsumer()).containsOnlyKeys(Name.of("holds"));
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void aNewConsumerIsRefusedOnlyIfEveryOtherHoldsSomething() {
        fill(stream, ConsumerGroup.MAX_CONSUMERS);
        for (int pod = 0; pod < ConsumerGroup.MAX_CONSUMERS; pod++) {
            group.read(Name.of("pod-" + pod), ReadOptions.defaults().withCount(1));
        }

        assertRefused(Reason.TOO_LARGE, () -> group.consumer("one more"), "entries pending");
    }

    @Test
    void anIdleLaneGoesAndItsProducerKeepsItsNumbersAndReceipts() {
        StreamWriter writer = stream.writer();
        writer.drainOnlyWhenAsked();

        for (int pod = 0; pod < 300; pod++) {
            send(Name.of("pod-" + pod), 10, 20);
        }
        writer.drain(1000);
        send(Name.of("undrained"), 1);
        StreamProducer open = stream.producer("open");
        List<Entry> entries = stream.range(StreamId.MIN, StreamId.MAX, 2);

        keepHouseUntil(store, "the lanes are gone", () -> bytesOnDisk("/p\\d+/.*") < 30 << 20);

        assertThat(stream.producers()).hasSize(302).contains(new ProducerInfo(POD, 20, 20, 0, null));
        assertThat(open.begin().put(NUMBER, 1).commit()).isEqualTo(1);
        assertThat(writer.drain()).isEqualTo(2);
        try (StreamProducer again = stream.producer(POD)) {
            assertThat(again.awaitSequenced(10, Duration.ZERO))
                    .contains(entries.get(0).id());
            assertThat(again.awaitSequenced(20, Duration.ZERO))
                    .contains(entries.get(1).id());
            assertThatIllegalArgumentException().isThrownBy(() -> again.awaitSequenced(15, Duration.ZERO));
        }
        assertThat(send(POD, 20, 21)).containsExactly(EntryBuilder.DUPLICATE, 21L);
        assertThat(writer.drain()).isEqualTo(1);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void aRemovedLaneIsUnmappedAsSoonAsItsWriterLetsGo() throws IOException {
        MappedStream plain = store.stream("plain");
        StreamWriter writer = plain.writer();
        writer.drainOnlyWhenAsked();
        plain.producer(POD).close();
        writer.drain();
        plain.removeProducer(POD);
        Stores.catchUp(store);
        assertThat(mappedLanes()).isPositive();

        writer.drain();
        Stores.catchUp(store);

        assertThat(mappedLanes()).isZero();
    }

    private long mappedLanes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains(directory.toString()) && line.matches(".*/s\\d+/p\\d+/.*"))
                .count();
    }

    @Test
    void aProducerCanBeRemovedOnceItIsClosedAndDrained() {
        send(POD, 5);
        assertThatIllegalStateException()
                .isThrownBy(() -> stream.removeProducer(POD))
                .withMessageContaining("drain");
        StreamWriter writer = stream.writer();
        writer.drain();
        StreamProducer open = stream.producer(POD);
        assertRefused(Reason.ROLE_HELD, () -> stream.removeProducer(POD), "Close it");
        open.close();

        assertThat(stream.removeProducer(POD)).isTrue();

        assertThat(stream.removeProducer(POD)).isFalse();
        assertThat(bytesOnDisk("/p\\d+/.*")).isZero();
        writer.close();
        send(POD, 1);
        stream.writer().drain();
        assertThat(numbersIn(stream)).containsExactly(5L, 1L);
    }

    private List<Long> send(Name name, long... numbers) {
        try (StreamProducer producer = stream.producer(name)) {
            return LongStream.of(numbers)
                    .mapToObj(
                            number -> producer.begin(number).put(NUMBER, number).commit())
                    .toList();
        }
    }
}
