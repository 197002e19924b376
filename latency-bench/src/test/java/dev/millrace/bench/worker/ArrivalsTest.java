package dev.millrace.bench.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.bench.job.Idle;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Payload;
import dev.millrace.bench.job.Slice;
import dev.millrace.bench.message.Message;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

class ArrivalsTest {
    private static final Load LOAD = Load.of(Payload.ORDER, 10);

    @Test
    void skippedRepeatedAndDamagedMessagesFailTheRound() {
        Arrivals arrivals = new Arrivals(LOAD);
        arrive(arrivals, 0);

        assertThatThrownBy(() -> arrive(arrivals, 2)).hasMessage("Message 2 arrived in place of 1.");
        assertThatThrownBy(() -> arrive(arrivals, 0)).hasMessage("Message 0 arrived in place of 1.");
        assertThatThrownBy(() -> arrivals.onMessage(0, 1, 0)).hasMessage("Message 1 arrived damaged.");
    }

    @Test
    void competingReceiverMaySkipButNotGoBack() {
        Arrivals arrivals = new Arrivals(LOAD.withReceivers(2, true));
        arrive(arrivals, 5);

        assertThatThrownBy(() -> arrive(arrivals, 4)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void latencyRunsFromTheDueTimeAndLeavesOutTheWarmUp() {
        Load load = Load.paced(Payload.ORDER, 10, 1, Idle.SPIN);
        Arrivals arrivals = new Arrivals(load);
        long dueNs = System.nanoTime() - TimeUnit.MINUTES.toNanos(10);
        for (long number = 0; number < load.total(); number++) {
            arrivals.onMessage(dueNs, number, Message.of(Payload.ORDER).digest(number));
        }

        Histogram latencies = arrivals.toOutcome(0, 1, 0).latencies();
        assertThat(load.total()).isEqualTo(12);
        assertThat(latencies.getTotalCount()).isEqualTo(10);
        assertThat(latencies.getMinValue()).isGreaterThan(TimeUnit.MINUTES.toNanos(9));
    }

    @Test
    void eachTimedSliceHasItsOwnMedianAndTheTripsAroundIt() {
        Load load = Load.paced(Payload.ORDER, 100, 0.2, Idle.SPIN).inSlices();
        Arrivals arrivals = new Arrivals(load);
        for (long number = 0; number < load.total(); number++) {
            long dueNs = System.nanoTime() - TimeUnit.MINUTES.toNanos(number);
            arrivals.onMessage(dueNs, number, Message.of(Payload.ORDER).digest(number));
        }

        assertThat(arrivals.slices(new long[] {50, 60, 230}))
                .extracting(
                        Slice::tripBeforeNs,
                        Slice::tripAfterNs,
                        slice -> TimeUnit.NANOSECONDS.toMinutes(slice.medianNs()))
                .containsExactly(tuple(50L, 60L, 14L), tuple(60L, 230L, 24L));
    }

    private static void arrive(Arrivals arrivals, long number) {
        arrivals.onMessage(0, number, Message.of(Payload.ORDER).digest(number));
    }
}
