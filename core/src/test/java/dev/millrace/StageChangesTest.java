package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException.Reason;
import dev.millrace.testing.StageFixture;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Moving a stage that has a journal, and changing its streams. */
class StageChangesTest extends StageFixture {
    private StageBuilder solo() {
        return store.stage(RISK).from(orders).to(even, odd).state(state);
    }

    @Test
    void everyReplayLeavesOutWhatTheMovesPassedOverAndRepeatsWhatTheyRepeated() {
        put(orders, 1, 3, 5, 7);
        put(prices, 2, 4, 6, 8);
        for (long bad : new long[] {3, 6}) {
            try (Stage stage = join().state(state).open()) {
                while (!stage.isCaughtUp() || !state.numbers.contains(bad - 1)) {
                    stage.poll(sorting(state), 1);
                }
            }
            odd.moveStage(RISK, bad == 3 ? orders : prices, idOf(bad));
        }
        run(join().state(state));
        even.moveStage(RISK, orders, idOf(5));
        run(join().state(state));

        store.deleteStream(SNAPSHOTS);
        assertThat(run(join().state(state))).containsExactly(-1L, -2L, -4L, -5L, -7L, -8L, -7L);
        assertThat(numbersIn(odd)).containsExactly(1L, 5L, 7L, 7L);
    }

    @Test
    void aMoveAcceptsTrimmedAndDeletedInputs() {
        put(orders, 1, 3, 5, 7);
        put(prices, 2, 4, 6, 8);
        try (Stage stage = join().state(state).open()) {
            stage.poll(sorting(state), 4);
        }
        orders.trim(Trim.toLength(1));
        prices.delete(idOf(6));
        assertRefused(
                Reason.OUT_OF_STEP,
                () -> run(join().state(state)),
                "'orders' has missed 3 entries",
                "Its state needs them",
                "moveStage");
        even.moveStage(RISK, orders, StreamId.MIN);
        assertRefused(
                Reason.OUT_OF_STEP, () -> run(join().state(state)), "'prices' needs inputs that have been deleted");
        even.moveStage(RISK, prices, idOf(4));

        run(join().state(state));
        assertThat(state.numbers).containsExactly(2L, 4L, 7L, 8L);
        assertThat(numbersIn(even)).containsExactly(2L, 4L, 8L);
        assertThat(numbersIn(odd)).containsExactly(1L, 3L, 7L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInputFromAnOlderCopyStopsItUntilItIsMoved(boolean joins) {
        Path feed = directory.resolveSibling("feed");
        Path older = directory.resolveSibling("older");
        for (long first : new long[] {1, 3}) {
            try (StreamStore other = StreamStore.open(feed)) {
                orders = other.stream("orders");
                put(orders, first, first + 1);
                run(joins ? join().state(state) : solo());
                if (first == 1) {
                    StreamStore.backup(feed, older);
                }
            }
        }
        orders = closeLater(StreamStore.open(older)).stream("orders");
        put(orders, 13, 14, 15);
        StageBuilder builder = joins ? join().state(state) : solo();
        assertRefused(Reason.OUT_OF_STEP, () -> run(builder), "after 2-0 that the input has lost");

        even.moveStage(RISK, orders, idOf(2));
        assertThat(run(builder)).containsExactly(-1L, -2L, 13L, 14L, 15L);
        store.deleteStream(SNAPSHOTS);
        assertThat(run(builder)).containsExactly(-1L, -2L, -13L, -14L, -15L);
        assertThat(numbersIn(odd)).containsExactly(1L, 3L, 13L, 15L);
    }

    @Test
    void newInputsAndOutputsJoinFromThePresent() {
        MappedStream audit = store.stream("audit");
        MappedStream news = store.stream("news");
        put(orders, 5, 6, 9);
        put(prices, 1, 8);
        put(news, 2, 3);
        try (Stage stage = solo().open()) {
            stage.poll(sorting(state), 1);
            stage.snapshot();
            assertRefused(Reason.ROLE_HELD, () -> even.moveStage(RISK, news, idOf(2)), "Close it");
            stage.poll(sorting(state), 1);
        }
        assertThat(run(join().state(state))).containsExactly(-6L, 1L, 8L, 9L);

        even.moveStage(RISK, news, idOf(2));
        store.deleteStream(SNAPSHOTS);
        for (int round = 0; round < 2; round++) {
            try (Stage stage = join().from(news).to(audit).state(state).open()) {
                stage.poll(
                        (entry, out) -> {
                            sorting(state).onEntry(entry, out);
                            out.to(audit).begin().putAll(entry).commit();
                        },
                        99);
            }
        }
        assertThat(state.numbers).containsExactly(5L, 6L, 1L, 8L, 9L, 3L);
        assertThat(numbersIn(audit)).containsExactly(3L);

        put(news, 4);
        assertThat(run(join().from(news).state(state))).endsWith(4L);
        assertThat(numbersIn(even)).containsExactly(6L, 8L, 4L);
    }

    @Test
    void whatCannotBeTakenUpIsRefusedWithTheRemedy() {
        put(orders, 1, 2);
        run(join().state(state));
        assertRefused(Reason.OUT_OF_STEP, () -> run(solo()), "has read the stream 'prices'", "Keep it");
        assertRefused(
                Reason.OUT_OF_STEP,
                () -> run(store.stage(RISK).from(orders, prices).to(store.stream("other"))),
                "none of the outputs",
                "Keep one");

        odd.removeProducer(RISK);
        assertRefused(Reason.OUT_OF_STEP, () -> run(join()), "producers of stream 'odd'", "once without");
        store.stage(RISK).from(orders, prices).to(even).open().close();
        prices.removeReader(RISK);
        assertRefused(Reason.OUT_OF_STEP, () -> run(join()), "removed from the input's readers", "moveStage");
        even.moveStage(RISK, prices, StreamId.MIN);
        put(prices, 3);
        assertThat(run(join().state(state))).containsExactly(-1L, -2L, 3L);
        assertThat(numbersIn(odd)).containsExactly(1L, 3L);

        orders.reader("audit").close();
        assertRefused(
                Reason.OUT_OF_STEP,
                () -> store.stage("audit").from(orders).to(odd).open(),
                "name of a reader");
    }

    @Test
    void aStageWithoutAJournalIsTakenUpWhereItStands() {
        put(orders, 2, 4, 6, 8, 10);
        put(prices, 1);
        StageHandler copying = (entry, out) -> out.begin().putAll(entry).commit();
        try (Stage stage = even.stage(RISK, orders)) {
            stage.poll(copying, 1);
        }
        even.moveStage(RISK, orders, idOf(4));
        try (Stage stage = even.stage(RISK, orders)) {
            stage.poll(copying, 1);
        }
        StageBuilder grown =
                store.stage(RISK).from(prices, orders).to(odd, even).state(state);
        assertThat(run(grown)).containsExactly(-2L, -6L, 1L, 8L, 10L);
        assertThat(run(grown)).containsExactly(-2L, -6L, -1L, -8L, -10L);
        assertThat(numbersIn(even)).containsExactly(2L, 6L, 8L, 10L);
    }

    @Test
    void aStateThatIsAddedLaterIsBuiltFromTheStart() {
        put(orders, 1, 2);
        run(join());
        assertThat(run(join().state(state))).containsExactly(-1L, -2L);
    }
}
