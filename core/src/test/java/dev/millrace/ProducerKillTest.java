package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.Crew;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.Ledger;
import dev.millrace.testing.StoreFixture;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Four producers and two sequencers, each a process, killed at random while the log is checked and trimmed. */
class ProducerKillTest extends StoreFixture {
    private static final int PRODUCERS = 4;
    private static final Field SOURCE = Field.of("source");
    private static final Field PADDING = Field.of("padding");

    private final long[] lastSeen = new long[PRODUCERS];
    private StreamId lastId = StreamId.MIN;

    @Test
    void everyAcceptedEntryIsInTheLogOnceAndInItsProducersOrder() {
        MappedStream stream = open().stream(
                Name.of("orders"),
                StreamSettings.defaults().withMaxSegmentBytes(256 << 10).withLaneCapacity(4096));
        StreamReader reader = stream.readerAfter(StreamId.MIN);
        Ledger accepted = new Ledger(directory);
        Crew producers = new Crew(PRODUCERS, source -> start(Producer.class, source));
        Crew sequencers = new Crew(2, index -> start(StandingSequencer.class));
        Random random = new Random(4);
        int kills = LONG_RUN ? 200 : 6;
        producers.awaitRunning();

        for (int kill = 0; kill < kills; kill++) {
            (kill % 2 == 0 ? sequencers : producers).killOne(random);
            reader.poll(this::check, Integer.MAX_VALUE);
            stream.trim(Trim.before(lastId));
        }
        producers.awaitRunning();
        producers.killAll();
        Await.until("the lanes are drained", () -> {
            sequencers.requireAlive();
            return stream.producers().stream().allMatch(producer -> producer.backlog() == 0);
        });
        reader.poll(this::check, Integer.MAX_VALUE);

        for (int source = 0; source < PRODUCERS; source++) {
            // A producer can die between a commit and its note of it.
            assertThat(lastSeen[source]).isPositive().isBetween(accepted.get(source), accepted.get(source) + 1);
            assertThat(stream.producers().get(source).lastAccepted()).isEqualTo(lastSeen[source]);
        }
        System.out.printf("%d kills, %d entries%n", kills, stream.lastOrdinal());
    }

    private void check(EntryView entry) {
        int source = (int) entry.getLong(SOURCE);
        long number = ++lastSeen[source];
        if (entry.getLong(NUMBER) != number
                || entry.value(PADDING).capacity() != paddingOf(number)
                || entry.id().compareTo(lastId) <= 0) {
            throw new AssertionError(
                    "Expected number %d after %s, but got %s".formatted(number, lastId, entry.toEntry()));
        }
        lastId = entry.id();
    }

    private static int paddingOf(long number) {
        return number % 1000 == 0 ? 5000 : (int) (number % 20);
    }

    /** Starts by resending its last few entries, as a caller that cannot know what got through would. */
    static final class Producer {
        public static void main(String[] arguments) {
            Ledger accepted = new Ledger(Path.of(arguments[0]));
            int source = Integer.parseInt(arguments[1]);
            StreamProducer producer =
                    ChildStore.open(arguments[0]).stream("orders").producer("gateway-" + source);
            long before = producer.lastAccepted();
            if (before < accepted.get(source)) {
                throw new AssertionError("The lane has forgotten entry " + accepted.get(source));
            }
            boolean announced = false;
            for (long number = Math.max(1, before - 3); ; ) {
                EntryBuilder entry = producer.begin(number).put(SOURCE, source).put(NUMBER, number);
                entry.claim(PADDING, paddingOf(number)).setMemory(0, paddingOf(number), (byte) 'x');
                long result = entry.tryCommit();
                if (result == (number <= before ? EntryBuilder.DUPLICATE : number)) {
                    accepted.set(source, Math.max(before, number++));
                } else if (result != EntryBuilder.BACK_PRESSURED) {
                    throw new AssertionError("Entry %d committed as %d".formatted(number, result));
                }
                if (!announced && number > before && number > 1) {
                    announced = true;
                    Child.say("running");
                }
                if (result == EntryBuilder.BACK_PRESSURED || number % 256 == 0) {
                    LockSupport.parkNanos(1_000_000);
                }
            }
        }
    }
}
