package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.stage.TimerTarget;
import dev.millrace.internal.store.handle.StreamHandle;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.testing.Chain;
import dev.millrace.testing.StageFixture;
import java.time.Duration;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A stage's timers through packing, backups, take-overs and fresh starts. */
class StageTimersTest extends StageFixture {
    private static final String PAGES = "[.]timers";
    // A quiet queue may keep 16 KiB open, beside its packed pages.
    private static final int IDLE_BYTES = 32 << 10;
    private static final int CANCEL = 9999;

    private final long[] first = {0};
    // An order sets a timer, unless it cancels the first. A timer gives an output.
    private final StageHandler timing = (entry, out) -> {
        long number = entry.getLong(NUMBER);
        if (out.input() == prices) {
            out.begin().put(NUMBER, number).commit();
        } else if (number == CANCEL) {
            out.cancel(first[0]);
        } else {
            long ticket = out.schedule(prices, START_MILLIS + 1)
                    .put(NUMBER, number)
                    .put(HASH, new byte[500])
                    .commit();
            first[0] = number == 1 ? ticket : first[0];
        }
    };

    private int runTiming() {
        try (Stage stage = join().state(state).open()) {
            return stage.poll(timing, Integer.MAX_VALUE);
        }
    }

    private OpenStream pinPrices() {
        return ((StreamHandle) prices).ref().pin();
    }

    @Test
    void aReplayFromTheStartSetsNoneAgainThoughTheirSpaceHasComeBack() {
        put(orders, LongStream.rangeClosed(1, 1000).toArray());
        put(orders, CANCEL);
        runTiming();
        clock.advance(Duration.ofDays(3).toMillis());
        keepHouseUntil(store, "they have fired, and are packed", () -> bytesOnDisk(PAGES) <= IDLE_BYTES);
        runTiming();
        store.close();
        use(openDriven());

        assertThat(runTiming()).isEqualTo(2000);

        assertThat(prices.scheduledCount()).isZero();
        assertThat(numbersIn(prices)).isEqualTo(numbersIn(even)).isEqualTo(numbers(2, 1000));
        // A journal that ended before the cancel's step would be out of step.
        try (OpenStream open = pinPrices();
                TimerTarget timers =
                        open.engine().timersOf(store.stream(JOURNAL).identity())) {
            assertThat(timers.takeOver()).isEqualTo(1001);
        }
    }

    @Test
    void aBackupHoldsBackOnlyNewTimersAndOneThatDiesOnlyUntilTheNextSync() {
        put(orders, 1);
        runTiming();
        put(orders, 2);
        try (Stage stage = join().state(state).open();
                StreamWriter writer = prices.writer();
                OpenStream open = pinPrices()) {
            AutoCloseable unused = open.schedules().queue().holdNewStageTimers();
            stage.poll(timing, 9);
            clock.advance(1);

            assertThat(writer.drain(9)).isOne();
            keepHouseUntil(store, "the second fires", () -> writer.drain(9) == 0 && prices.length() == 2);
        }
    }

    @Test
    void aStandbyWithoutStateHasTheFirstTimerThatItsStageSet() {
        Stage active = join().open();
        try (Stage standby = join().standby()) {
            put(orders, 1);
            active.poll(timing, 9);
            standby.poll(timing, 9);
            active.close();
            clock.advance(1);

            keepHouseUntil(store, "the standby has had it", () -> standby.poll(timing, 9) == 0 && even.length() == 1);
        }
        assertThat(numbersIn(even)).containsExactly(1L);
    }

    @Test
    void aStageThatStartsAfreshGetsItsEarlierTimersAsPlainEntries() {
        put(orders, 1, 2);
        runTiming();
        store.deleteStream(JOURNAL);
        even.moveStage(RISK, orders, idOf(2));
        even.moveStage(RISK, prices, StreamId.MIN);
        put(orders, 3);
        runTiming();
        clock.advance(1);
        keepHouseUntil(store, "they fire", () -> prices.length() == 3);

        runTiming();

        assertThat(numbersIn(even)).containsExactly(1L, 2L, 3L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "later", "other fields", "cancel"})
    void aReplayThatGivesOtherTimersStopsAndLosesNone(String change) {
        put(orders, 1, 2, 3);
        runTiming();
        StageHandler changed = (entry, out) -> {
            if (entry.getLong(NUMBER) != 2) {
                timing.onEntry(entry, out);
            } else if (change.equals("cancel")) {
                timing.onEntry(entry, out);
                out.cancel(first[0]);
            } else if (!change.equals("none")) {
                out.schedule(prices, START_MILLIS + (change.equals("later") ? 2 : 1))
                        .put(NUMBER, change.equals("later") ? 2 : 7)
                        .put(HASH, new byte[500])
                        .commit();
            }
        };
        try (Stage stage = join().state(state).open();
                Stage standby = join().standby()) {
            assertThatThrownBy(() -> stage.poll(changed, 9)).hasMessageContaining("step 3, and has other timers");
            assertThatThrownBy(() -> standby.poll(changed, 9)).hasMessageContaining("step 3, and has other timers");
        }

        clock.advance(1);
        keepHouseUntil(store, "they fire", () -> prices.length() == 3);
        runTiming();
        assertThat(numbersIn(even)).containsExactly(1L, 2L, 3L);
    }

