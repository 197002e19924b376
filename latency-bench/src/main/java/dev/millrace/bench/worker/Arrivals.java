package dev.millrace.bench.worker;

import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Slice;
import dev.millrace.bench.message.Message;
import dev.millrace.bench.message.Sink;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** Checks that messages arrive intact and in each sender's order, and times the paced ones. */
final class Arrivals implements Sink {
    private static final int SENDER_SHIFT = 40;

    private final Load load;
    private final Message message;
    private final boolean paced;
    // The warm-up's too. A branch to leave them out would have the receiver compiled again as the timing starts.
    private final long[] latenciesNs;
    private final long[] nextNumbers;
    private final boolean sharesMessages;
    private long count;
    private long numberSum;

    Arrivals(Load load) {
        this.load = load;
        message = Message.of(load.payload());
        nextNumbers = IntStream.range(0, load.senders())
                .mapToLong(Arrivals::firstNumberOf)
                .toArray();
        paced = load.ratePerSecond() != 0;
        latenciesNs = new long[paced ? Math.toIntExact(load.total()) : 0];
        sharesMessages = load.compete();
    }

    static long firstNumberOf(int sender) {
        return (long) sender << SENDER_SHIFT;
    }

    @Override
    public void onMessage(long stampNs, long number, long digest) {
        if (paced) {
            latenciesNs[(int) count] = System.nanoTime() - stampNs;
        }
        int sender = (int) (number >>> SENDER_SHIFT);
        long expected = nextNumbers[sender];
        if ((sharesMessages ? number < expected : number != expected) || digest != message.digest(number)) {
            throw new IllegalStateException("Message %d arrived %s."
                    .formatted(number, digest == message.digest(number) ? "in place of " + expected : "damaged"));
        }
        nextNumbers[sender] = number + 1;
        numberSum += number;
        count++;
    }

    long count() {
        return count;
    }

    Outcome toOutcome(long startNs, long endNs, long allocatedBytes) {
        Histogram latencies = Outcome.newHistogram();
        Arrays.stream(latenciesNs).skip(load.warmUp()).forEach(latencies::recordValue);
        return new Outcome(startNs, endNs, count, numberSum, allocatedBytes, Map.of(), Outcome.encode(latencies));
    }

    /** The timed slices. {@code tripsNs} has the trip that followed each slice, the warm-up's too. */
    List<Slice> slices(long[] tripsNs) {
        List<Slice> slices = new ArrayList<>();
        for (int i = 1; i < tripsNs.length; i++) {
            int first = i * load.slice();
            if (first >= load.warmUp()) {
                long[] sorted = Arrays.copyOfRange(latenciesNs, first, first + load.slice());
                Arrays.sort(sorted);
                slices.add(new Slice(tripsNs[i - 1], tripsNs[i], sorted[(sorted.length - 1) / 2]));
            }
        }
        return slices;
    }
}
