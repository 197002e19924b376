package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A dead letter's entry is never nowhere. */
class RedriveTest extends StoreFixture {
    private static final Name DEAD = Name.of("dead");

    private StreamStore store;
    private MappedStream stream;
    private ConsumerGroup group;
    private GroupConsumer consumer;

    @BeforeEach
    void createGroup() {
        store = openDriven();
        stream = store.stream(Name.of("orders"), SMALL_SEGMENTS);
        group = groupOf(stream);
        consumer = group.consumer("worker");
    }

    private static ConsumerGroup groupOf(MappedStream stream) {
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        group.configure(settings -> settings.withDeadLetterStream(DEAD));
        return group;
    }

    @ParameterizedTest(name = "trimmed before the redrive too: {0}")
    @ValueSource(booleans = {false, true})
    void aRedrivenEntryOutlivesATrimUntilItIsAcknowledged(boolean trimmedBefore) {
        DeadLetter letter = rejectNew(1).get(0);
        if (trimmedBefore) {
            stream.trim(Trim.toLength(0));
        }

        assertThat(group.redrive(letter.id())).isTrue();
        assertThat(store.stream(DEAD).length()).isZero();
        trimAwayItsSegment();

        assertThat(StreamStore.verify(directory).problems()).isEmpty();
        assertThat(take(consumer)).containsExactly(1L);
        assertThat(group.ack(group.pendingSummary().lowest())).isTrue();
        keepHouseUntil(store, "the segment is let go", () -> bytesOnDisk("\\.kept") == 0);
        fill(stream, 1);
        GapRecorder gaps = new GapRecorder();
        consumer.poll(gaps, 9);
        assertThat(gaps.missed).as("only the filler was lost").isEqualTo(5000);
        assertThat(group.trimmedPending()).isZero();
    }

    @Test
    void aKeptEntryThatFailsAgainIsADeadLetterWithItsFields() {
        group.redrive(rejectNew(1).get(0).id());
        trimAwayItsSegment();

        consumer.poll(entry -> consumer.reject(entry, "again"), 9);

        assertThat(awaitLetters(2))
                .extracting(DeadLetter::reason, DeadLetter::fields)
                .containsExactly(tuple("again", Fields.of("n", "1")));
    }

    @Test
    void aReadGetsARedrivenEntryAndADeleteStillRemovesOne() {
        List<DeadLetter> letters = rejectNew(2);
        group.redriveAll();
        stream.delete(letters.get(0).entryId());
        trimAwayItsSegment();

        assertThat(group.read(Name.of("client"), ReadOptions.defaults()))
                .extracting(Delivery::fields)
                .containsExactly(Fields.of("n", "2"));
    }

    @Test
    void salvageCopiesAKeptEntryAndVerifyMissesIt() throws IOException {
        group.redrive(rejectNew(1).get(0).id());
        trimAwayItsSegment();

        assertThat(take(salvaged().stream("orders").group("risk").consumer("worker")))
                .containsExactly(1L);

        Files.delete(directory.resolve("s1/g2/1.kept"));
        assertThat(StreamStore.verify(directory).problems())
                .singleElement()
                .asString()
                .contains("redriven");
    }

    @Test
    void lettersFollowARenamedStreamAndNotItsOldName() {
        rejectNew(1);

        store.renameStream(Name.of("orders"), Name.of("renamed"));

        assertThat(groupOf(store.stream("orders")).deadLetters(StreamId.MIN, 9)).isEmpty();
        assertThat(group.deadLetters(StreamId.MIN, 9))
                .extracting(DeadLetter::stream)
                .containsExactly(Name.of("renamed"));
        assertThat(salvaged().stream("renamed").group("risk").deadLetters(StreamId.MIN, 9))
                .hasSize(1);
        assertThat(group.redriveAll()).isEqualTo(1);
        assertThat(take(consumer)).containsExactly(1L);
    }

    @Test
    void aGroupFollowsItsRenamedDeadLetterStream() {
        rejectNew(1);

        store.renameStream(DEAD, Name.of("morgue"));

        assertThat(rejectNew(1)).hasSize(2);
        assertThat(store.findStream(DEAD)).isEmpty();
    }

    @Test
    void aDeletedStreamsLetterNeverRedrivesAnotherEntryWithItsId() {
        DeadLetter letter = rejectNew(1).get(0);
        store.deleteStream(Name.of("orders"));
        MappedStream successor = store.stream("orders");
        successor.append(Fields.of("n", "7"), AppendOptions.defaults().withId(letter.entryId()));
        ConsumerGroup heir = groupOf(successor);
        heir.setId(letter.entryId());

        assertThat(heir.redrive(letter.id())).isTrue();

        assertThat(take(heir.consumer("worker"))).containsExactly(1L);
    }