    @Test
    void aSnapshotOrAnUncheckedReplayLetsTheTimersChange() {
        put(orders, 1, 2);
        runTiming();
        try (Stage stage = join().state(state).uncheckedReplay().open()) {
            assertThat(stage.poll((entry, out) -> {}, 9)).isEqualTo(2);
        }
        try (Stage stage = join().state(state).open()) {
            stage.poll(timing, 9);
            stage.snapshot();
        }
        put(orders, 3);
        try (Stage stage = join().state(state).open()) {
            assertThat(stage.poll((entry, out) -> {}, 9)).isOne();
        }
    }

    @Test
    void theSameTimersPassTheCheckWhateverWasBuiltBeforeThem() {
        StageHandler varied = (entry, out) -> {
            Random random = new Random(entry.getLong(NUMBER) * 7919);
            EntryBuilder timer = out.schedule(prices, 2 * START_MILLIS);
            for (int fields = 1 + random.nextInt(9); fields > 0; fields--) {
                Field field = Field.of("f".repeat(1 + random.nextInt(12)));
                switch (random.nextInt(5)) {
                    case 0 -> timer.put(field, random.nextLong() >> random.nextInt(64));
                    case 1 -> timer.put(field, "x".repeat(random.nextInt(1 << random.nextInt(14))));
                    case 2 -> timer.putDecimal(field, random.nextInt(), 2);
                    case 3 -> timer.put(field, 'c');
                    default -> timer.putAll(entry);
                }
            }
            timer.commit();
        };
        for (int round = 0; round < 20; round++) {
            put(orders, LongStream.rangeClosed(round * 20 + 1, round * 20 + 20).toArray());
            try (Stage stage = join().state(state).open()) {
                stage.poll(varied, round == 0 ? 10 : 20);
                stage.snapshot();
                stage.poll(varied, Integer.MAX_VALUE);
            }
        }
        assertThat(prices.scheduledCount()).isEqualTo(400);
    }

    @Test
    void aStandbyThatTakesOverQueuesTheTimersThatItsStageLeftOut() {
        Stage active = join().state(state).open();
        try (Stage standby = join().state(new Chain()).standby()) {
            put(orders, 1);
            // The queue lacks the timer, as it does until a replay has mended a power loss.
            active.poll((entry, out) -> {}, 9);
            assertThat(standby.poll(timing, 9)).isOne();
            active.close();
            clock.advance(1);

            keepHouseUntil(store, "the standby has had it", () -> standby.poll(timing, 9) == 0 && even.length() == 1);
        }
        assertThat(numbersIn(even)).containsExactly(1L);
    }

    @Test
    void anInputWhoseTimersAreOutIsNoDeadLetter() {
        MappedStream dead = store.stream("dead");
        put(orders, 1);
        StageHandler spoilt = (entry, out) -> {
            timing.onEntry(entry, out);
            out.begin().abortAsFailed();
        };
        try (Stage stage = join().state(state).deadLetters(dead, 1).open()) {
            assertThatThrownBy(() -> stage.poll(spoilt, 9)).hasMessageContaining("Nothing of the batch");
        }
        StageHandler failing = (entry, out) -> {
            throw new ArithmeticException("only this time");
        };
        try (Stage stage = join().state(state).deadLetters(dead, 1).open()) {
            assertThatThrownBy(() -> stage.poll(failing, 9)).hasMessage("only this time");
            assertThat(stage.poll(timing, 9)).isOne();
        }
        assertThat(dead.length()).isZero();
        assertThat(prices.scheduledCount()).isOne();
    }
}
