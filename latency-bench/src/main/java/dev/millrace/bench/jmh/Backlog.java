package dev.millrace.bench.jmh;

import dev.millrace.EntryHandler;
import dev.millrace.GroupConsumer;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.bench.message.Sink;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.BenchmarkParams;

/** Enough entries for every iteration to read fresh ones, with a reader and a consumer at their start. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls the setup method.
public class Backlog {
    StreamReader reader;
    GroupConsumer consumer;
    EntryHandler read;
    EntryHandler readAndAcknowledge;
    StreamId middle;
    long digests;

    /** For JMH. */
    public Backlog() {}

    @Setup(Level.Trial)
    public void fill(Fixture fixture, BenchmarkParams params) {
        long iterations =
                params.getWarmup().getCount() + (long) params.getMeasurement().getCount();
        long entries = iterations * HotCalls.CALLS;
        for (long number = 0; number < entries; number++) {
            fixture.binary.encode(fixture.writer.begin(), 0, number).commit();
            if (number == entries / 2) {
                middle = fixture.writer.lastId();
            }
        }
        reader = fixture.stream.readerAfter(StreamId.MIN);
        consumer = fixture.stream.createGroup("group", StreamId.MIN).consumer("consumer");
        Sink sink = (stampNs, number, digest) -> digests += digest;
        read = entry -> fixture.binary.decode(entry, sink);
        readAndAcknowledge = entry -> {
            fixture.binary.decode(entry, sink);
            consumer.ack(entry);
        };
    }
}
