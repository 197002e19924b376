package dev.millrace.bench.jmh;

import dev.millrace.bench.peer.MillraceEntries;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Every hot call. An iteration is a fixed number of calls, not a fixed time, so that a backlog can be built beforehand
 * and no setup is counted. Each crosses several segments.
 */
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(HotCalls.CALLS)
@Warmup(iterations = 3)
@Measurement(iterations = 5)
@Fork(1)
public class HotCalls {
    static final int CALLS = 1_000_000;
    private static final int BATCH = 100;

    /** For JMH. */
    public HotCalls() {}

    @Benchmark
    public void append(Fixture fixture) {
        for (int i = 0; i < CALLS; i++) {
            fixture.binary.encode(fixture.writer.begin(), 0, i).commit();
        }
    }

    /** As {@link #append}, without reading the clock. */
    @Benchmark
    public void appendWithOwnId(Fixture fixture) {
        long millis = fixture.writer.lastIdMillis() + 1;
        for (int i = 0; i < CALLS; i++) {
            fixture.binary.encode(fixture.writer.begin(millis, i), 0, i).commit();
        }
    }

    @Benchmark
    public void appendOrder(Fixture fixture) {
        for (int i = 0; i < CALLS; i++) {
            fixture.order.encode(fixture.writer.begin(), 0, i).commit();
        }
    }

    @Benchmark
    public void appendInBatches(Fixture fixture) {
        for (int i = 0; i < CALLS; i += BATCH) {
            fixture.writer.beginBatch();
            for (int j = 0; j < BATCH; j++) {
                fixture.binary.encode(fixture.writer.begin(), 0, j).commit();
            }
            fixture.writer.commitBatch();
        }
    }

    @Benchmark
    public long read(Backlog backlog) {
        for (int i = 0; i < CALLS; i += BATCH) {
            expect(BATCH, backlog.reader.poll(backlog.read, BATCH));
        }
        return backlog.digests;
    }

    @Benchmark
    public long seekAndRead(Backlog backlog) {
        for (int i = 0; i < CALLS; i++) {
            // To any nanosecond of one millisecond.
            backlog.reader.seekAfter(backlog.middle.millis(), i * 977L % 1_000_000);
            expect(1, backlog.reader.poll(backlog.read, 1));
        }
        return backlog.digests;
    }

    @Benchmark
    public long deliverAndAcknowledge(Backlog backlog) {
        for (int i = 0; i < CALLS; i += BATCH) {
            expect(BATCH, backlog.consumer.poll(backlog.readAndAcknowledge, BATCH));
        }
        return backlog.digests;
    }

    @Benchmark
    public long deliverClaimAndAcknowledge(Backlog backlog) {
        for (int i = 0; i < CALLS; i += BATCH) {
            expect(BATCH, backlog.consumer.poll(backlog.read, BATCH));
            for (int claimed = 0; claimed < BATCH; ) {
                claimed += backlog.consumer.claim(0, backlog.readAndAcknowledge, BATCH - claimed);
            }
        }
        return backlog.digests;
    }

    @Benchmark
    public void produceAndDrain(Lane lane) {
        // JMH would give a Fixture parameter a store of its own.
        Fixture fixture = lane.fixture;
        for (int i = 0; i < CALLS; i += BATCH) {
            for (int j = 0; j < BATCH; j++) {
                fixture.binary.encode(lane.producer.begin(), 0, j).commit();
            }
            for (int drained = 0; drained < BATCH; ) {
                drained += fixture.writer.drain(BATCH);
            }
        }
    }

    @Benchmark
    public void appendAndReadMarshallable(Marshalling values) {
        for (int i = 0; i < CALLS; i++) {
            values.quote.price = i;
            values.out
                    .put(values.writer.begin(), MillraceEntries.DATA, 64, values.quote)
                    .commit();
            expect(1, values.reader.poll(values.read, 1));
        }
    }

    private static void expect(int expected, int handled) {
        if (handled != expected) {
            throw new IllegalStateException("A poll handled " + handled + " entries of " + expected + ".");
        }
    }
}
