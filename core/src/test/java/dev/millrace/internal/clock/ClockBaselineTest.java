package dev.millrace.internal.clock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ClockStep;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.LongStream;
import org.agrona.BufferUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClockBaselineTest {
    private static final long OFFSET = 1_700_000_000_000L;

    private final ClockBaseline baseline =
            new ClockBaseline(new UnsafeBuffer(BufferUtil.allocateDirectAligned(ClockBaseline.BYTES, 8)));

    @BeforeEach
    void start() {
        baseline.start(1, 0, OFFSET);
    }

    @ParameterizedTest
    @ValueSource(longs = {5_000, -5_000, 31_536_000_000L, -1_699_999_000_000L})
    void aStepIsBelievedOnceItHasLastedAMinute(long step) {
        assertThat(believes(10_000, step)).isFalse();
        assertThat(believes(69_999, step)).isFalse();

        assertThat(believes(71_000, step)).isTrue();

        assertThat(baseline.offset()).isEqualTo(OFFSET + step);
        assertThat(baseline.lastStep())
                .contains(new ClockStep(
                        Instant.ofEpochMilli(OFFSET + step + 10_000),
                        Duration.ofMillis(step),
                        ClockStep.Status.BELIEVED));
        assertThat(believes(72_000, 0)).as("the way back is a step too").isFalse();
    }

    @Test
    void theMinuteStartsAgainIfTheClockComesBackOrStepsOn() {
        believes(0, 9_000);
        assertThat(believes(50_000, 0)).isTrue();
        assertThat(believes(70_000, 9_000)).isFalse();
        assertThat(believes(140_000, 99_000)).isFalse();
    }

    @Test
    void smallCorrectionsAreFollowedHoweverFarTheyGo() {
        assertThat(LongStream.rangeClosed(1, 100)).allMatch(second -> believes(1000 * second, 900 * second));
        assertThat(baseline.lastStep()).isEmpty();
    }

    private boolean believes(long monotonic, long step) {
        return baseline.believes(OFFSET + monotonic + step, monotonic, baseline.offset(), baseline.doubted());
    }
}
