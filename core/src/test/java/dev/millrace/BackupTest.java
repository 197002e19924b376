package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupTest extends StoreFixture {
    @Test
    void aCopyOfABusyStoreIsWholeAndHasAllThatCameBefore(@TempDir Path copies) {
        StreamStore store = open();
        MappedStream stream = store.stream(
                Name.of("orders"), SMALL_SEGMENTS.withRetainEntries(50_000).withKeepUnacknowledged(true));
        stream.createGroup("risk", StreamId.MIN);
        store.values().setIfAbsent(Name.of("mark"), Value.of(new byte[] {7}));
        ChildJvm busy = start(Busy.class);
        busy.await("running");

        for (int round = 1; round <= 4; round++) {
            long wanted = round * 20_000L;
            Await.until("it has appended", () -> stream.lastOrdinal() > wanted);
            long before = stream.lastOrdinal();
            Path copy = copies.resolve("copy-" + round);
            StreamStore.backup(directory, copy);

            assertThat(StreamStore.verify(copy).problems()).isEmpty();
            try (StreamStore restored = StreamStore.open(copy)) {
                MappedStream orders = restored.stream("orders");
                orders.configure(settings -> settings.withRetainEntries(0));
                List<Long> numbers = numbersIn(orders);
                assertThat(numbers).isEqualTo(numbers(numbers.get(0), orders.lastOrdinal()));
                assertThat(orders.lastOrdinal()).isGreaterThanOrEqualTo(before);
                assertThat(orders.group("risk").info().trimmedUnread()).isZero();
                assertThat(restored.values().keys()).containsExactly(Name.of("mark"));
            }
        }
        busy.kill();
        assertThatThrownBy(() -> StreamStore.backup(directory, copies)).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aCopyHasEveryOrderThatWasAcceptedOrMarked(@TempDir Path copies) {
        StreamStore store = open();
        MappedStream stream = store.stream(Name.of("orders"), SMALL_SEGMENTS);
        start(Marking.class).await("running");

        for (int round = 1; round <= 4; round++) {
            long wanted = round * 500L;
            Await.until("it has sent more", () -> stream.lastOrdinal() > wanted);
            long accepted = stream.producers().get(0).lastAccepted();
            Path copy = copies.resolve("copy-" + round);
            if (round % 2 == 0) {
                StreamStore.backup(directory, copy);
            } else {
                assertThat(StreamStore.salvage(directory, copy).problems()).isEmpty();
            }

            try (StreamStore restored = StreamStore.open(copy);
                    StreamWriter writer = restored.stream("orders").writer()) {
                Await.until("the lane is empty", () -> writer.drain() == 0);
                List<Long> orders = numbersIn(restored.stream("orders"));
                assertThat(orders).isEqualTo(numbers(1, orders.size())).hasSizeGreaterThanOrEqualTo((int) accepted);
                assertThat(restored.values().count()).isBetween(accepted - 1, (long) orders.size());
            }
        }
    }

    @Test
    void aCopyHasTheDeletionsOfItsNewestSegment(@TempDir Path copies) {
        MappedStream stream = open().stream("orders");
        fill(stream, 5);
        stream.delete(stream.range(StreamId.MIN, StreamId.MAX, 5).get(2).id());

        StreamStore.backup(directory, copies.resolve("copy"));

        try (StreamStore restored = StreamStore.open(copies.resolve("copy"))) {
            assertThat(numbersIn(restored.stream("orders"))).containsExactly(1L, 2L, 4L, 5L);
        }
    }

    /** Marks each order once its lane has it, and is slow to drain that. */
    static final class Marking {
        public static void main(String[] arguments) {
            StreamStore store = ChildStore.open(arguments[0]);
            StreamWriter writer = store.stream("orders").writer();
            StreamProducer producer = store.stream("orders").producer("desk");
            Child.say("running");
            for (long number = 1; ; number++) {
                producer.begin(number).put(NUMBER, number).commit();
                store.values().setIfAbsent(Name.of("seen-" + number), Value.of(new byte[100]));
                if (number % 50 == 0) {
                    writer.drain();
                }
                LockSupport.parkNanos(100_000);
            }
        }
    }

    static final class Busy {
        public static void main(String[] arguments) {
            MappedStream stream = ChildStore.open(arguments[0]).stream("orders");
            StreamWriter writer = stream.writer();
            GroupConsumer consumer = stream.group("risk").consumer("worker");
            Child.say("running");
            for (long number = 1; ; number++) {
                writer.begin().put(NUMBER, number).commit();
                if (number % 100 == 0) {
                    consumer.poll(consumer::ack, 100);
                    LockSupport.parkNanos(500_000);
                }
            }
        }
    }
}
