package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.assertRefused;
import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbersIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.References;
import dev.millrace.ScheduledEntry;
import dev.millrace.Sequencer;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.Value;
import dev.millrace.Values;
import dev.millrace.support.Await;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;

/** What a program may rely on, whether its store stands alone or belongs to a cluster. */
abstract class EngineContract {
    private static final Instant FAR = Instant.parse("2200-01-01T00:00:00Z");
    private static final long AHEAD = FAR.toEpochMilli();

    private StreamStore store;
    private MappedStream stream;
    private String name;

    /** It may be shared between the tests. */
    abstract StreamStore store();

    @BeforeEach
    final void createStream(TestInfo test) {
        store = store();
        name = test.getTestMethod().orElseThrow().getName();
        stream = store.stream(name);
    }

    private StreamId append(AppendOptions options) {
        return stream.append(numbered(stream.lastOrdinal() + 1), options);
    }

    private StreamId appendAs(long millis, long sequence) {
        return append(AppendOptions.defaults().withId(new StreamId(millis, sequence)));
    }

    private StreamId appendOnce(String producer, String key) {
        return append(AppendOptions.defaults().withIdempotencyKey(Name.of(producer), Name.of(key)));
    }

    @Test
    void idsRiseWhateverIsAskedFor() {
        assertRefused(Reason.ID_TOO_SMALL, () -> appendAs(0, 0));
        assertThat(append(AppendOptions.defaults().withIdMillis(0))).isEqualTo(new StreamId(0, 1));
        assertThat(append(AppendOptions.defaults().withIdMillis(5))).isEqualTo(new StreamId(5, 0));
        assertRefused(Reason.ID_TOO_SMALL, () -> appendAs(5, 0), "5-0", name);
        long before = System.currentTimeMillis();
        assertThat(append(AppendOptions.defaults()).millis()).isBetween(before, System.currentTimeMillis());

        appendAs(AHEAD, -1);
        assertRefused(Reason.ID_TOO_SMALL, () -> append(AppendOptions.defaults().withIdMillis(AHEAD)));
        assertThat(append(AppendOptions.defaults())).isEqualTo(new StreamId(AHEAD + 1, 0));
        stream.setLastId(new StreamId(AHEAD + 9, 9), 70L, null);
        assertThat(append(AppendOptions.defaults())).isEqualTo(new StreamId(AHEAD + 9, 10));
        assertThat(stream.info().entriesAdded()).isEqualTo(71);
        assertRefused(Reason.ID_TOO_SMALL, () -> stream.setLastId(new StreamId(7, 0), null, null));
        appendAs(-1, -1);
        assertRefused(Reason.IDS_EXHAUSTED, () -> append(AppendOptions.defaults()));
        assertThat(numbersIn(stream)).isEqualTo(Entries.numbers(1, 7));
    }

    @Test
    void eachProducersLatestKeysAreRememberedUntilTheSettingsChange() {
        stream.configure(settings -> settings.withIdempotenceKeys(2));
        StreamId first = appendOnce("p", "a");
        StreamId second = appendOnce("p", "b");
        StreamId others = appendOnce("q", "a");
        assertThat(List.of(appendOnce("p", "a"), appendOnce("p", "b"), appendOnce("q", "a")))
                .containsExactly(first, second, others);

        StreamId third = appendOnce("p", "c");
        stream.trim(Trim.toLength(0));
        assertThat(appendOnce("p", "c")).isEqualTo(third);
        assertThat(appendOnce("p", "a")).isGreaterThan(third);
        assertThat(stream.info().idempotentRepeats()).isEqualTo(4);

        stream.configure(settings -> settings.withIdempotenceKeys(3));
        assertThat(appendOnce("q", "a")).isGreaterThan(third);
    }

    @Test
    void aKeyIsForgottenOnceItsEntryIsOlderThanTheWindow() {
        stream.configure(settings -> settings.withIdempotenceWindow(Duration.ofSeconds(1)));
        StreamId first = appendOnce("p", "a");

        Await.until("the key is forgotten", () -> !appendOnce("p", "a").equals(first));

        assertThat(stream.lastId().millis()).isGreaterThanOrEqualTo(first.millis() + 1000);
        assertThat(stream.length()).isEqualTo(2);
    }

