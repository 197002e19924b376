package dev.millrace.samples.marketdata;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.samples.marketdata.sbe.MessageHeaderDecoder;
import dev.millrace.samples.marketdata.sbe.TickDecoder;
import java.nio.file.Path;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** Feeds every tick to one strategy, decoding it where it lies. A reader leaves no trace, so add as many as you like. */
public final class StrategyProcess implements EntryHandler {
    private final MessageHeaderDecoder header = new MessageHeaderDecoder();
    private final TickDecoder tick = new TickDecoder();
    private final Strategy strategy;
    private long ticks;
    private boolean ended;

    private StrategyProcess(Strategy strategy) {
        this.strategy = strategy;
    }

    public static void main(String[] args) {
        StrategyProcess process = new StrategyProcess(Strategy.named(args[1]));
        // With a core to spare, use BusySpinIdleStrategy.
        IdleStrategy idle = new BackoffIdleStrategy();
        try (StreamStore store = StreamStore.open(Path.of(args[0]));
                StreamReader reader = store.stream(MarketDataFeed.STREAM).readerAfter(StreamId.MIN)) {
            while (!process.ended) {
                idle.idle(reader.poll(process, 256));
            }
        }
        System.out.println(args[1] + ": " + process.strategy.result() + " over " + process.ticks + " ticks");
    }

    @Override
    public void onEntry(EntryView entry) {
        if (entry.indexOf(MarketDataFeed.END_OF_SESSION) >= 0) {
            ended = true;
        } else {
            tick.wrapAndApplyHeader(entry.value(MarketDataFeed.TICK), 0, header);
            strategy.onTick(tick.priceCents(), tick.quantity());
            ticks++;
        }
    }
}
