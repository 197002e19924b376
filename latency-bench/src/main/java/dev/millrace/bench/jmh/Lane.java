package dev.millrace.bench.jmh;

import dev.millrace.StreamProducer;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** A producer of the fixture's stream. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls the setup method.
public class Lane {
    Fixture fixture;
    StreamProducer producer;

    /** For JMH. */
    public Lane() {}

    @Setup(Level.Trial)
    public void open(Fixture fixture) {
        this.fixture = fixture;
        producer = fixture.stream.producer("producer");
        // Or the housekeeper would move entries that the benchmark is waiting to drain.
        fixture.writer.drainOnlyWhenAsked();
    }
}
