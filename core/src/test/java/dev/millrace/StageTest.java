package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StageTest extends StoreFixture {
    private static final Name NAME = Name.of("matching");
    private static final Field PAYLOAD = Field.of("payload");
    /** Input n has n mod 3 outputs, numbered from 10 n. */
    private static final StageHandler FAN_OUT = (input, out) -> {
        for (int i = 0; i < input.getLong(NUMBER) % 3; i++) {
            out.begin().put(NUMBER, 10 * input.getLong(NUMBER) + i).commit();
        }
    };

    private StreamStore store;
    private MappedStream orders;
    private MappedStream fills;
    private @Nullable StreamWriter otherWriter;

    @BeforeEach
    void openStreams() {
        store = openDriven();
        orders = store.stream(Name.of("orders"), SMALL_SEGMENTS);
        fills = store.stream(Name.of("fills"), SMALL_SEGMENTS);
    }

    private Stage openStage(boolean throughLane) {
        otherWriter = throughLane ? fills.writer() : null;
        return fills.stage(NAME, orders);
    }

    private List<Long> outputs() {
        if (otherWriter != null) {
            otherWriter.drain(Integer.MAX_VALUE);
        }
        return numbersIn(fills);
    }

    private static List<Long> fannedOut(long first, long last) {
        return LongStream.rangeClosed(first, last)
                .flatMap(n -> LongStream.range(10 * n, 10 * n + n % 3))
                .boxed()
                .toList();
    }

    private static void copy(Path from, Path to) {
        try {
            assertThat(new ProcessBuilder("cp", "-r", from.toString(), to.toString())
                            .start()
                            .onExit()
                            .join()
                            .exitValue())
                    .isZero();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void runAll() {
        try (Stage stage = fills.stage(NAME, orders)) {
            stage.poll(FAN_OUT, Integer.MAX_VALUE);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHandlerThatThrowsPublishesNothingAndGetsTheInputAgain(boolean throughLane) {
        fill(orders, 5);
        Stage stage = openStage(throughLane);
        stage.poll(FAN_OUT, 3);
        for (int before : new int[] {0, 1, 2}) {
            assertThatThrownBy(() -> stage.poll(
                            (input, out) -> {
                                IntStream.range(0, before)
                                        .forEach(
                                                i -> out.begin().put(NUMBER, -1).commit());
                                out.begin().put(NUMBER, -2);
                                throw new ArithmeticException("bad order");
                            },
                            9))
                    .hasMessage("bad order");
        }

        assertThat(outputs()).isEqualTo(fannedOut(1, 3));
        assertThat(orders.readers()).extracting(ReaderInfo::lag).containsExactly(2L);
        assertThat(stage.poll(FAN_OUT, 9)).isEqualTo(2);
        assertThat(outputs()).isEqualTo(fannedOut(1, 5));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void outputsOfEverySizeAppearOnlyWhenTheHandlerReturns(boolean throughLane) {
        fill(orders, 300);
        Random random = new Random(16);
        List<String> expected = new ArrayList<>();
        Stage stage = openStage(throughLane);
        stage.poll(
                (input, out) -> {
                    int before = outputs().size();
                    for (int i = random.nextInt(4); i > 0; i--) {
                        int length = new int[] {1, 100, 3000, 40_000}[random.nextInt(4)];
                        EntryBuilder entry = out.begin().put(NUMBER, i);
                        if (random.nextBoolean()) {
                            entry.claim(PAYLOAD, length).setMemory(0, length, (byte) 'x');
                        } else {
                            entry.put(PAYLOAD, "x".repeat(length));
                        }
                        if (random.nextInt(5) > 0) {
                            entry.commit();
                            expected.add("matching %d %d %s".formatted(input.ordinal(), i, "x".repeat(length)));
                        }
                    }
                    assertThat(fills.length()).isEqualTo(before);
                },
                999);

        outputs();
        List<String> found = new ArrayList<>();
        fills.range(
                StreamId.MIN,
                StreamId.MAX,
                9999,
                entry -> found.add("%s %d %d %s"
                        .formatted(
                                entry.producer().orElseThrow(),
                                entry.producerNumber(),
                                entry.getLong(NUMBER),
                                entry.getString(PAYLOAD))));
        assertThat(found).isEqualTo(expected);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFailedOutputThatTheHandlerIgnoresSpoilsTheRest(boolean throughLane) {
        fills.configure(settings -> settings.withMaxEntryBytes(1024));
        fill(orders, 1);
        Stage stage = openStage(throughLane);

        assertThatThrownBy(() -> stage.poll(
                        (input, out) -> {
                            out.begin().put(NUMBER, 1).commit();
                            assertRefused(
                                    Reason.TOO_LARGE,
                                    () -> out.begin().put(PAYLOAD, "x".repeat(2000)),
                                    "maxEntryBytes");
                        },
                        1))
                .hasMessageContaining("Nothing of the batch");

        assertThat(stage.poll(FAN_OUT, 1)).isOne();
        assertThat(outputs()).containsExactly(10L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void thePositionOutlivesSilenceAndTrimsOfBothStreams(boolean throughLane) {
        fill(orders, 10_000);
        try (Stage stage = openStage(throughLane)) {
            stage.poll(FAN_OUT, 5000);
            stage.poll((input, out) -> {}, 4998);
        }
        outputs();
        fills.trim(Trim.toLength(0));
        orders.trim(Trim.toLength(2));
        keepHouse(store);
        store.close();
        openStreams();
        otherWriter = null;

        runAll();
        assertThat(outputs()).isEqualTo(fannedOut(9999, 10_000));
    }

    @Test
    void itMovesBetweenTheRoleAndItsLaneInOrder() {
        fill(orders, 30);
        Stage stage = openStage(true);
        stage.poll(FAN_OUT, 10);
        Objects.requireNonNull(otherWriter).close();
        otherWriter = null;
        stage.poll(FAN_OUT, 10);
        assertThat(outputs()).isEqualTo(fannedOut(1, 20));

        CompletableFuture<StreamWriter> asking = CompletableFuture.supplyAsync(fills::writer);
        Await.until("it hands over", () -> stage.poll(FAN_OUT, 0) == 0 && asking.isDone());
        otherWriter = asking.join();
        stage.poll(FAN_OUT, 10);
        assertThat(fills.length()).isEqualTo(fannedOut(1, 20).size());
        assertThat(outputs()).isEqualTo(fannedOut(1, 30));
    }

    @Test
    void twoStagesAndAProducerShareAnOutput() {
        fill(orders, 100);
        Stage one = fills.stage(NAME, orders);
        Stage other = fills.stage("other", orders);
        StreamProducer producer = fills.producer("manual");
        for (int i = 0; i < 30; i++) {
            producer.begin().put(NUMBER, 0).commit();
            one.poll(FAN_OUT, 7);
            other.poll(FAN_OUT, 5);
        }

        Map<String, List<Long>> byProducer = new HashMap<>();
        fills.range(
                StreamId.MIN,
                StreamId.MAX,
                999,
                entry -> byProducer
                        .computeIfAbsent(entry.producer().orElseThrow().toString(), name -> new ArrayList<>())
                        .add(entry.getLong(NUMBER)));
        assertThat(byProducer)
                .isEqualTo(Map.of(
                        "matching",
                        fannedOut(1, 100),
                        "other",
                        fannedOut(1, 100),
                        "manual",
                        Collections.nCopies(30, 0L)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void backPressureComesBetweenInputsAndNeverInsideAHandler(boolean throughLane) {
        fills.configure(settings -> settings.withMaxBacklog(4).withLaneCapacity(4));
        StreamReader slow = fills.reader("slow");
        fill(orders, 3);
        StageHandler ten = (input, out) ->
                LongStream.range(0, 10).forEach(i -> out.begin().put(NUMBER, i).commit());
        Stage stage = openStage(throughLane);

        assertThat(stage.poll(ten, 9)).isOne();
        assertThat(outputs()).hasSize(10);
        Await.until("all are through", () -> {
            stage.poll(ten, 9);
            assertThat(fills.readers().get(0).lag()).isLessThan(14);
            slow.poll(entry -> {}, 3);
            return outputs().size() == 30;
        });
    }

    @Test
    void aSecondOpeningIsRefusedOrWaitsWithItsStateReady() {
        fill(orders, 9);
        Stage first = fills.stage(NAME, orders);
        StreamStore elsewhere = openDriven();
        assertRefused(
                Reason.ROLE_HELD,
                () -> elsewhere.stream("fills").stage(NAME, elsewhere.stream("orders")),
                "stage 'matching'",
                Long.toString(ProcessHandle.current().pid()),
                "standby");
        Stage standby = elsewhere.stream("fills").standby(NAME, elsewhere.stream("orders"));
        standby.replayAfter(StreamId.MIN);
        List<String> seen = new ArrayList<>();
        StageHandler noting = (input, out) -> {
            seen.add(input.getLong(NUMBER) + (out.isReplaying() ? " again" : ""));
            FAN_OUT.onEntry(input, out);
        };

        first.poll(FAN_OUT, 2);
        assertThat(standby.poll(noting, 9)).isEqualTo(2);
        first.poll(FAN_OUT, 1);
        assertThat(standby.isActive()).isFalse();
        first.close();
        Await.until("it takes over", () -> standby.poll(noting, 1) >= 0 && seen.size() == 5);

        assertThat(seen).containsExactly("1 again", "2 again", "3 again", "4", "5");
        assertThat(outputs()).isEqualTo(fannedOut(1, 5));
    }

    @Test
    void retentionKeepsWhatAStageNeedsToRebuildItsState() {
        orders.configure(settings -> settings.withRetainEntries(1).withKeepUnacknowledged(true));
        Stage stage = fills.stage(NAME, orders);
        stage.replayAfter(StreamId.MIN);
        fill(orders, 5000);
        StreamId[] saved = {StreamId.MIN};
        stage.poll(FAN_OUT, 3000);
        stage.snapshot(position -> saved[0] = position);
        stage.poll(FAN_OUT, 1000);
        stage.close();
        keepHouseUntil(store, "it is trimmed", () -> orders.length() <= 2000);

        Stage restarted = fills.stage(NAME, orders);
        assertRefused(Reason.OUT_OF_STEP, () -> restarted.replayAfter(StreamId.MIN), "trimmed", "later snapshot");
        assertRefused(Reason.OUT_OF_STEP, () -> restarted.replayAfter(orders.lastId()), "earlier snapshot");
        restarted.replayAfter(saved[0]);
        List<Long> replayed = new ArrayList<>();
        restarted.poll(
                (input, out) -> {
                    if (out.isReplaying()) {
                        replayed.add(input.getLong(NUMBER));
                    }
                    FAN_OUT.onEntry(input, out);
                },
                9999);
        assertThat(replayed).isEqualTo(numbers(3001, 4000));
        assertThat(outputs()).isEqualTo(fannedOut(1, 5000));
    }

    @Test
    void aCopyToAnotherStoreKeepsIdsAndTakesTheRoleFromASequencer() {
        fill(orders, 500);
        orders.delete(orders.range(StreamId.MIN, StreamId.MAX, 9).get(3).id());
        StreamStore other = closeLater(StreamStore.open(directory.resolveSibling("other")));
        MappedStream copy = other.stream("copy");
        copy.sequencer().doWork();
        StageHandler copying = (input, out) ->
                out.begin(input.idMillis(), input.idSequence()).putAll(input).commit();
        Stage stage = copy.stage(NAME, orders);

        assertThat(stage.poll(copying, 999)).isEqualTo(499);
        assertThat(copy.range(StreamId.MIN, StreamId.MAX, 999))
                .isEqualTo(orders.range(StreamId.MIN, StreamId.MAX, 999));
        other.close();
        assertThatThrownBy(() -> stage.poll(copying, 1)).hasMessageContaining("closed");
        assertThat(orders.readers().get(0).holder()).isNull();

        Stage shut = fills.stage("shut out", orders);
        fills.writer();
        assertRefused(Reason.ROLE_HELD, () -> shut.poll(copying, 1), "needs it to give IDs");
    }

    @Test
    void aTrimPastThePositionStopsItUntilItIsMoved() {
        fill(orders, 9);
        Stage stage = fills.stage(NAME, orders);
        stage.poll(FAN_OUT, 2);
        orders.trim(Trim.toLength(3));

        assertRefused(Reason.OUT_OF_STEP, () -> stage.poll(FAN_OUT, 9), "missed 4 entries", "moveStage");
        assertRefused(Reason.ROLE_HELD, () -> fills.moveStage(NAME, orders, StreamId.MIN), "Close it");
        stage.close();
        assertRefused(Reason.OUT_OF_STEP, this::runAll, "missed 4 entries");
        fills.moveStage(NAME, orders, StreamId.MIN);
        runAll();
        fills.moveStage(
                NAME, orders, orders.range(StreamId.MIN, StreamId.MAX, 1).get(0).id());
        runAll();

        assertThat(outputs()).containsExactly(10L, 20L, 21L, 70L, 80L, 81L, 80L, 81L);
        fills.range(
                StreamId.MIN,
                StreamId.MAX,
                99,
                entry -> assertThat(entry.producer()).contains(NAME));
    }

    @Test
    void itFollowsRenamesAndRefusesStreamsThatWereMadeAgain() {
        fill(orders, 2);
        runAll();
        store.renameStream(Name.of("orders"), Name.of("yesterday"));
        fill(orders, 2);
        runAll();
        assertThat(outputs()).isEqualTo(fannedOut(1, 4));

        fill(store.stream("orders"), 9);
        assertRefused(Reason.OUT_OF_STEP, () -> fills.stage(NAME, store.stream("orders")), "read another stream");
        assertRefused(
                Reason.OUT_OF_STEP, () -> store.stream("new fills").stage(NAME, orders), "written to another stream");
        assertThat(fills.removeProducer(NAME)).isTrue();
        assertRefused(Reason.OUT_OF_STEP, this::runAll, "removed from the output");
        assertThat(orders.removeReader(NAME)).isTrue();
        runAll();
        orders.removeReader(NAME);
        assertRefused(Reason.OUT_OF_STEP, this::runAll, "removed from the input");
    }

    @Test
    void anInputFromAnOlderCopyIsRefusedEvenOnceItHasGrownAgain() {
        Path original = directory.resolveSibling("input");
        Path backup = directory.resolveSibling("backup");
        for (int round = 0; round < 2; round++) {
            try (StreamStore input = StreamStore.open(original);
                    Stage stage = fills.stage(NAME, input.stream("orders"))) {
                fill(input.stream("orders"), 5);
                stage.poll(FAN_OUT, 9);
            }
            if (round == 0) {
                copy(original, backup);
            }
        }
        MappedStream restored = closeLater(StreamStore.open(backup)).stream("orders");
        fill(restored, 20);

        assertRefused(Reason.OUT_OF_STEP, () -> fills.stage(NAME, restored), "outputs for 5 entries", "input has lost");
    }

    @Test
    void salvageKeepsItsPlace() {
        fill(orders, 20);
        orders.trim(Trim.toLength(15));
        openStage(true).poll(FAN_OUT, 6);
        orders.reader("audit").poll(entry -> {}, 3);
        Path copy = directory.resolveSibling("copy");

        assertThat(StreamStore.salvage(directory, copy).problems()).isEmpty();

        StreamStore salvaged = closeLater(StreamStore.open(copy));
        salvaged.stream("fills").stage(NAME, salvaged.stream("orders")).poll(FAN_OUT, 99);
        assertThat(numbersIn(salvaged.stream("fills"))).isEqualTo(fannedOut(6, 20));
        assertThat(salvaged.stream("orders").reader("audit").poll(entry -> {}, 99))
                .isEqualTo(12);
    }

    @Test
    void anAckedTrimSparesWhatAStageHasNotRead() {
        fill(orders, 9);
        fills.stage(NAME, orders).close();
        assertThat(orders.trim(Trim.toLength(0).withReferences(References.ACKED)))
                .isZero();
        assertThat(orders.delete(orders.lastId(), References.ACKED)).isEqualTo(Deletion.REFERENCED);
        runAll();
        assertThat(orders.trim(Trim.toLength(0).withReferences(References.ACKED)))
                .isEqualTo(9);
    }

    @Test
    void aStandbyThatWasOvertakenSavesNoSnapshot() {
        fill(orders, 9);
        Stage first = fills.stage(NAME, orders);
        Stage standby = fills.standby(NAME, orders);
        standby.replayAfter(StreamId.MIN);
        first.poll(FAN_OUT, 9);
        orders.trim(Trim.toLength(1));

        assertRefused(
                Reason.OUT_OF_STEP,
                () -> standby.snapshot(position -> {
                    throw new AssertionError(position);
                }),
                "missed");
    }

    @Test
    void aHandlerThatKeepsFailingDoesNotHoldUpTheOutput() {
        fill(orders, 1);
        Stage stage = fills.stage(NAME, orders);
        fills.producer("other").begin().put(NUMBER, 7).commit();

        assertThatThrownBy(() -> stage.poll(
                        (input, out) -> {
                            throw new ArithmeticException();
                        },
                        1))
                .isInstanceOf(ArithmeticException.class);
        assertThat(outputs()).containsExactly(7L);
    }

    @Test
    void aReplayLeavesOutWhatAMovePassedOverAlsoAfterSalvage() {
        fill(orders, 9);
        List<Entry> inputs = orders.range(StreamId.MIN, StreamId.MAX, 9);
        orders.delete(inputs.get(0).id());
        try (Stage stage = fills.stage(NAME, orders)) {
            stage.poll(FAN_OUT, 2);
        }
        fills.moveStage(NAME, orders, inputs.get(5).id());
        try (Stage stage = fills.stage(NAME, orders)) {
            stage.poll(FAN_OUT, 1);
        }
        StreamStore.salvage(directory, directory.resolveSibling("copy"));

        for (StreamStore each : List.of(store, closeLater(StreamStore.open(directory.resolveSibling("copy"))))) {
            try (Stage stage = each.stream("fills").stage(NAME, each.stream("orders"))) {
                List<Long> seen = new ArrayList<>();
                stage.replayAfter(StreamId.MIN);
                stage.poll((input, out) -> seen.add(input.getLong(NUMBER) * (out.isReplaying() ? -1 : 1)), 5);
                assertThat(seen).containsExactly(-2L, -3L, -7L, 8L, 9L);
            }
        }
        fill(orders, 2);
        fills.moveStage(NAME, orders, orders.lastId());
        assertThat(replayed()).containsExactly(2L, 3L, 7L, 8L, 9L);
    }

    private List<Long> replayed() {
        List<Long> seen = new ArrayList<>();
        try (Stage stage = fills.stage(NAME, orders)) {
            stage.replayAfter(StreamId.MIN);
            assertThat(stage.isCaughtUp()).isFalse();
            stage.poll((input, out) -> seen.add(input.getLong(NUMBER)), Integer.MAX_VALUE);
            assertThat(stage.isCaughtUp()).isTrue();
        }
        return seen;
    }

    @Test
    void aReplayLeavesOutWhatManyMovesPassedOverOrSaysWhereItCanStart() {
        fill(orders, 2 * 193);
        List<Entry> inputs = orders.range(StreamId.MIN, StreamId.MAX, 999);
        for (int moves = 1; moves <= 193; moves++) {
            try (Stage stage = fills.stage(NAME, orders)) {
                stage.poll(FAN_OUT, 1);
            }
            fills.moveStage(NAME, orders, inputs.get(2 * moves - 1).id());
            if (moves == 192) {
                try (Stage stage = fills.stage(NAME, orders)) {
                    List<Long> seen = new ArrayList<>();
                    stage.replayAfter(StreamId.MIN);
                    stage.poll((input, out) -> seen.add(input.getLong(NUMBER)), 192);
                    assertThat(seen)
                            .isEqualTo(LongStream.range(0, 192)
                                    .mapToObj(n -> 2 * n + 1)
                                    .toList());
                }
            }
        }
        assertRefused(
                Reason.OUT_OF_STEP,
                this::replayed,
                "A replay after " + inputs.get(1).id());
    }

    @Test
    void aSnapshotDoesNotWaitForAnotherStageOfItsThread() {
        fills.configure(settings -> settings.withLaneCapacity(4));
        fill(orders, 9);
        Stage writer = fills.stage("writer", orders);
        writer.poll(FAN_OUT, 0);
        Stage stage = fills.stage(NAME, orders);
        stage.poll(FAN_OUT, 9);
        StreamId[] saved = new StreamId[1];
        stage.snapshot(position -> saved[0] = position);
        assertThat(fills.length()).isZero();

        Path copy = directory.resolveSibling("copy");
        StreamStore.backup(directory, copy);
        StreamStore restored = closeLater(StreamStore.open(copy));
        try (Stage again = restored.stream("fills").stage(NAME, restored.stream("orders"))) {
            again.replayAfter(saved[0]);
            Await.until(
                    "it is through",
                    () -> again.poll(FAN_OUT, 9) == 0
                            && restored.stream("fills").length() == 9);
        }
        assertThat(numbersIn(restored.stream("fills"))).isEqualTo(fannedOut(1, 9));
    }

    @Test
    void salvageKeepsAGapAndTheNumbersOfAnUnsealedCopy() {
        MappedStream synced = open().stream("fills");
        fill(orders, 9);
        try (Stage stage = synced.stage(NAME, orders);
                StreamProducer producer = synced.producer("gateway")) {
            producer.begin(7).put(NUMBER, 7).commit();
            stage.poll(FAN_OUT, 2);
        }
        fill(synced, 9000);
        synced.trim(Trim.toLength(1));
        synced.sync();
        orders.trim(Trim.toLength(3));
        copy(directory, directory.resolveSibling("backup"));

        assertThat(StreamStore.salvage(directory.resolveSibling("backup"), directory.resolveSibling("copy"))
                        .problems())
                .isEmpty();
        StreamStore salvaged = closeLater(StreamStore.open(directory.resolveSibling("copy")));
        assertThat(salvaged.stream("fills").producer("gateway").lastAccepted()).isEqualTo(7);
        assertThatThrownBy(() -> salvaged.stream("fills")
                        .stage(NAME, salvaged.stream("orders"))
                        .poll(FAN_OUT, 9))
                .hasMessageContaining("moveStage");
    }

    @Test
    void misuseIsRefusedWithTheWayOut() {
        fill(orders, 2);
        fills.producer("gateway").close();
        orders.reader("audit").close();
        Stage stage = fills.stage(NAME, orders);
        StageOutput[] kept = new StageOutput[1];
        stage.poll(
                (input, out) -> {
                    assertThat(out.inputEntry()).isSameAs(input);
                    kept[0] = out;
                },
                1);

        assertThatThrownBy(() -> kept[0].inputEntry()).hasMessageContaining("until its handler returns");
        assertThatThrownBy(() -> kept[0].begin()).hasMessageContaining("until its handler returns");
        assertRefused(
                Reason.TOO_LARGE,
                () -> stage.poll(
                        (input, out) -> {
                            while (out.begin().put(NUMBER, 1).commit() > 0) {
                                assertThat(out.isReplaying()).isFalse();
                            }
                        },
                        1),
                "65535 outputs");
        assertThatThrownBy(() -> orders.stage(NAME, orders)).hasMessageContaining("its own output");
        assertThatThrownBy(() -> fills.stage("gateway", orders)).hasMessageContaining("another name");
        assertRefused(Reason.OUT_OF_STEP, () -> fills.stage("audit", orders), "name of a reader");
        stage.close();
        assertThatThrownBy(() -> fills.producer(NAME)).hasMessageContaining("is a stage");
        assertThatThrownBy(() -> orders.reader(NAME)).hasMessageContaining("in its output");
        assertThat(fills.length()).isZero();

        Stage orphan = fills.stage(NAME, orders);
        store.deleteStream(Name.of("fills"));
        assertRefused(Reason.DELETED, () -> orphan.poll(FAN_OUT, 1), "fills");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4000})
    void deletingUnreadInputsStopsAStageUntilItIsMoved(int count) {
        fill(orders, 5000);
        List<Entry> inputs = orders.range(StreamId.MIN, StreamId.MAX, 5000);
        try (Stage stage = fills.stage(NAME, orders)) {
            inputs.subList(0, count).forEach(input -> orders.delete(input.id()));
            keepHouse(store);
            assertRefused(Reason.OUT_OF_STEP, () -> stage.poll(FAN_OUT, 9), "deleted");
        }
        assertThat(outputs()).isEmpty();

        fills.moveStage(NAME, orders, StreamId.MIN);
        runAll();
        assertThat(outputs()).isEqualTo(fannedOut(count + 1, 5000));
    }

    @Test
    void aStateIsNotRebuiltWithoutAnInputThatWasDeleted() {
        fill(orders, 9);
        List<Entry> inputs = orders.range(StreamId.MIN, StreamId.MAX, 9);
        runAll();
        orders.delete(inputs.get(4).id());

        try (Stage stage = fills.stage(NAME, orders)) {
            assertRefused(Reason.OUT_OF_STEP, () -> stage.replayAfter(StreamId.MIN), "deleted");
            stage.replayAfter(inputs.get(5).id());
            assertThat(stage.poll(FAN_OUT, 9)).isEqualTo(3);
        }
    }
}
