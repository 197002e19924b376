package dev.millrace.samples.marketdata;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.samples.ChildJvm;
import dev.millrace.samples.marketdata.sbe.MessageHeaderEncoder;
import dev.millrace.samples.marketdata.sbe.TickEncoder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts three strategies, then publishes ticks, each encoded with SBE straight into the log. */
public final class MarketDataFeed {
    static final String STREAM = "ticks";
    static final Field TICK = Field.of("tick");
    static final Field END_OF_SESSION = Field.of("end");

    private static final int TICKS = 100_000;
    private static final int TICK_BYTES = MessageHeaderEncoder.ENCODED_LENGTH + TickEncoder.BLOCK_LENGTH;

    private MarketDataFeed() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        try (StreamStore store = StreamStore.open(Path.of(args[0]));
                StreamWriter writer = store.stream(STREAM).writer()) {
            // The feed does not wait for them. One that starts late replays what it missed, and then is live.
            List<Process> strategies = new ArrayList<>();
            for (String strategy : List.of("vwap", "range", "upticks")) {
                strategies.add(ChildJvm.start(StrategyProcess.class, args[0], strategy));
            }
            publish(writer);
            ChildJvm.awaitSuccess(strategies);
        }
    }

    private static void publish(StreamWriter writer) {
        MessageHeaderEncoder header = new MessageHeaderEncoder();
        TickEncoder tick = new TickEncoder();
        for (int i = 0; i < TICKS; i++) {
            EntryBuilder entry = writer.begin();
            tick.wrapAndApplyHeader(entry.claim(TICK, TICK_BYTES), 0, header)
                    .priceCents(601_200 + 25 * (i % 4))
                    .quantity(1 + i % 4)
                    .instrument(1);
            entry.commit();
        }
        writer.begin().put(END_OF_SESSION, 1).commit();
    }
}