    @Test
    void keysAreFoundAndTheirLatestEntriesKept() {
        Field symbol = Field.of("symbol");
        stream.configure(settings -> settings.withKeepLatest(symbol).withMaxSegmentBytes(32 << 10));
        StreamId quiet = stream.append(Fields.of("symbol", "quiet"));
        StreamId unwanted = stream.append(Fields.of("symbol", "unwanted"));
        for (int i = 0; i < 8; i++) {
            stream.append(Fields.of("symbol", "busy", "padding", "x".repeat(10_000)));
        }
        assertThat(stream.find(symbol, "busy")).hasSize(8);
        long before = stream.stats().diskBytes();
        stream.configure(settings -> settings.withRetainEntries(1));
        Await.until("the first segments have gone", () -> stream.stats().diskBytes() < before - (32 << 10));

        assertThat(stream.find(symbol, "quiet")).isEmpty();
        assertThat(stream.delete(unwanted)).isTrue();
        assertThat(stream.latest(symbol, "unwanted")).isEmpty();
        List<StreamId> ids = new ArrayList<>();
        try (StreamReader reader = stream.latestReader(symbol)) {
            reader.poll(entry -> ids.add(entry.id()), 10);
        }
        assertThat(ids).containsExactly(quiet, stream.lastId());
    }

