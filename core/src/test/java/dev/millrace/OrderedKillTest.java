package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.Crew;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.Ledger;
import dev.millrace.testing.StoreFixture;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Workers are killed and stopped at random, and audit each key's order in a ledger outside the store. */
class OrderedKillTest extends StoreFixture {
    private static final Field KEY = Field.of("key");
    private static final Field STEP = Field.of("step");
    private static final int KEYS = 10_000;
    private static final int OUT_OF_ORDER = KEYS;
    private static final int FAILURES = KEYS + 1;
    private static final int REPEATS = KEYS + 2;

    @Test
    void noKeyIsOutOfOrderAndNothingIsLost() {
        int kills = LONG_RUN ? 200 : 4;
        int perKill = 5000;
        MappedStream stream = open().stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        group.configure(settings -> settings.withOrderBy(KEY)
                .withTakeoverOnDeath(true)
                .withBackoff(Duration.ofMillis(1), Duration.ofMillis(8)));
        Ledger ledger = new Ledger(directory);
        AtomicInteger started = new AtomicInteger();
        Crew workers = new Crew(4, index -> start(Worker.class, "worker-" + started.incrementAndGet()));
        Random random = new Random(15);
        long[] steps = new long[KEYS];

        for (int kill = 1; kill <= kills; kill++) {
            workers.awaitRunning();
            feed(stream, random, steps, perKill);
            if (kill % 4 == 0) {
                workers.pauseOne(random, () -> LockSupport.parkNanos(20_000_000));
            }
            workers.killOne(random);
        }
        Await.until("every entry is acknowledged", () -> {
            workers.requireAlive();
            GroupInfo info = group.info();
            return info.lag() + info.pending() == 0
                    && IntStream.range(0, KEYS).allMatch(key -> ledger.get(key) >= steps[key]);
        });
        workers.killAll();

        assertThat(ledger.get(OUT_OF_ORDER)).isZero();
        assertThat(ledger.get(FAILURES)).isPositive();
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
        System.out.printf(
                "%d kills, %d pauses, %d entries, %d failed deliveries, %d redeliveries, %d handled twice%n",
                kills,
                kills / 4,
                stream.lastOrdinal(),
                ledger.get(FAILURES),
                group.info().redeliveries(),
                ledger.get(REPEATS));
    }

    /** Often the same key comes again at once, as an amendment follows its order. */
    private static void feed(MappedStream stream, Random random, long[] steps, int count) {
        try (StreamWriter writer = stream.writer()) {
            for (int i = 0, key = 0; i < count; i++) {
                key = random.nextBoolean() ? key : random.nextInt(KEYS);
                writer.begin().put(KEY, key).put(STEP, ++steps[key]).commit();
            }
        }
    }

    static final class Worker {
        public static void main(String[] arguments) {
            Ledger ledger = new Ledger(Path.of(arguments[0]));
            GroupConsumer consumer =
                    ChildStore.open(arguments[0]).stream("orders").group("risk").consumer(arguments[1]);
            EntryHandler handler = entry -> {
                long key = entry.getLong(KEY);
                long step = entry.getLong(STEP);
                long last = ledger.get(key);
                if (step != last + 1) {
                    ledger.increment(step == last ? REPEATS : OUT_OF_ORDER);
                }
                // Slow enough that a kill finds the workers busy.
                LockSupport.parkNanos(1);
                if (ThreadLocalRandom.current().nextInt(100) == 0) {
                    ledger.increment(FAILURES);
                    consumer.release(entry);
                } else {
                    ledger.set(key, step);
                    consumer.ack(entry);
                }
            };
            Child.say("running");
            ChildStore.repeat(() -> consumer.poll(handler, 16));
        }
    }
}
