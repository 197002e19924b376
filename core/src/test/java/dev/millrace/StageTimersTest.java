package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.stage.TimerTarget;
import dev.millrace.internal.store.handle.StreamHandle;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.testing.StageFixture;
import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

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
}
