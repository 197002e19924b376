package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.Ledger;
import dev.millrace.testing.StoreFixture;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CompetingConsumersTest extends StoreFixture {
    private static final int ENTRIES = 1_000_000;
    private static final int WORKERS = 4;

    @Test
    void fourProcessesGetEachOfAMillionEntriesExactlyOnce() {
        MappedStream stream = open().stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        Ledger ledger = new Ledger(directory);
        List<ChildJvm> workers = IntStream.rangeClosed(1, WORKERS)
                .mapToObj(number -> start(Worker.class, number))
                .toList();
        workers.forEach(worker -> worker.await("attached"));

        fill(stream, ENTRIES);
        Await.until("everything is acknowledged", () -> {
            workers.forEach(ChildJvm::requireAlive);
            GroupInfo info = group.info();
            return info.lag() == 0 && info.pending() == 0;
        });

        assertThat(LongStream.rangeClosed(1, ENTRIES)
                        .filter(number -> ledger.get(number) != 1)
                        .limit(10))
                .as("entries that were not handled exactly once")
                .isEmpty();
        assertThat(IntStream.rangeClosed(1, WORKERS).filter(worker -> ledger.get(ENTRIES + worker) > 0))
                .as("workers that competed")
                .hasSizeGreaterThan(1);
        assertThat(group.info().redeliveries()).isZero();
    }

    static final class Worker {
        public static void main(String[] arguments) {
            Ledger ledger = new Ledger(Path.of(arguments[0]));
            int worker = Integer.parseInt(arguments[1]);
            GroupConsumer consumer =
                    ChildStore.open(arguments[0]).stream("orders").group("risk").consumer("worker-" + worker);
            EntryHandler handler = entry -> {
                ledger.increment(entry.getLong(NUMBER));
                ledger.increment(ENTRIES + worker);
                if (!consumer.ack(entry)) {
                    throw new AssertionError("Lost entry " + entry.ordinal());
                }
            };
            Child.say("attached");
            ChildStore.repeat(() -> consumer.poll(handler, 64));
        }
    }
}
