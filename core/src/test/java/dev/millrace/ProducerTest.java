package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.agrona.MutableDirectBuffer;
import org.junit.jupiter.api.Test;

class ProducerTest extends StoreFixture {
    @Test
    void anEntryIsAcceptedFirstAndSequencedLaterUnderTheIdOnItsReceipt() {
        MappedStream stream = openDriven().stream("orders");
        StreamProducer producer = stream.producer("gateway");

        assertThat(producer.begin(7).put(NUMBER, 7).commit()).isEqualTo(7);
        assertThat(producer.lastSequenced()).isZero();
        assertThat(producer.awaitSequenced(7, Duration.ZERO)).isEmpty();
        assertThat(stream.length()).isZero();

        assertThat(stream.writer().drain()).isEqualTo(1);
        Map<Long, StreamId> receipts = new HashMap<>();
        producer.pollReceipts((number, millis, sequence) -> receipts.put(number, new StreamId(millis, sequence)), 9);
        assertThat(receipts).isEqualTo(Map.of(7L, stream.lastId()));
        assertThat(producer.awaitSequenced(7, Duration.ZERO)).contains(stream.lastId());
    }

    @Test
    void aFullLanePushesBackAndUsesUpNoNumber() {
        MappedStream stream =
                openDriven().stream(Name.of("orders"), StreamSettings.defaults().withLaneCapacity(3));
        StreamProducer producer = stream.producer("gateway");
        send(producer, 1, 3);

        assertThat(producer.begin().put(NUMBER, 0).tryCommit()).isEqualTo(EntryBuilder.BACK_PRESSURED);
        assertRefused(Reason.BACK_PRESSURED, () -> send(producer, 4, 4), "producer 'gateway'", "drains");

        StreamWriter writer = stream.writer();
        writer.drain();
        assertThat(producer.begin().put(NUMBER, 4).commit()).isEqualTo(4);
        writer.drain();
        assertThat(numbersIn(stream)).isEqualTo(numbers(1, 4));
    }

    @Test
    void aBusyLaneDoesNotStarveANewOne() {
        MappedStream stream = openDriven().stream("orders");
        StreamWriter writer = stream.writer();
        send(stream.producer("busy"), 1, 5000);
        writer.drain(10);

        send(openDriven().stream("orders").producer("late"), 9000, 9000);
        writer.drain(100);

        assertThat(numbersIn(stream)).hasSize(110).contains(9000L);
    }

    @Test
    void aResendIsDroppedAfterTrimmingAndReopening() {
        try (StreamStore store = openDriven()) {
            MappedStream stream = store.stream(Name.of("orders"), SMALL_SEGMENTS);
            send(stream.producer("gateway"), 1, 10_000);
            assertThat(stream.writer().drain(Integer.MAX_VALUE)).isEqualTo(10_000);
            stream.trim(Trim.toLength(0));
            keepHouseUntil(store, "the first segments of stream and lane are gone", () -> bytesOnDisk("/0\\.seg") == 0);
        }
        MappedStream stream = openDriven().stream("orders");
        StreamProducer producer = stream.producer("gateway");

        assertThat(producer.lastAccepted()).isEqualTo(10_000);
        assertThat(producer.begin(1).put(NUMBER, 1).commit()).isEqualTo(EntryBuilder.DUPLICATE);
        assertThat(producer.begin(10_000).put(NUMBER, 10_000).commit()).isEqualTo(EntryBuilder.DUPLICATE);

        send(producer, 10_001, 10_001);
        stream.writer().drain();
        assertThat(numbersIn(stream)).containsExactly(10_001L);
    }

    @Test
    void aProducerStoppedInMidEntryDelaysNobody() {
        StreamStore store = open();
        MappedStream stream = store.stream(Name.of("orders"), SMALL_SEGMENTS);
        ChildJvm stopped = start(HalfwayProducer.class);
        stopped.await("in mid-entry");
        stopped.pause();
        Sequencer sequencer = store.sequencer();

        send(stream.producer("other"), 1, 10_000);
        Await.until("the other lane is drained", () -> sequencer.doWork() == 0 && stream.length() == 10_000);

        stopped.resume();
        stopped.go();
        Await.until("the resumed entry is drained", () -> sequencer.doWork() > 0);
        assertThat(numbersIn(stream)).isEqualTo(numbers(1, 10_001));
    }

    @Test
    void anEntryTornByAKillIsNeverSequenced() {
        MappedStream stream = open().stream("orders");
        ChildJvm killed = start(HalfwayProducer.class);
        killed.await("in mid-entry");
        killed.kill();

        assertThat(stream.producer("halfway").begin().put(NUMBER, 1).commit()).isEqualTo(1);

        assertThat(stream.writer().drain()).isEqualTo(1);
        assertThat(numbersIn(stream)).containsExactly(1L);
    }

    private static void send(StreamProducer producer, long first, long last) {
        for (long number = first; number <= last; number++) {
            assertThat(producer.begin(number).put(NUMBER, number).commit()).isEqualTo(number);
        }
    }

    static final class HalfwayProducer {
        public static void main(String[] arguments) {
            EntryBuilder entry = ChildStore.open(arguments[0]).stream("orders")
                    .producer("halfway")
                    .begin();
            MutableDirectBuffer value = entry.claim(NUMBER, 5);
            value.putStringWithoutLengthAscii(0, "100");
            Child.awaitGo("in mid-entry");
            value.putStringWithoutLengthAscii(3, "01");
            entry.commit();
            Child.awaitGo("committed");
        }
    }
}
