package dev.millrace.testing;

import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StageBuilder;
import dev.millrace.StageHandler;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;

/** A stage from two inputs to two outputs, which sorts numbers into even and odd, and stamps each with a hash of its state. */
public abstract class StageFixture extends StoreFixture {
    protected static final Name RISK = Name.of("risk");
    protected static final Name JOURNAL = Name.of("stage:risk:journal");
    protected static final Name SNAPSHOTS = Name.of("stage:risk:snapshots");
    protected static final Field HASH = Field.of("hash");

    protected final Chain state = new Chain();

    /** The numbers that the handler has been given, and minus each that was a replay. */
    protected final List<Long> calls = new ArrayList<>();

    protected StreamStore store;
    protected MappedStream orders;
    protected MappedStream prices;
    protected MappedStream even;
    protected MappedStream odd;

    @BeforeEach
    protected final void openStreams() {
        use(openDriven());
    }

    protected final void use(StreamStore opened) {
        store = opened;
        orders = store.stream(Name.of("orders"), SMALL_SEGMENTS);
        prices = store.stream(Name.of("prices"), SMALL_SEGMENTS);
        even = store.stream(Name.of("even"), SMALL_SEGMENTS);
        odd = store.stream(Name.of("odd"), SMALL_SEGMENTS);
    }

    protected final StageBuilder join() {
        return store.stage(RISK).from(orders, prices).to(even, odd);
    }

    protected final StageHandler sorting(Chain chain) {
        return (entry, out) -> {
            long number = entry.getLong(NUMBER);
            calls.add(out.isReplaying() ? -number : number);
            out.to(number % 2 == 0 ? even : odd)
                    .begin()
                    .put(NUMBER, number)
                    .put(HASH, chain.add(number))
                    .commit();
        };
    }

    protected final int pollAll(Stage stage) {
        return stage.poll(sorting(state), Integer.MAX_VALUE);
    }

    /** Opens the stage, and gives it all that is waiting. Returns the handler's calls. */
    protected final List<Long> run(StageBuilder builder) {
        calls.clear();
        try (Stage stage = builder.open()) {
            pollAll(stage);
        }
        return calls;
    }

    /** Appends entries whose IDs follow their numbers. */
    protected static void put(MappedStream stream, long... numbers) {
        try (StreamWriter writer = stream.writer()) {
            for (long number : numbers) {
                writer.begin(number, 0).put(NUMBER, number).commit();
            }
        }
    }

    protected static StreamId idOf(long number) {
        return new StreamId(number, 0);
    }
}