    @Test
    void aProtectedStreamLosesNothing() {
        StreamId id = append(AppendOptions.defaults());
        stream.expireAt(FAR);
        stream.configure(settings -> settings.withNoDelete(true));

        assertThat(stream.expiresAt()).isEmpty();
        assertRefused(Reason.NO_DELETE, () -> stream.delete(id, References.KEEP), name);
        assertRefused(Reason.NO_DELETE, () -> stream.trim(Trim.toLength(0)));
        assertRefused(Reason.NO_DELETE, () -> stream.expireAt(FAR));
        assertRefused(Reason.NO_DELETE, () -> store.deleteStream(stream.name()), name);
        assertRefused(
                Reason.NO_DELETE,
                () -> store.renameStream(store.stream(name + ".other").name(), stream.name()));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stream.configure(settings -> settings.withRetainEntries(1)));
        assertThat(numbersIn(stream)).containsExactly(1L);
    }

    @Test
    void aNameIsFreeOnceItsStreamHasExpiredOrMoved() {
        append(AppendOptions.defaults());
        Name other = store.stream(name + ".other").name();
        assertThat(store.renameStreamIfAbsent(Name.of(name), other)).isFalse();
        assertThat(store.renameStream(Name.of(name), other)).isTrue();
        assertThat(store.findStream(name)).isEmpty();
        assertThat(numbersIn(store.stream(other))).containsExactly(1L);

        long identity = stream.identity();
        stream.expireAt(Instant.EPOCH);
        assertThat(store.findStream(other)).isEmpty();
        assertThat(store.deleteStream(other)).isFalse();
        assertThat(store.stream(other).identity()).isNotEqualTo(identity);
        assertThat(store.stream(other).length()).isZero();
    }

    @Test
    void scheduledEntriesComeOnceByTimeAndThenByTicket() {
        long far = stream.schedule(numbered(9), FAR);
        long cancelled = stream.schedule(numbered(8), FAR.minusSeconds(1));
        assertThat(stream.scheduled(9))
                .containsExactly(
                        new ScheduledEntry(cancelled, FAR.minusSeconds(1), numbered(8)),
                        new ScheduledEntry(far, FAR, numbered(9)));
        assertThat(List.of(stream.cancel(cancelled), stream.cancel(cancelled), stream.cancel(Long.MAX_VALUE)))
                .containsExactly(true, false, false);

        // Nothing can be appended until all three are due.
        ConsumerGroup holder = stream.createGroup("holder", StreamId.MIN);
        stream.configure(settings -> settings.withMaxBacklog(1));
        append(AppendOptions.defaults());
        Instant due = Instant.ofEpochMilli(System.currentTimeMillis() + 50);
        long first = stream.schedule(numbered(3), due);
        stream.schedule(numbered(4), due);
        stream.schedule(numbered(2), due.minusMillis(1));
        assertThat(stream.cancel(stream.schedule(numbered(7), Instant.EPOCH))).isTrue();
        stream.deleteGroup(holder.name());
        stream.configure(settings -> settings.withMaxBacklog(0));
        Await.until("they have been appended", () -> stream.length() == 4);

        assertThat(numbersIn(stream)).isEqualTo(Entries.numbers(1, 4));
        assertThat(stream.lastId().millis()).isGreaterThanOrEqualTo(due.toEpochMilli());
        assertThat(stream.cancel(first)).isFalse();
        assertThat(stream.scheduledCount()).isEqualTo(1);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stream.schedule(numbered(1), StreamScheduler.LATEST.plusMillis(1)));
    }

    @Test
    void aKeyedScheduleIsMadeOnceWhateverHasBecomeOfIt() {
        List<AppendOptions> keys = Stream.of("waits", "fired", "cancelled")
                .map(key -> AppendOptions.defaults().withIdempotencyKey(Name.of("handler"), Name.of(key)))
                .toList();
        List<Long> tickets = List.of(
                stream.schedule(numbered(1), FAR, keys.get(0)),
                stream.schedule(numbered(2), Instant.EPOCH, keys.get(1)),
                stream.schedule(numbered(3), FAR, keys.get(2)));
        assertThat(stream.cancel(tickets.get(2))).isTrue();
        Await.until("the second has been appended", () -> stream.length() == 1);

        assertThat(keys.stream().map(key -> stream.schedule(numbered(4), Instant.EPOCH, key)))
                .isEqualTo(tickets);
        // An append's keys are apart, and so are another producer's.
        stream.append(numbered(5), keys.get(1));
        stream.schedule(
                numbered(6),
                Instant.EPOCH,
                AppendOptions.defaults().withIdempotencyKey(Name.of("other"), Name.of("fired")));

        Await.until("the last has been appended", () -> numbersIn(stream).contains(6L));
        assertThat(numbersIn(stream)).containsExactly(2L, 5L, 6L);
        assertThat(stream.scheduled(9)).extracting(ScheduledEntry::fields).containsExactly(numbered(1));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stream.schedule(
                        numbered(1), FAR, AppendOptions.defaults().withIdMillis(1)))
                .withMessageContaining("no ID");
    }

    @Test
    void eachScheduledEntryIsEitherCancelledOrAppended() {
        List<Long> tooLate = new ArrayList<>();
        for (long number = 1; number <= 100; number++) {
            long ticket = stream.schedule(numbered(number), Instant.now().plusMillis(number % 4));
            LockSupport.parkNanos(number % 5 * 500_000);
            if (number == 100 || !stream.cancel(ticket)) {
                tooLate.add(number);
            }
        }

        Await.until("the last has been appended", () -> numbersIn(stream).contains(100L));
        assertThat(numbersIn(stream)).isEqualTo(tooLate);
        assertThat(stream.scheduledCount()).isZero();
    }

    @Test
    void aSchedulersEntryIsDiscardedByACallThatThrows() {
        try (StreamScheduler scheduler = stream.scheduler()) {
            EntryBuilder entry = scheduler.begin(AHEAD).put(Entries.NUMBER, 1);
            assertThatIllegalArgumentException().isThrownBy(() -> entry.claim(Entries.NUMBER, -1));
            assertThatIllegalStateException().isThrownBy(entry::commit);

            EntryBuilder claimed = scheduler.begin(AHEAD);
            claimed.claim(Entries.NUMBER, 2);
            assertThatIllegalArgumentException().isThrownBy(() -> claimed.shrinkClaim(3));
            assertThatIllegalStateException().isThrownBy(claimed::commit);

            EntryBuilder unclaimed = scheduler.begin(AHEAD).put(Entries.NUMBER, "12");
            assertThatIllegalStateException().isThrownBy(() -> unclaimed.shrinkClaim(1));
            assertThatIllegalStateException().isThrownBy(unclaimed::commit);

            EntryBuilder beyond = scheduler.begin(AHEAD).put(Entries.NUMBER, 1);
            assertThatThrownBy(() -> beyond.put(Entries.NUMBER, new UnsafeBuffer(new byte[2]), 1, 2))
                    .isInstanceOf(RuntimeException.class);
            assertThatIllegalStateException().isThrownBy(beyond::commit);

            assertThatIllegalStateException()
                    .isThrownBy(() -> scheduler.begin(AHEAD).commit());

            long ticket = scheduler
                    .begin(AHEAD)
                    .put(Entries.NUMBER, -12)
                    .putDecimal(Field.of("price"), 601_225, 2)
                    .put(Field.of("side"), 'B')
                    .commit();
            assertThat(stream.scheduled(9))
                    .containsExactly(
                            new ScheduledEntry(ticket, FAR, Fields.of("n", "-12", "price", "6012.25", "side", "B")));
        }
    }

    @Test
    void aValueIsSetOnceAndExpires() {
        Values values = store.values();
        Name key = Name.of(name);
        Value one = Value.of(new byte[] {1});
        Value brief = Value.of(new byte[] {2}).expiringAt(Instant.ofEpochMilli(System.currentTimeMillis() + 200));

        assertThat(List.of(values.setIfAbsent(key, one), values.setIfAbsent(key, brief)))
                .containsExactly(true, false);
        assertThat(values.get(key)).contains(one);
        assertThat(values.keys()).containsExactly(key);
        assertThat(values.getAndUpdate(key, present -> Optional.of(brief))).contains(one);
        Await.until("it has expired", () -> values.get(key).isEmpty());
        assertThat(values.count()).isZero();
        assertThat(values.setIfAbsent(key, one)).isTrue();
        assertThat(List.of(values.remove(key), values.remove(key))).containsExactly(true, false);
    }

    @Test
    void aProducerGoesOnFromItsNumberUntilItIsRenumberedOrRemoved() {
        Name feed = Name.of("feed");
        try (Sequencer sequencer = stream.sequencer()) {
            try (StreamProducer producer = stream.producer(feed)) {
                producer.begin(5).put(Entries.NUMBER, 1).commit();
                Await.until("it has been sequenced", () -> sequencer.doWork() == 0 && producer.lastSequenced() == 5);
            }
            try (StreamProducer producer = stream.producer(feed)) {
                assertThat(producer.begin(5).put(Entries.NUMBER, 0).commit()).isEqualTo(EntryBuilder.DUPLICATE);
            }
            try (StreamProducer producer = stream.producer(feed, 2)) {
                producer.begin(1).put(Entries.NUMBER, 2).commit();
                Await.until("it has been sequenced", () -> sequencer.doWork() == 0 && producer.lastSequenced() == 1);
            }
        }

        assertThatIllegalArgumentException().isThrownBy(() -> stream.producer(feed, 1));
        assertThat(List.of(stream.removeProducer(feed), stream.removeProducer(feed)))
                .containsExactly(true, false);
        assertThat(numbersIn(stream)).containsExactly(1L, 2L);
    }

    @Test
    void aDeadLetterIsRedrivenOrDiscardedOnceAndFollowsItsStream() {
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        assertRefused(Reason.GROUP_EXISTS, () -> stream.createGroup("risk", StreamId.MAX));
        group.configure(settings -> settings.withDeadLetterStream(Name.of(name + ".dead")));
        List<StreamId> ids =
                Stream.generate(() -> append(AppendOptions.defaults())).limit(4).toList();
        List<Long> seen = new ArrayList<>();
        try (GroupConsumer worker = group.consumer("worker")) {
            Await.until(
                    "all are dead letters",
                    () -> worker.poll(entry -> worker.reject(entry, "no"), 9) == 0
                            && group.deadLetters(StreamId.MIN, 9).size() == 4);
            store.renameStream(Name.of(name + ".dead"), Name.of(name + ".morgue"));
            Await.until(
                    "the group has followed",
                    () -> group.settings().deadLetterStream().equals(Optional.of(Name.of(name + ".morgue"))));
            List<DeadLetter> letters = group.deadLetters(StreamId.MIN, 9);
            assertThat(letters).extracting(DeadLetter::entryId).isEqualTo(ids);

            assertThat(List.of(
                            group.discard(letters.get(0).id()),
                            group.discard(letters.get(0).id())))
                    .containsExactly(true, false);
            assertThat(List.of(
                            group.redrive(letters.get(1).id()),
                            group.redrive(letters.get(1).id())))
                    .containsExactly(true, false);
            assertThat(List.of(group.redriveAll(), group.discardAll())).containsExactly(2L, 0L);
            Await.until(
                    "three have come again",
                    () -> worker.poll(
                                            entry -> {
                                                seen.add(entry.getLong(Entries.NUMBER));
                                                worker.ack(entry);
                                            },
                                            9)
                                    == 0
                            && seen.size() >= 3);
        }

        assertThat(seen).containsExactlyInAnyOrder(2L, 3L, 4L);
        assertThat(group.deadLetters(StreamId.MIN, 9)).isEmpty();
    }
}
