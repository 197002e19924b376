package dev.millrace.cli.internal.demo;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import java.nio.file.Path;

/** What the demo's processes agree on. */
final class Orders {
    static final String STREAM = "orders";
    static final String GROUP = "risk";
    static final int PER_SECOND = 10_000;

    static final Field NUMBER = Field.of("order");
    /** A NEW, an AMEND and a CANCEL follow one another under each. */
    static final Field KEY = Field.of("key");

    static final int STEPS_PER_KEY = 3;
    static final Field SYMBOL = Field.of("symbol");
    static final Field PRICE = Field.of("price");
    /** {@code System.nanoTime()}, which is one clock for all the processes of a machine. */
    static final Field SENT_NS = Field.of("sent");

    private Orders() {}

    static StreamStore openStore(Path directory) {
        return StreamStore.open(
                directory.resolve("store"), StoreOptions.defaults().withSyncMode(SyncMode.NEVER));
    }

    static EntryBuilder compose(EntryBuilder entry, long order) {
        long sentNs = System.nanoTime();
        return entry.put(NUMBER, order)
                .put(KEY, order / STEPS_PER_KEY)
                .put(SYMBOL, "ESZ6")
                .put(PRICE, 601_200 + 25 * (order % 8))
                .put(SENT_NS, sentNs);
    }
}
