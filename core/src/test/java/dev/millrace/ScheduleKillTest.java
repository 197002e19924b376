package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.Crew;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.Ledger;
import dev.millrace.testing.StoreFixture;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Processes that schedule, cancel and append what is due are killed at random. A ledger outside the store has what they were told. */
class ScheduleKillTest extends StoreFixture {
    private static final Field DUE = Field.of("due");
    private static final Field PADDING = Field.of("padding");
    private static final int LAST_NUMBER = 0;
    private static final int SCHEDULED = 1;
    private static final int CANCELLING = 2;
    private static final int CANCELLED = 3;
    private static final int CREW = 3;

    @Test
    void eachIsAppendedOnceUnlessCancelledAndNoneEarly() {
        int kills = LONG_RUN ? 100 : 4;
        Ledger ledger = new Ledger(directory);
        Crew crew = new Crew(CREW, index -> start(Scheduling.class, index));
        Random random = new Random(15);
        for (int kill = 0; kill < kills; kill++) {
            crew.awaitRunning();
            LockSupport.parkNanos(random.nextInt(100_000_000));
            crew.killOne(random);
        }
        crew.requireAlive();
        crew.killAll();
        MappedStream stream = open().stream("orders");
        Await.until("all are appended", () -> stream.scheduledCount() == 0);

        Set<Long> appended = new HashSet<>();
        stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, entry -> {
            assertThat(appended.add(entry.getLong(NUMBER))).as("appended once").isTrue();
            assertThat(entry.idMillis()).isGreaterThanOrEqualTo(entry.getLong(DUE));
        });
        long[] numbers = LongStream.range(
                        CREW, LongStream.range(0, CREW).map(ledger::get).max().orElseThrow() * CREW + CREW)
                .toArray();
        assertThat(LongStream.of(numbers).filter(number -> ledger.get(number) == SCHEDULED))
                .isNotEmpty()
                .allMatch(appended::contains);
        assertThat(LongStream.of(numbers).filter(number -> ledger.get(number) == CANCELLED))
                .isNotEmpty()
                .noneMatch(appended::contains);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
        System.out.printf("%d kills, %d appended%n", kills, appended.size());
    }

    static final class Scheduling {
        public static void main(String[] arguments) {
            Ledger ledger = new Ledger(Path.of(arguments[0]));
            int place = Integer.parseInt(arguments[1]);
            MappedStream stream = ChildStore.open(arguments[0]).stream("orders");
            StreamScheduler scheduler = stream.scheduler();
            Sequencer sequencer = stream.sequencer();
            byte[] padding = new byte[2000];
            Child.say("running");
            ChildStore.repeat(() -> {
                ledger.increment(LAST_NUMBER + place);
                long number = ledger.get(LAST_NUMBER + place) * CREW + place;
                long due =
                        System.currentTimeMillis() + ThreadLocalRandom.current().nextInt(number % 7 == 0 ? 1500 : 3);
                long ticket = scheduler
                        .begin(due)
                        .put(NUMBER, number)
                        .put(DUE, due)
                        .put(PADDING, padding)
                        .commit();
                ledger.set(number, SCHEDULED);
                LockSupport.parkNanos(200_000);
                if (number % 2 == 0) {
                    ledger.set(number, CANCELLING);
                    ledger.set(number, stream.cancel(ticket) ? CANCELLED : SCHEDULED);
                }
                if (number % 101 == 0) {
                    // So that a kill can land in the packing of pages.
                    stream.sync();
                }
                return 1 + sequencer.doWork();
            });
        }
    }
}
