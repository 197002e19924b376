package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.support.Sandbox;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.agrona.concurrent.CachedEpochClock;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files and mappings of scheduled entries follow what waits. */
class ScheduleSpaceTest extends StoreFixture {
    private static final String PAGES = "[.]timers";
    private static final int PAGE_BYTES = 4096;
    private static final long FAR_OFF = START_MILLIS + Duration.ofDays(1).toMillis();

    private StreamStore store;

    @BeforeEach
    void openStore() {
        store = openDriven();
    }

    @Test
    void aFewSurvivorsPinNothingElse() {
        int total = LONG_RUN ? 3_000_000 : 300_000;
        MappedStream stream = store.stream("orders");
        try (StreamScheduler scheduler = stream.scheduler()) {
            for (int number = 0; number < total; number++) {
                long ticket = scheduler.begin(FAR_OFF).put(NUMBER, number).commit();
                if (number % (total / 300) != 0) {
                    assertThat(stream.cancel(ticket)).isTrue();
                }
                if (number % 1000 == 0) {
                    clock.advance(1);
                    keepHouse(store);
                }
            }
        }

        assertShrinksTo(10 * PAGE_BYTES, 3);

        clock.update(FAR_OFF);
        keepHouseUntil(store, "all are appended", () -> stream.scheduledCount() == 0);
        assertThat(numbersIn(stream))
                .isEqualTo(LongStream.range(0, 300)
                        .map(i -> i * (total / 300))
                        .boxed()
                        .toList());
    }

    @Test
    void schedulersThatHaveGoneLeaveNothing() {
        MappedStream stream = store.stream("orders");
        List<StreamScheduler> schedulers =
                Stream.generate(stream::scheduler).limit(32).toList();
        for (int round = 0; round < (LONG_RUN ? 100_000 : 3000); round++) {
            for (StreamScheduler scheduler : schedulers) {
                assertThat(stream.cancel(
                                scheduler.begin(FAR_OFF).put(NUMBER, round).commit()))
                        .isTrue();
            }
            keepHouse(store);
        }
        schedulers.forEach(StreamScheduler::close);

        assertShrinksTo(2 * PAGE_BYTES, 2);
    }

    @Test
    void aStreamWithOneTimerHasOneSmallFile() {
        int streams = LONG_RUN ? 10_000 : 100;
        for (int number = 0; number < streams; number++) {
            store.stream("orders" + number).schedule(Fields.of("type", "EXPIRE"), Instant.ofEpochMilli(FAR_OFF));
        }

        assertThat(bytesOnDisk(PAGES)).isEqualTo((long) streams * PAGE_BYTES);
        assertShrinksTo((long) streams * PAGE_BYTES, streams);
    }

    @Test
    void aLargeEntryGivesItsSpaceBackToo() {
        MappedStream stream =
                store.stream(Name.of("orders"), StreamSettings.defaults().withMaxEntryBytes(20 << 20));
        Fields large = Fields.of("text", "x".repeat(19 << 20));
        stream.schedule(large, Instant.ofEpochMilli(START_MILLIS + 1));
        long small = stream.schedule(Fields.of("type", "EXPIRE"), Instant.ofEpochMilli(FAR_OFF));

        assertShrinksTo(2 * PAGE_BYTES, 2);

        assertThat(stream.range(StreamId.MIN, StreamId.MAX, 9))
                .extracting(Entry::fields)
                .containsExactly(large);
        assertThat(stream.cancel(small)).isTrue();
    }

    @Test
    void aFullDiskRefusesNewEntriesAndLosesNone(@TempDir Path root) throws Exception {
        assertThat(Sandbox.onTmpfs(root, 16, List.of(), Filling.class)).contains("all is well");
    }

    static final class Filling {
        public static void main(String[] arguments) {
            CachedEpochClock clock = new CachedEpochClock();
            clock.update(START_MILLIS);
            StoreOptions options = StoreOptions.defaults().withClock(clock).withCallerHousekeeping(true);
            try (StreamStore store = StreamStore.open(Path.of(arguments[0], "store"), options)) {
                MappedStream stream = store.stream("orders");
                List<Long> tickets = fillUp(stream);
                assertThat(tickets).hasSizeGreaterThan(10_000);
                assertThatThrownBy(() -> stream.schedule(Fields.of("text", "x".repeat(2000)), Instant.EPOCH))
                        .isInstanceOf(StoreFullException.class);

                clock.advance(1);
                try (StreamWriter writer = stream.writer()) {
                    int appended = writer.drain(Integer.MAX_VALUE);
                    // They may use the margin, but nothing here frees more.
                    assertThat(appended).isBetween(1000, 2000);
                    assertThat(stream.scheduledCount()).isEqualTo(tickets.size() - appended);
                    assertThat(tickets.subList(3000, tickets.size())).allMatch(stream::cancel);
                }

                keepHouseUntil(store, "the rest are appended", () -> stream.scheduledCount() == 0);
                assertThat(numbersIn(stream)).isEqualTo(numbers(1, 3000));
                assertThat(fillUp(stream)).hasSizeGreaterThan(5000);
            }
            System.out.println("all is well");
        }

        private static List<Long> fillUp(MappedStream stream) {
            List<Long> tickets = new ArrayList<>();
            try (StreamScheduler scheduler = stream.scheduler()) {
                while (true) {
                    long ticket = scheduler
                            .begin(START_MILLIS + 1)
                            .put(NUMBER, tickets.size() + 1)
                            .put(Field.of("padding"), new byte[1000])
                            .tryCommit();
                    if (ticket == EntryBuilder.FULL) {
                        return tickets;
                    }
                    tickets.add(ticket);
                }
            }
        }
    }

    private void assertShrinksTo(long bytes, long mappings) {
        clock.advance(11_000);
        keepHouseUntil(store, "the queue has shrunk", () -> bytesOnDisk(PAGES) <= bytes);
        assertThat(mappingsOf(PAGES)).isLessThanOrEqualTo(mappings);
        System.out.printf(
                "pages: %d bytes, %d mappings; store: %d bytes, %d mappings%n",
                bytesOnDisk(PAGES), mappingsOf(PAGES), bytesOnDisk(""), mappingsOf(""));
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    private long mappingsOf(String pattern) {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
            return mappings.filter(Pattern.compile(Pattern.quote(directory.toString()) + ".*" + pattern)
                            .asPredicate())
                    .count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
