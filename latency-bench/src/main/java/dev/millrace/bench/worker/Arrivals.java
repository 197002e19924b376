package dev.millrace.bench.worker;

import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.Message;
import dev.millrace.bench.peer.Transport;
import java.util.Map;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** Checks that messages arrive intact and in each sender's order, and times the paced ones. */
final class Arrivals implements Transport.Sink {
    private static final int SENDER_SHIFT = 40;

    private final Histogram latencies = Outcome.newHistogram();
    private final Histogram[] histograms = {latencies, Outcome.newHistogram()};
    private final boolean paced;
    private final long[] nextNumbers;
    private final long untimed;
    private final boolean sharesMessages;
    private long count;
    private long numberSum;

    Arrivals(Load load) {
        nextNumbers = IntStream.range(0, load.senders())
                .mapToLong(Arrivals::firstNumberOf)
                .toArray();
        paced = load.ratePerSecond() != 0;
        untimed = load.warmUp();
        sharesMessages = load.compete();
    }

    static long firstNumberOf(int sender) {
        return (long) sender << SENDER_SHIFT;
    }

    @Override
    public void onMessage(long stampNs, long number, long digest) {
        if (paced) {
            // Not a branch, whose first taking would have the receiver compiled again as the timing starts.
            histograms[(int) ((count - untimed) >>> 63)].recordValue(System.nanoTime() - stampNs);
        }
        int sender = (int) (number >>> SENDER_SHIFT);
        long expected = nextNumbers[sender];
        if ((sharesMessages ? number < expected : number != expected) || digest != Message.digest(number)) {
            throw new IllegalStateException("Message %d arrived %s."
                    .formatted(number, digest == Message.digest(number) ? "in place of " + expected : "damaged"));
        }
        nextNumbers[sender] = number + 1;
        numberSum += number;
        count++;
    }

    long count() {
        return count;
    }

    /** During the warm-up, so that the compiler sees a histogram's first values too. */
    void forgetUntimed() {
        histograms[1].reset();
    }

    Outcome toOutcome(long startNs, long endNs, long allocatedBytes) {
        return new Outcome(startNs, endNs, count, numberSum, allocatedBytes, Map.of(), Outcome.encode(latencies));
    }
}
