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
