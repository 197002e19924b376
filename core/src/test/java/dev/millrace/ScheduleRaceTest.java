package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Await;
import dev.millrace.testing.StoreFixture;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Several openings add, cancel, append, pack and copy at once. */
class ScheduleRaceTest extends StoreFixture {
    private static final Field PADDING = Field.of("padding");
    private static final int ADDERS = 3;
    private static final int EACH = LONG_RUN ? 300_000 : 15_000;
    private static final long FAR_OFF =
            System.currentTimeMillis() + Duration.ofDays(1).toMillis();

    private final Set<Long> appended = ConcurrentHashMap.newKeySet();
    private final Set<Long> waiting = ConcurrentHashMap.newKeySet();
    private final AtomicLong latestTicket = new AtomicLong();

    @Test
    void eachEntryHasOneFateAndTicketsRiseAsTheyAreConfirmed(@TempDir Path elsewhere) throws Exception {
        MappedStream stream = open().stream("orders");
        MappedStream readOnly = closeLater(StreamStore.openReadOnly(directory))
                .findStream("orders")
                .orElseThrow();
        ExecutorService threads = Executors.newFixedThreadPool(ADDERS);
        closeLater(threads::shutdownNow);
        List<Future<?>> adders = new ArrayList<>();
        for (int adder = 0; adder < ADDERS; adder++) {
            MappedStream own = open().stream("orders");
            int first = adder * EACH;
            adders.add(threads.submit(() -> addAndCancel(own, first)));
        }

        for (int round = 0; !adders.stream().allMatch(Future::isDone); round++) {
            Set<Long> before = Set.copyOf(waiting);
            stream.sync();
            assertThat(ticketsOf(readOnly).containsAll(before)).isTrue();
            if (Integer.bitCount(round) == 1) {
                assertThat(StreamStore.verify(directory).problems()).isEmpty();
                assertBackupHas(before, elsewhere.resolve("copy" + round));
            }
        }
        for (Future<?> adder : adders) {
            adder.get();
        }

        Await.until("what is due is appended", () -> stream.length() >= appended.size());
        assertThat(numbersIn(stream).stream().sorted())
                .isEqualTo(appended.stream().sorted().toList());
        assertThat(ticketsOf(stream)).isEqualTo(waiting);
        assertThat(ticketsOf(readOnly)).isEqualTo(waiting);
        keepSyncingUntilPacked(stream);
    }

    private void keepSyncingUntilPacked(MappedStream stream) {
        Await.until("pages are packed", () -> {
            stream.sync();
            return bytesOnDisk("-[1-9][0-9]*[.]timers") > 0;
        });
    }

    private void assertBackupHas(Set<Long> tickets, Path to) {
        StreamStore.backup(directory, to);
        try (StreamStore copy = StreamStore.open(to)) {
            MappedStream stream = copy.stream("orders");
            assertThat(ticketsOf(stream).containsAll(tickets)).isTrue();
            try (StreamWriter writer = stream.writer()) {
                writer.drain(Integer.MAX_VALUE);
            }
            List<Long> numbers = numbersIn(stream);
            assertThat(Set.copyOf(numbers)).hasSize(numbers.size());
        }
    }

    private static Set<Long> ticketsOf(MappedStream stream) {
        return stream.scheduled(Integer.MAX_VALUE).stream()
                .map(ScheduledEntry::ticket)
                .collect(Collectors.toSet());
    }

    private void addAndCancel(MappedStream stream, int first) {
        Random random = new Random(first);
        Deque<long[]> toCancel = new ArrayDeque<>();
        try (StreamScheduler scheduler = stream.scheduler()) {
            for (long number = first; number < first + EACH; number++) {
                int lot = random.nextInt(100);
                long confirmed = latestTicket.get();
                long ticket = scheduler
                        .begin(lot < 20 ? System.currentTimeMillis() + random.nextInt(50) : FAR_OFF)
                        .put(NUMBER, number)
                        .put(PADDING, new byte[random.nextInt(2000) == 0 ? 300_000 : random.nextInt(400)])
                        .commit();
                assertThat(ticket).isGreaterThan(confirmed);
                latestTicket.accumulateAndGet(ticket, Math::max);
                if (lot < 5) {
                    appended.add(number);
                } else if (lot == 99) {
                    waiting.add(ticket);
                } else {
                    toCancel.add(new long[] {ticket, number, lot});
                }
                while (toCancel.size() > (number == first + EACH - 1 ? 0 : 500)) {
                    long[] entry = toCancel.remove();
                    if (!stream.cancel(entry[0])) {
                        assertThat(entry[2])
                                .as("only what is due can be too late")
                                .isLessThan(20);
                        appended.add(entry[1]);
                    }
                }
            }
        }
    }
}
