package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.testing.StoreFixture;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.concurrent.EpochClock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A wall clock that steps and comes back harms nothing. */
class ClockGuardTest extends StoreFixture {
    private static final long YEAR_MS = Duration.ofDays(365).toMillis();

    private final AtomicLong step = new AtomicLong();
    private final EpochClock wall = () -> System.currentTimeMillis() + step.get();

    private StreamStore openGuarded() {
        return open(StoreOptions.defaults().withClock(wall).withClockGuard(true).withCallerHousekeeping(true));
    }

    @Test
    void aStepOfAYearTrimsNothingEvenInAProcessThatStartsDuringIt() {
        MappedStream stream = openGuarded().stream("orders");
        fill(stream, 3);

        step.set(YEAR_MS);
        StreamStore newcomer = openGuarded();
        newcomer.stream("orders").configure(settings -> settings.withRetainAge(Duration.ofHours(1)));
        keepHouse(newcomer);
        fill(newcomer.stream("orders"), 1);

        assertThat(numbersIn(stream)).isEqualTo(numbers(1, 4));
        assertThat(stream.lastId().millis()).isCloseTo(System.currentTimeMillis(), within(60_000L));
        assertThat(newcomer.lastClockStep().orElseThrow().status()).isEqualTo(ClockStep.Status.DOUBTED);
        step.set(0);
        ClockStep undone = newcomer.lastClockStep().orElseThrow();
        assertThat(undone.status()).isEqualTo(ClockStep.Status.UNDONE);
        assertThat(undone.size().toMillis()).isCloseTo(YEAR_MS, within(1000L));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, -1})
    void timeOutsAndDelaysThatBeginDuringAStepKeepTheirLength(int direction) {
        StreamStore store = openGuarded();
        ConsumerGroup group = store.stream("orders").createGroup("risk", StreamId.MIN);
        GroupConsumer first = group.consumer("first");
        fill(store.stream("orders"), 3);

        step.set(direction * YEAR_MS);
        first.poll(entry -> {}, 1);
        first.poll(entry -> first.release(entry, entry.ordinal() == 2 ? 3_600_000 : 50), 1);
        first.poll(entry -> first.release(entry, 50), 1);
        step.set(0);

        group.configure(settings -> settings.withIdleTimeout(Duration.ofMillis(50)));
        GroupConsumer second = group.consumer("second");
        Set<Long> again = new HashSet<>();
        keepHouseUntil(store, "both come again", () -> {
            again.addAll(take(second));
            return again.size() >= 2;
        });
        assertThat(again).containsOnly(1L, 3L);
    }

    @Test
    void itIsOnForTheSystemsClockAlone() {
        assertThat(StoreOptions.defaults().clockGuard()).isTrue();
        assertThat(StoreOptions.defaults().withClock(wall).clockGuard()).isFalse();

        StreamStore unguarded = openDriven();
        clock.advance(YEAR_MS);
        assertThat(unguarded.stream("orders").append(Fields.of("n", "1")).millis())
                .isEqualTo(START_MILLIS + YEAR_MS);
        assertThat(unguarded.lastClockStep()).isEmpty();
    }
}
