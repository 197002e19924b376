package dev.millrace;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ScheduleTest extends StoreFixture {
    private static final String PAGES = "[.]timers";
    private static final String PADDING = "x".repeat(1000);

    private StreamStore store;
    private MappedStream stream;

    @BeforeEach
    void openStream() {
        store = openDriven();
        stream = store.stream(Name.of("orders"), SMALL_SEGMENTS);
    }

    private long schedule(long number, long inMillis) {
        return stream.schedule(fieldsOf(number), Instant.ofEpochMilli(START_MILLIS + inMillis));
    }

    private static Fields fieldsOf(long number) {
        return Fields.of(new String(NUMBER.toBytes(), UTF_8), Long.toString(number), "text", PADDING);
    }

    private List<Long> numbersAt(long millis) {
        clock.update(START_MILLIS + millis);
        keepHouse(store);
        return numbersIn(stream);
    }

    @Test
    void entriesAreAppendedWhenDueAndNeverEarly() {
        schedule(3, 30);
        schedule(1, 10);
        stream.schedule(fieldsOf(2), Instant.ofEpochMilli(START_MILLIS + 10).plusNanos(1));

        assertThat(numbersAt(9)).isEmpty();
        assertThat(numbersAt(10)).containsExactly(1L);
        assertThat(numbersAt(29)).containsExactly(1L, 2L);
        assertThat(stream.scheduled(9)).extracting(ScheduledEntry::fields).containsExactly(fieldsOf(3));
        assertThat(numbersAt(30)).containsExactly(1L, 2L, 3L);
        assertThat(stream.scheduledCount()).isZero();
    }

    @Test
    void aCancelSaysWhetherItWasInTime() {
        long early = schedule(1, 10);
        long late = schedule(2, 10);

        assertThat(stream.cancel(early)).isTrue();
        assertThat(stream.cancel(early)).isFalse();
        assertThat(numbersAt(10)).containsExactly(2L);
        assertThat(LongStream.of(late, 0, -1, late + 1, late + 2, Long.MAX_VALUE)
                        .noneMatch(stream::cancel))
                .isTrue();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void manySchedulersAreMergedByDueTimeThroughCancelsAndTidying(long seed) {
        Random random = new Random(seed);
        List<StreamScheduler> schedulers =
                Stream.generate(() -> closeLater(stream.scheduler())).limit(3).toList();
        NavigableMap<Long, Long> dueByTicket = new TreeMap<>();
        List<Long> expected = new ArrayList<>();
        try (StreamWriter writer = stream.writer()) {
            for (long now = 0; now <= 400; now += 20) {
                for (int i = 0; i < 150 && now < 300; i++) {
                    long due = now + 1 + random.nextInt(100);
                    dueByTicket.put(
                            schedulers
                                    .get(random.nextInt(3))
                                    .begin(START_MILLIS + due)
                                    .putAll(fieldsOf(due))
                                    .commit(),
                            due);
                }
                dueByTicket.keySet().removeIf(ticket -> random.nextInt(4) == 0 && stream.cancel(ticket));
                assertThat(stream.scheduled(40))
                        .extracting(entry -> entry.due().toEpochMilli() - START_MILLIS)
                        .isEqualTo(
                                dueByTicket.values().stream().sorted().limit(40).toList());
                long next = now + 20;
                dueByTicket.values().stream()
                        .filter(due -> due <= next)
                        .sorted()
                        .forEach(expected::add);
                dueByTicket.values().removeIf(due -> due <= next);
                clock.update(START_MILLIS + next);
                while (writer.drain(7) > 0) {
                    keepHouse(store);
                }
                assertThat(stream.scheduledCount()).isEqualTo(dueByTicket.size());
            }
        }
        assertThat(numbersIn(stream)).isEqualTo(expected);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void theHousekeeperOfAnotherOpeningAppendsThem() {
        long ticket = schedule(1, 10);
        schedule(2, 10);
        store.close();

        store = open();
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
        Await.until("a stream that nobody asked for is looked after", () -> {
            try (StreamStore reading = StreamStore.openReadOnly(directory)) {
                return reading.findStream("orders").orElseThrow().length() == 2;
            }
        });
        assertThat(store.stream("orders").cancel(ticket)).isFalse();
    }

    @Test
    void theyWaitAtTheBacklogLimitAndCanStillBeCancelled() {
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        stream.configure(settings -> settings.withMaxBacklog(1));
        schedule(1, 10);
        long second = schedule(2, 11);
        schedule(3, 12);

        assertThat(numbersAt(20)).containsExactly(1L);
        assertThat(stream.cancel(second)).isTrue();
        group.read(Name.of("worker"), ReadOptions.defaults().withNoAck(true));
        assertThat(numbersAt(21)).containsExactly(1L, 3L);
    }

    @Test
    void theyFollowTheStreamThroughRenamingSetIdAndTrimming() {
        schedule(1, 10);
        schedule(2, 20);
        numbersAt(10);
        store.renameStream(Name.of("orders"), Name.of("renamed"));
        stream.trim(Trim.before(StreamId.MAX));
        stream.setLastId(new StreamId(START_MILLIS + 500, 0), null, null);

        assertThat(numbersAt(20)).containsExactly(2L);
        assertThat(stream.lastId()).isEqualTo(new StreamId(START_MILLIS + 500, 1));
    }

    @Test
    void theyGoWithTheirStream() {
        long ticket = schedule(1, 10);
        StreamScheduler scheduler = closeLater(stream.scheduler());
        store.deleteStream(Name.of("orders"));

        assertRefused(Reason.DELETED, () -> scheduler.begin(0), "orders");
        stream = store.stream("orders");
        assertThat(stream.cancel(ticket)).isFalse();
        assertThat(numbersAt(10)).isEmpty();
    }

    @Test
    void spaceComesBackPastEntriesThatAreDueMuchLater() {
        long cancelled = schedule(0, 1_000_000);
        schedule(1, 1_000_000);
        LongStream.range(0, 5000).map(i -> schedule(-1, 10)).boxed().toList().forEach(stream::cancel);
        assertThat(bytesOnDisk(PAGES)).isGreaterThan(5_000_000);
        clock.update(START_MILLIS + 11_000);
        keepHouseUntil(store, "the queue has shrunk", () -> bytesOnDisk(PAGES) <= 8192);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
        schedule(2, 2_000_000);
        assertThat(stream.cancel(cancelled)).isTrue();
        assertThat(numbersAt(1_000_000)).containsExactly(1L);
    }

    @Test
    void salvageKeepsTicketsAndAppendsNothingTwice(@TempDir Path elsewhere) {
        long year = Duration.ofDays(365).toMillis() + System.currentTimeMillis() - START_MILLIS;
        schedule(1, 10);
        long ticket = schedule(2, year);
        stream.cancel(schedule(3, year));
        closeLater(stream.scheduler())
                .begin(START_MILLIS + year - 1)
                .putAll(fieldsOf(4))
                .commit();
        numbersAt(10);

        assertThat(StreamStore.salvage(directory, elsewhere.resolve("copy")).problems())
                .isEmpty();

        MappedStream copy = closeLater(StreamStore.open(elsewhere.resolve("copy"))).stream("orders");
        assertThat(copy.scheduled(9)).hasSize(2).isEqualTo(stream.scheduled(9));
        assertThat(copy.cancel(ticket)).isTrue();
        assertThat(numbersIn(copy)).containsExactly(1L);
    }

    @Test
    void verifyFindsDamageToAnEntryThatWaits() throws IOException {
        schedule(1, 10);
        store.close();
        Path segment = directory.resolve("s1/0-0-0.timers");
        String bytes = Files.readString(segment, ISO_8859_1);
        Files.writeString(segment, bytes.replaceFirst("xxxx", "xyxx"), ISO_8859_1);

        assertThat(StreamStore.verify(directory).problems())
                .extracting(Verification.Problem::file)
                .contains(segment);
    }

    @Test
    void noDamageToAPageGoesUnnoticedOrChangesWhatWaits() throws IOException {
        stream.schedule(Fields.of("type", "EXPIRE"), Instant.ofEpochMilli(START_MILLIS + 10));
        stream.cancel(stream.schedule(Fields.of("type", "NEVER"), Instant.ofEpochMilli(START_MILLIS + 10)));
        List<ScheduledEntry> waiting = stream.scheduled(9);
        store.close();
        Path page = directory.resolve("s1/0-0-0.timers");
        byte[] sound = Files.readAllBytes(page);

        for (int offset = 0; offset < 700; offset += LONG_RUN ? 1 : 7) {
            byte[] damaged = sound.clone();
            damaged[offset] ^= (byte) (1 << offset % 8);
            Files.write(page, damaged);
            if (StreamStore.verify(directory).problems().isEmpty()) {
                try (StreamStore reading = StreamStore.openReadOnly(directory)) {
                    assertThat(reading.findStream("orders").orElseThrow().scheduled(9))
                            .as("offset %d", offset)
                            .isEqualTo(waiting);
                }
            }
        }

        Files.delete(page);
        assertThat(StreamStore.verify(directory).problems())
                .extracting(Verification.Problem::file)
                .contains(page);
    }

    @Test
    void entriesThatAreDueTogetherGoInOrderOfTicket() {
        LongStream.rangeClosed(1, 300).forEach(number -> schedule(number, 10));

        assertThat(stream.scheduled(100))
                .extracting(ScheduledEntry::fields)
                .isEqualTo(LongStream.rangeClosed(1, 100)
                        .mapToObj(ScheduleTest::fieldsOf)
                        .toList());
        clock.update(START_MILLIS + 10);
        keepHouseUntil(store, "all are appended", () -> stream.scheduledCount() == 0);
        assertThat(numbersIn(stream)).isEqualTo(numbers(1, 300));
    }

    @Test
    void aTicketIsNotGivenAgainOnceItsPageHasGone() {
        long last = 0;
        for (int i = 0; i < 100; i++) {
            last = schedule(i, 10);
            stream.cancel(last);
        }
        clock.update(START_MILLIS + 11_000);
        keepHouseUntil(store, "the queue has shrunk", () -> bytesOnDisk(PAGES) <= 5 * 4096);
        store.close();
        clock.update(START_MILLIS);
        stream = openDriven().stream("orders");

        assertThat(schedule(1, 10)).isEqualTo(last + 1);
    }

    @Test
    void aSchedulerTakesEveryKindOfValueAndDiscardsAnEntryAtWhichItThrows() {
        Field text = Field.of("text");
        StreamScheduler scheduler = closeLater(stream.scheduler());
        EntryBuilder entry = scheduler.begin(0).put(NUMBER, 1);
        assertThatThrownBy(() -> entry.put(text, new UnsafeBuffer(new byte[1]), 0, 2))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(entry::commit).hasMessageContaining("No entry is open");
        assertThatThrownBy(() -> scheduler.begin(0).commit()).hasMessageContaining("at least one field");

        scheduler
                .begin(0)
                .put(NUMBER, -7)
                .put(text, 'B')
                .put(text, "é" + PADDING)
                .putDecimal(text, 601225, 2)
                .put(text, new UnsafeBuffer("abc".getBytes(UTF_8)), 1, 2)
                .claim(text, 70_000)
                .putBytes(0, "claimed".getBytes(UTF_8));
        entry.shrinkClaim(5).commit();
        numbersAt(0);
        stream.range(
                StreamId.MIN,
                StreamId.MAX,
                1,
                view -> scheduler.begin(0).putAll(view).commit());
        numbersAt(1);

        Fields expected = Fields.of(
                "n", "-7", "text", "B", "text", "é" + PADDING, "text", "6012.25", "text", "bc", "text", "claim");
        assertThat(stream.range(StreamId.MIN, StreamId.MAX, 9))
                .extracting(Entry::fields)
                .containsExactly(expected, expected);
    }

    @Test
    void aLimitThatIsLoweredLaterHoldsNothingUp() {
        schedule(1, 10);
        stream.configure(settings -> settings.withMaxEntryBytes(100));

        assertThat(numbersAt(10)).containsExactly(1L);
    }

    @Test
    void aSequencerOfEveryStreamFindsOneThatHasOnlyTimers() throws Exception {
        Sequencer sequencer = closeLater(store.sequencer());
        sequencer.doWork();
        schedule(1, 0);

        Await.until("it is appended", () -> sequencer.doWork() == 1);
    }

    @Test
    void limitsAreStatedAndLoseNothing() {
        assertThatThrownBy(() -> stream.schedule(fieldsOf(1), Instant.MAX)).hasMessageContaining("year 4000");
        stream.configure(settings -> settings.withMaxEntryBytes(2000));
        assertRefused(
                Reason.TOO_LARGE,
                () -> stream.schedule(Fields.of("text", PADDING.repeat(3)), Instant.EPOCH),
                "maxEntryBytes");
        stream.schedule(fieldsOf(1), Instant.MIN);

        assertThat(numbersAt(0)).containsExactly(1L);
    }

    @Test
    void oneThatIsMoreOverdueGoesFirstAfterARefusal() {
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        stream.configure(settings -> settings.withMaxBacklog(1));
        schedule(1, 10);
        schedule(3, 100);
        try (StreamWriter writer = stream.writer()) {
            clock.update(START_MILLIS + 200);
            writer.drain();
            schedule(2, 50);
            group.read(Name.of("worker"), ReadOptions.defaults().withNoAck(true));
            writer.drain();
        }
        assertThat(numbersIn(stream)).containsExactly(1L, 2L);
    }

    @Test
    void aStoreThatNeverSyncsKeepsItsScheduledEntriesThroughEachCopy(@TempDir Path copies) throws Exception {
        Path copy = copies.resolve("first");
        for (int round = 0; round < 4; round++) {
            try (StreamStore never =
                    StreamStore.open(copy, StoreOptions.defaults().withSyncMode(SyncMode.NEVER))) {
                assertThat(never.stream("copied").scheduledCount()).isEqualTo(round);
                never.stream("copied").schedule(Fields.of("n", "1"), StreamScheduler.LATEST);
            }
            Path next = copies.resolve("copy-" + round);
            assertThat(new ProcessBuilder("cp", "-a", copy.toString(), next.toString())
                            .start()
                            .waitFor())
                    .isZero();
            copy = next;
        }
    }
}
