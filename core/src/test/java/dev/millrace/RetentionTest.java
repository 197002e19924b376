package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.MillraceException.Reason;
import dev.millrace.testing.StoreFixture;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RetentionTest extends StoreFixture {
    private StreamStore store;
    private MappedStream stream;

    @BeforeEach
    void createStream() {
        store = openDriven();
        stream = store.stream(Name.of("orders"), SMALL_SEGMENTS);
    }

    @Test
    void aLimitOnEntriesSetElsewhereKeepsTheNewest() {
        fill(stream, 10_000);
        keepHouse(store);
        assertThat(stream.length()).as("off by default").isEqualTo(10_000);

        openDriven().stream("orders").configure(settings -> settings.withRetainEntries(100));

        keepHouseUntil(store, "it is trimmed", () -> stream.length() < 10_000);
        assertThat(numbersIn(stream)).isEqualTo(numbers(9901, 10_000));
    }

    @Test
    void aLimitOnBytesBoundsTheFiles() {
        int limit = 256 << 10;
        stream.configure(settings -> settings.withRetainBytes(limit));

        for (int round = 0; round < 100; round++) {
            fill(stream, 1000);
            keepHouse(store);
            assertThat(bytesOnDisk("\\.seg")).isLessThanOrEqualTo(limit + 3L * SMALL_SEGMENTS.maxSegmentBytes());
        }

        assertThat(stream.stats().appendedBytes() * stream.length() / 100_000)
                .isBetween(limit * 3L / 4, limit * 21L / 20);
    }

    @Test
    void aLimitOnAgeHoldsOnAStreamThatNobodyUses() {
        stream.configure(settings -> settings.withRetainAge(Duration.ofHours(1)));
        fill(stream, 10);
        clock.advance(1);
        fill(stream, 5);
        store.close();
        MappedStream watched = closeLater(StreamStore.openReadOnly(directory)).stream("orders");

        clock.advance(Duration.ofHours(1).toMillis());
        keepHouseUntil(openDriven(), "the old entries are gone", () -> watched.length() < 15);

        assertThat(numbersIn(watched)).isEqualTo(numbers(11, 15));
    }

    @Test
    void retentionCanStopAtWhatAnyGroupHasNotAcknowledged() {
        GroupConsumer slow = stream.createGroup("slow", StreamId.MIN).consumer("worker");
        GroupConsumer quick = stream.createGroup("quick", StreamId.MIN).consumer("worker");
        fill(stream, 1000);
        slow.poll(slow::ack, 500);
        take(quick).stream().filter(number -> number != 200).forEach(quick::ack);

        stream.configure(settings -> settings.withRetainEntries(10).withKeepUnacknowledged(true));
        keepHouse(store);
        assertThat(numbersIn(stream)).as("from the pending entry").isEqualTo(numbers(200, 1000));

        quick.ack(200);
        keepHouseUntil(store, "it is trimmed again", () -> stream.length() < 801);
        assertThat(numbersIn(stream)).as("from the first unread entry").isEqualTo(numbers(501, 1000));
    }

    @Test
    void anAuditStreamRefusesEveryWayOfLosingAnEntry() {
        stream.configure(settings -> settings.withNoDelete(true));
        fill(stream, 3);
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        take(group.consumer("worker"));
        store.stream("other");

        List.<ThrowingCallable>of(
                        () -> stream.trim(Trim.toLength(0)),
                        () -> stream.delete(stream.lastId()),
                        () -> stream.append(
                                Fields.of("n", "4"), AppendOptions.defaults().withTrim(Trim.toLength(1))),
                        () -> group.ackAndDelete(stream.lastId(), References.KEEP),
                        () -> store.deleteStream(Name.of("orders")),
                        () -> store.renameStream(Name.of("other"), Name.of("orders")))
                .forEach(call -> assertRefused(Reason.NO_DELETE, call, "stream 'orders'", "Turn noDelete off"));

        assertThat(numbersIn(stream)).isEqualTo(numbers(1, 3));
        assertThat(group.info().pending()).isEqualTo(3);
    }

    @Test
    void settingsThatContradictEachOtherAreRefusedWithTheReason() {
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        StreamSettings auditWithRetention =
                StreamSettings.defaults().withNoDelete(true).withRetainEntries(5);

        assertContradiction("noDelete forbids", () -> store.stream(Name.of("new"), auditWithRetention));
        assertContradiction("noDelete forbids", () -> stream.configure(settings -> auditWithRetention));
        assertContradiction(
                "before the backlog limit",
                () -> stream.configure(settings ->
                        settings.withRetainEntries(5).withMaxBacklog(6).withKeepUnacknowledged(false)));
        assertContradiction(
                "Set a dead-letter stream", () -> group.configure(settings -> settings.withMaxDeliveries(3)));
        assertContradiction(
                "their own stream",
                () -> group.configure(settings -> settings.withDeadLetterStream(Name.of("orders"))));
        assertContradiction(
                "longest back-off",
                () -> group.configure(settings -> settings.withBackoff(Duration.ofSeconds(2), Duration.ofSeconds(1))));

        assertThat(store.streamNames()).containsExactly(Name.of("orders"));
        assertThat(stream.settings()).isEqualTo(SMALL_SEGMENTS);
        assertThat(group.settings()).isEqualTo(GroupSettings.defaults());
    }

    private static void assertContradiction(String reason, ThrowingCallable change) {
        assertThatIllegalArgumentException().isThrownBy(change).withMessageContaining(reason);
    }

    @Test
    void aClockThatJumpsBackAnHourNeverReordersIds() {
        fill(stream, 1);
        stream.trim(Trim.toLength(0));
        store.close();
        clock.advance(-Duration.ofHours(1).toMillis());
        MappedStream reopened = openDriven().stream("orders");

        fill(reopened, 1);
        reopened.append(Fields.of("n", "3"));
        reopened.producer("gateway").begin().put(NUMBER, 4).commit();
        reopened.sequencer().doWork();

        assertThat(reopened.range(StreamId.MIN, StreamId.MAX, 9))
                .extracting(Entry::id)
                .containsExactly(
                        new StreamId(START_MILLIS, 1), new StreamId(START_MILLIS, 2), new StreamId(START_MILLIS, 3));
    }
}
