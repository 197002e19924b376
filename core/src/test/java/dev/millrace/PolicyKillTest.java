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
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Every policy at once, run only by a feed and by workers that are killed at random. The test itself just looks. */
class PolicyKillTest extends StoreFixture {
    private static final int MAX_BACKLOG = 300;
    private static final int MAX_IN_FLIGHT = 40;
    private static final int MAX_DELIVERIES = 3;
    private static final int RETAINED = 100;
    private static final int POISON_ONE_IN = 20;
    private static final int FLAKY_ONE_IN = 33;

    private final AtomicInteger workersStarted = new AtomicInteger();
    private MappedStream stream;
    private ConsumerGroup group;

    @Test
    void everyEntryIsHandledOrBecomesExactlyOneDeadLetter() {
        createStore();
        Ledger handled = new Ledger(directory);
        Crew feed = new Crew(1, index -> start(Feed.class));
        Crew workers = startWorkers();
        Random random = new Random(6);
        int kills = LONG_RUN ? 60 : 4;
        feed.awaitRunning();

        for (int kill = 1; kill <= kills; kill++) {
            (kill % 4 == 0 ? feed : workers).killOne(random);
        }
        feed.awaitRunning();
        Await.until("retention has had work", () -> stream.lastOrdinal() > 3 * MAX_BACKLOG);
        workers.killAll();
        assertTheFeedStopsAtTheLimit();
        feed.killAll();
        Crew last = startWorkers();
        Await.until("the backlog is done and trimmed", () -> {
            last.requireAlive();
            return backlog() == 0 && stream.length() == RETAINED && isEachAccountedFor(handled);
        });
        last.killAll();

        List<DeadLetter> letters = group.deadLetters(StreamId.MIN, Integer.MAX_VALUE);
        assertThat(letters).extracting(DeadLetter::entryId).doesNotHaveDuplicates();
        assertThat(letters).extracting(DeadLetter::deliveries).containsOnly((long) MAX_DELIVERIES);
        assertThat(group.info().trimmedUnread()).isZero();
        System.out.printf("%d kills, %d entries, %d dead letters%n", kills, stream.lastOrdinal(), letters.size());
    }

    private void createStore() {
        try (StreamStore store = open()) {
            store.stream(
                            Name.of("orders"),
                            SMALL_SEGMENTS
                                    .withMaxBacklog(MAX_BACKLOG)
                                    .withRetainEntries(RETAINED)
                                    .withKeepUnacknowledged(true))
                    .createGroup("risk", StreamId.MIN)
                    .configure(settings -> settings.withTakeoverOnDeath(true)
                            .withMaxInFlight(MAX_IN_FLIGHT)
                            .withBackoff(Duration.ofMillis(1), Duration.ofMillis(4))
                            .withMaxDeliveries(MAX_DELIVERIES)
                            .withDeadLetterStream(Name.of("dead")));
        }
        stream = closeLater(StreamStore.openReadOnly(directory)).stream("orders");
        group = stream.group("risk");
    }

    /** No name comes back, so only a takeover can rescue what a dead worker held. */
    private Crew startWorkers() {
        return new Crew(2, index -> start(Worker.class, "worker-" + workersStarted.incrementAndGet()));
    }

    private void assertTheFeedStopsAtTheLimit() {
        long refusals = stream.stats().backPressured();
        Await.until("the feed is pushed back", () -> stream.stats().backPressured() > refusals + 1);
        assertThat(backlog()).isEqualTo(MAX_BACKLOG);
    }

    private long backlog() {
        GroupInfo info = group.info();
        return info.lag() + info.pending();
    }

    private boolean isEachAccountedFor(Ledger handled) {
        Set<Long> dead = group.deadLetters(StreamId.MIN, Integer.MAX_VALUE).stream()
                .map(letter -> Long.valueOf(letter.fields().get("n").orElseThrow()))
                .collect(Collectors.toSet());
        return numbers(1, stream.lastOrdinal()).stream()
                .allMatch(number -> handled.get(number) > 0 || dead.contains(number));
    }

    static final class Feed {
        public static void main(String[] arguments) {
            MappedStream stream = ChildStore.open(arguments[0]).stream("orders");
            StreamWriter writer = stream.writer();
            Child.say("running");
            for (long number = stream.lastOrdinal() + 1; ; ) {
                boolean appended = writer.begin().put(NUMBER, number).tryCommit() > 0;
                number += appended ? 1 : 0;
                if (!appended || number % 4 == 0) {
                    LockSupport.parkNanos(1_000_000);
                }
            }
        }
    }

    static final class Worker {
        public static void main(String[] arguments) {
            Ledger handled = new Ledger(Path.of(arguments[0]));
            ConsumerGroup group = ChildStore.open(arguments[0]).stream("orders").group("risk");
            ConsumerLoop loop = new ConsumerLoop(group, Name.of(arguments[1]), entry -> {
                long number = entry.getLong(NUMBER);
                // Slow enough that a kill usually finds an entry in hand.
                LockSupport.parkNanos(200_000);
                if (number % POISON_ONE_IN == 0 || (number % FLAKY_ONE_IN == 0 && entry.deliveryCount() == 1)) {
                    throw new IllegalArgumentException("Cannot handle " + number);
                }
                handled.increment(number);
            });
            Child.say("running");
            loop.run();
        }
    }
}