    @Test
    void aDeletedGroupsLaneIsFreedAndItsLettersStay() {
        rejectNew(1);

        stream.deleteGroup(Name.of("risk"));

        keepHouseUntil(store, "the lane is gone", () -> bytesOnDisk("/lane") == 0);
        assertThat(store.stream(DEAD).producers()).isEmpty();
        assertThat(groupOf(stream).deadLetters(StreamId.MIN, 9)).hasSize(1);
    }

    @Test
    void manyLettersKeepTheirOwnReasonsAndAllComeBackInOrder() {
        List<DeadLetter> letters = rejectNew(40_000);

        assertThat(letters)
                .allMatch(letter ->
                        letter.fields().equals(Fields.of("n", letter.reason().substring(4))));
        assertThat(bytesOnDisk("\\.reason\\.notes"))
                .as("only those at the cursor")
                .isLessThan(10_000);
        assertThat(group.redriveAll()).isEqualTo(40_000);
        assertThat(take(consumer)).isEqualTo(numbers(1, 40_000));
        assertThat(group.deadLetters(StreamId.MIN, 9)).isEmpty();
    }

    @Test
    void aRedriveThatIsRefusedHalfWayRepeatsNothing() {
        rejectNew(30);
        stream.trim(Trim.toLength(0));
        stream.configure(settings -> settings.withMaxBacklog(10));
        List<Long> delivered = new ArrayList<>();

        for (int round = 0; round < 3; round++) {
            Throwable refusal = catchThrowable(group::redriveAll);
            assertThat(refusal == null).isEqualTo(round == 2);
            consumer.poll(entry -> delivered.add(consumer.ack(entry) ? entry.getLong(NUMBER) : -1), 99);
        }

        assertThat(delivered).isEqualTo(numbers(1, 30));
    }

    @Test
    void aRedriveOutrunsRetention() {
        rejectNew(5000);
        stream.trim(Trim.toLength(0));
        stream.configure(settings -> settings.withRetainEntries(100));

        assertThat(open().stream("orders").group("risk").redriveAll()).isEqualTo(5000);

        clock.update(System.currentTimeMillis());
        assertThat(take(consumer)).isEqualTo(numbers(1, 5000));
        assertThat(group.info().trimmedUnread()).isZero();
    }

    @Test
    void anEntryThatIsRejectedAgainWhileItsLetterIsOnTheWayGetsASecond() {
        AtomicBoolean armed = new AtomicBoolean();
        // The destination reads the clock as it drains, which is between sending and settling.
        StreamStore sender =
                open(StoreOptions.defaults().withCallerHousekeeping(true).withClock(() -> {
                    if (store.findStream(DEAD)
                                    .filter(dead -> dead.producers().stream().anyMatch(lane -> lane.backlog() > 0))
                                    .isPresent()
                            && armed.getAndSet(false)) {
                        group.setId(StreamId.MIN);
                        consumer.poll(entry -> consumer.reject(entry, "second"), 1);
                    }
                    return START_MILLIS;
                }));
        fill(stream, 1);
        consumer.poll(entry -> consumer.reject(entry, "first"), 1);
        armed.set(true);

        keepHouseUntil(sender, "nothing is on its way", () -> group.info().pending() == 0);

        assertThat(group.deadLetters(StreamId.MIN, 9))
                .extracting(DeadLetter::reason)
                .containsExactly("first", "second");
    }

    private List<DeadLetter> rejectNew(int count) {
        long before = group.info().deadLetters();
        fill(stream, count);
        consumer.poll(entry -> consumer.reject(entry, "bad " + entry.getLong(NUMBER)), count);
        return awaitLetters(before + count);
    }

    private List<DeadLetter> awaitLetters(long ever) {
        keepHouseUntil(store, "the letters are sent", () -> group.info().deadLetters() == ever);
        return group.deadLetters(StreamId.MIN, Integer.MAX_VALUE);
    }

    private void trimAwayItsSegment() {
        fill(stream, 5000);
        stream.trim(Trim.toLength(0));
        keepHouseUntil(store, "the segment is unlinked", () -> bytesOnDisk("s1/0.seg") == 0);
    }

    private StreamStore salvaged() {
        Path copy = directory.resolveSibling("salvaged");
        assertThat(StreamStore.salvage(directory, copy).problems()).isEmpty();
        return closeLater(StreamStore.open(copy));
    }
}
