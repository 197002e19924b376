package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.MillraceException.Reason;
import dev.millrace.testing.KeyedFixture;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OrderedGroupTest extends KeyedFixture {
    @BeforeEach
    void order() {
        group.configure(settings -> settings.withOrderBy(KEY));
    }

    @AfterEach
    void verify() {
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void aKeyHasOneEntryOutAndTheOthersAreLag() {
        append("a", "a", "b", "a", "b");
        stream.append(Fields.of("n", "6"), AppendOptions.defaults().withId(id(6)));

        assertThat(read()).containsExactly(1L, 3L, 6L);

        assertThat(group.info()).extracting(GroupInfo::pending, GroupInfo::lag).containsExactly(3L, 3L);
        assertThat(group.waiting()).isEqualTo(3);
        assertThat(group.pending(PendingQuery.all())).hasSize(3);
        ack(1);
        assertThat(group.ack(id(2))).as("nobody has seen it").isFalse();
        assertThat(group.claim(Name.of("thief"), Duration.ZERO, List.of(id(2), id(4)), ClaimOptions.defaults()))
                .isEmpty();
        assertThat(read()).containsExactly(2L);
        assertThat(group.pending(PendingQuery.all()))
                .extracting(PendingEntry::deliveries)
                .containsOnly(1L);
        assertThat(group.info().redeliveries()).isZero();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 7, 10, -1, 4_096, 9_999_999, 10_000_000, 1_234_567_890_123L})
    void aNumberAndItsDigitsAreOneKey(long key) {
        // Each twice, since the second of a shape is read in a quicker way.
        try (StreamWriter writer = stream.writer()) {
            writer.begin(1, 0).put(KEY, key).commit();
            writer.begin(2, 0).put(KEY, key).commit();
            writer.begin(3, 0).put(KEY, Long.toString(key)).commit();
            writer.begin(4, 0).put(KEY, Long.toString(key)).commit();
        }

        assertThat(read()).containsExactly(1L);
    }

    @Test
    void anEmptyKeyIsAKey() {
        try (StreamWriter writer = stream.writer()) {
            writer.begin(1, 0).put(KEY, "").commit();
            writer.begin(2, 0).put(KEY, "").commit();
        }

        assertThat(read()).containsExactly(1L);
    }

    @Test
    void aRetryHoldsUpItsOwnKeyAlone() {
        append("a", "a", "b", "b");
        GroupConsumer consumer = group.consumer("worker");
        consumer.poll(entry -> consumer.release(entry, 500), 1);

        assertThat(drain(consumer)).containsExactly(3L, 4L);
        assertThat(group.waitingKeys(9))
                .containsExactly(new WaitingKey(
                        Name.of("a"), 1, id(2), id(1), Name.of("a"), WaitingKey.Cause.BACKING_OFF, null));
        clock.advance(500);
        assertThat(drain(consumer)).containsExactly(1L, 2L);
    }

    @Test
    void keysThatShareAGateWaitForEachOtherAndAreNamed() {
        append(2000, i -> "key" + i);

        int out = read().size();

        // 2,000 keys in 65,535 gates make 30 pairs, on average.
        assertThat(2000 - out).isBetween(10, 60);
        assertThat(group.waitingKeys(5)).hasSize(5).allSatisfy(waiting -> {
            assertThat(waiting.waitsForKey()).isNotNull().isNotEqualTo(waiting.key());
            assertThat(waiting.consumer()).isEqualTo(Name.of("reader"));
        });
    }

    @Test
    void gatesTakeLittleRoomUntilThereAreManyKeys(@TempDir Path copies) {
        GroupConsumer consumer = group.consumer("worker");
        append(20, i -> "key" + i);
        assertThat(drain(consumer)).hasSize(20);
        assertThat(bytesOnDisk("gates")).isLessThan(12 << 10);

        append(3000, i -> "key" + i % 1500);
        List<Long> out = take(consumer);
        assertThat(out).hasSizeGreaterThan(1400).allMatch(number -> number <= 1520);
        assertThat(bytesOnDisk("more-gates")).isGreaterThan(512 << 10);

        // Recovery rebuilds both files.
        StreamStore.backup(directory, copies.resolve("copy"));
        try (StreamStore copy = StreamStore.open(copies.resolve("copy"))) {
            MappedStream copied = copy.stream(stream.name());
            IntStream.range(0, 1500).forEach(i -> copied.append(Fields.of("key", "key" + i)));
            assertThat(read(copied.group(group.name()))).isEmpty();
        }
    }

    @Test
    void aKeyWaitsWhileItsHandlerIsStillRunning() {
        GroupConsumer consumer = group.consumer("worker");
        append("x", "a", "a", "b", "b", "c", "c");
        List<Long> others = new ArrayList<>();

        consumer.poll(
                entry -> {
                    if (entry.ordinal() == 2) {
                        others.addAll(read());
                    }
                    consumer.ack(entry);
                },
                2);

        assertThat(others).containsExactly(4L, 6L);
        assertThat(read()).containsExactly(3L);
    }

    @Test
    void whatWouldBreakTheOrderIsRefused() {
        append("a", "a");

        assertRefused(
                Reason.BREAKS_ORDER,
                () -> group.read(Name.of("c"), ReadOptions.defaults().withNoAck(true)),
                "NOACK");
        assertRefused(
                Reason.BREAKS_ORDER,
                () -> group.claim(
                        Name.of("c"),
                        Duration.ZERO,
                        List.of(id(2)),
                        ClaimOptions.defaults().withForce(true)),
                "2-0");
        assertRefused(
                Reason.BREAKS_ORDER,
                () -> group.release(id(2), ReleaseOptions.defaults().withForce(true)),
                "set the group's ID back");
        assertThat(read()).containsExactly(1L);
    }

    @Test
    void orderChangesOnlyWithNothingPending() {
        ConsumerGroup plain = stream.createGroup("plain", StreamId.MIN);
        GroupConsumer consumer = plain.consumer("worker");
        append("a");
        assertThat(take(consumer)).containsExactly(1L);

        assertRefused(
                Reason.BREAKS_ORDER,
                () -> plain.configure(settings -> settings.withOrderBy(KEY)),
                "1 of its entries",
                "acknowledge");

        append("a");
        assertThat(take(consumer)).as("it is open again, and plain").containsExactly(2L);
        List.of(1L, 2L).forEach(consumer::ack);
        plain.configure(settings -> settings.withOrderBy(KEY));
        assertThat(plain.info().lastDeliveredId()).isEqualTo(id(2));
        append("a", "a");
        assertThat(take(consumer)).containsExactly(3L);
        assertRefused(
                Reason.BREAKS_ORDER, () -> plain.configure(settings -> settings.withOrderBy(null)), "2 of its entries");
    }

    @Test
    void aRewindWithdrawsWhatItWillComeToAgain() {
        append("a", "a", "b", "b", "a");
        assertThat(read()).containsExactly(1L, 3L);
        ack(3);
        assertThat(read()).containsExactly(4L);

        group.setId(id(1));

        assertThat(group.pending(PendingQuery.all()))
                .extracting(PendingEntry::id)
                .containsExactly(id(1));
        assertThat(read()).containsExactly(3L);
        ack(1, 3);
        assertThat(read()).containsExactlyInAnyOrder(2L, 4L);
    }

    @Test
    void aJumpForwardsKeepsTheLinesBehindIt() {
        append("a", "a");
        read();
        append("a", "a");

        group.setId(id(3));

        assertThat(read()).isEmpty();
        ack(1);
        assertThat(drain(group.consumer("worker"))).containsExactly(2L, 4L);
    }

    @Test
    void entriesThatGoWhileTheyWaitKeepTheirPlaces() {
        append("a", "a", "a", "a", "a");
        read();
        stream.trim(Trim.toLength(3));
        stream.delete(id(4));

        assertThat(read()).as("the first is still out").isEmpty();
        ack(1);
        assertThat(read()).containsExactly(3L);
        ack(3);
        assertThat(read()).containsExactly(5L);
        assertThat(group.info().trimmedUnread()).isEqualTo(1);
    }

    @Test
    void aDeadLetterLetsItsKeyGoOnAndIsRedrivenOutsideTheOrder() {
        append("a", "a", "a");
        StreamId letter = rejectOne(false);
        assertThat(read()).containsExactly(2L);

        group.redrive(letter);

        assertThat(read()).containsExactly(1L);
        ack(1);
        assertThat(read()).as("the second is still out").isEmpty();
    }

    @Test
    void aHeldKeyWaitsForItsRedriveEvenThroughATrim() {
        stream.configure(unused -> SMALL_SEGMENTS);
        append("a");
        StreamId letter = rejectOne(true);
        append(20_000, i -> "b");
        append("a");
        stream.trim(Trim.toLength(1));
        keepHouse(store);
        assertThat(read()).isEmpty();
        assertThat(group.waitingKeys(9))
                .extracting(WaitingKey::waitsFor, WaitingKey::cause)
                .containsExactly(tuple(id(1), WaitingKey.Cause.DEAD_LETTER));

        group.redrive(letter);

        assertThat(drain(group.consumer("worker"))).containsExactly(1L, 20_002L);
    }

    @Test
    void aHeldKeyGoesOnAfterADiscard() {
        append("a", "a");
        StreamId letter = rejectOne(true);
        stream.delete(id(1));
        assertThatThrownBy(() -> group.redrive(letter)).hasMessageContaining("Discard");
        assertThat(read()).isEmpty();

        assertThat(group.discard(letter)).isTrue();

        assertThat(group.discard(letter)).isFalse();
        assertThat(read()).containsExactly(2L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aKeyWhoseLetterIsLostCanStillGoOn(boolean byTurningHoldingOff) {
        append("a", "a");
        rejectOne(true);
        store.deleteStream(Name.of("dead"));
        assertThat(read()).isEmpty();

        if (byTurningHoldingOff) {
            group.configure(settings -> settings.withHoldKey(false));
        } else {
            assertThat(group.discardAll()).isZero();
        }

        keepHouseUntil(store, "the key goes on", () -> read().equals(List.of(2L)));
    }

    @Test
    void aLetterThatIsAppendedAfreshJoinsItsKeysLine() {
        append("a", "a");
        StreamId letter = rejectOne(false);
        assertThat(read()).containsExactly(2L);
        stream.delete(id(1));

        group.redrive(letter);

        assertThat(read()).isEmpty();
        assertThat(group.info().lag()).isEqualTo(1);
        ack(2);
        assertThat(drain(group.consumer("worker"))).containsExactly(1L);
    }

    @Test
    void waitingEntriesCountAgainstTheBacklog() {
        stream.configure(settings -> settings.withMaxBacklog(3));
        append("a", "a", "a");
        read();

        assertRefused(Reason.BACK_PRESSURED, () -> append("b"), "risk");
        ack(1);
        append("b");
    }

    @Test
    void linesSurviveTheirChunksBeingPacked() {
        append(200_000, i -> i % 9000 == 0 ? "stuck" : "k" + i % 50);
        GroupConsumer consumer = group.consumer("worker");
        assertThat(group.read(Name.of("slow"), ReadOptions.defaults().withCount(1)))
                .hasSize(1);
        assertThat(drain(consumer)).hasSize(200_000 - 23);
        clock.advance(5000);
        keepHouseUntil(store, "the chunks are packed", () -> bytesOnDisk("\\.pel") < 3_500_000);

        ack(1);

        assertThat(drain(consumer))
                .isEqualTo(LongStream.rangeClosed(1, 22)
                        .mapToObj(i -> 1 + 9000 * i)
                        .toList());
    }

    @Test
    void aSalvagedCopyKeepsItsLinesAndHeldKeys() {
        append("held", "held", "a", "a", "b", "b");
        rejectOne(true);
        assertThat(read()).containsExactly(3L, 5L);
        ack(5);
        Path copied = directory.resolveSibling("copy");

        StreamStore.salvage(directory, copied);

        ConsumerGroup copy =
                closeLater(StreamStore.open(copied)).stream("orders").group("risk");
        assertThat(read(copy)).containsExactly(6L);
        copy.ack(id(3));
        assertThat(read(copy)).containsExactly(4L);
        assertThat(copy.redriveAll()).isEqualTo(1);
        assertThat(drain(copy.consumer("worker"))).containsExactly(1L, 2L);
    }

    private StreamId rejectOne(boolean holdKey) {
        group.configure(
                settings -> settings.withDeadLetterStream(Name.of("dead")).withHoldKey(holdKey));
        try (GroupConsumer consumer = group.consumer("rejecter")) {
            consumer.poll(entry -> consumer.reject(entry, "no such account"), 1);
        }
        keepHouseUntil(store, "the letter is sent", () -> group.info().deadLetters() == 1);
        return group.deadLetters(StreamId.MIN, 1).get(0).id();
    }

    private static List<Long> drain(GroupConsumer consumer) {
        List<Long> numbers = new ArrayList<>();
        EntryHandler handler = entry -> {
            numbers.add(entry.getLong(NUMBER));
            consumer.ack(entry);
        };
        while (consumer.poll(handler, 100) > 0) {}
        return numbers;
    }
}
