package dev.millrace.torture;

import dev.millrace.EntryView;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import java.time.Instant;

/** Replays the latest orders and follows the rest. They must be whole and dense, and what it has seen must stay. */
final class OrderReader implements Runnable {
    private final StreamReader reader;
    private final Ledger ledger;
    private long lastOrdinal;

    OrderReader(MappedStream orders, Ledger ledger) {
        this.ledger = ledger;
        if (orders.lastOrdinal() < ledger.get(Part.READER, Ledger.Word.REACHED)) {
            throw new Violation("An order that a reader has seen is gone.");
        }
        reader = orders.readerAfter(StreamId.at(Instant.now().minusSeconds(2)));
    }

    @Override
    public void run() {
        reader.poll(this::check, 256);
    }

    private void check(EntryView order) {
        Workload.requireWhole(order);
        if (lastOrdinal != 0 && order.ordinal() != lastOrdinal + 1) {
            throw new Violation("A reader went from order %d to %d.".formatted(lastOrdinal, order.ordinal()));
        }
        lastOrdinal = order.ordinal();
        ledger.set(Part.READER, Ledger.Word.REACHED, lastOrdinal);
    }
}
