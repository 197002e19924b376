package dev.millrace.cli;

import dev.millrace.Entry;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.SyncMode;
import dev.millrace.support.Children;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A test with an open store, the command pointed at it, and child processes. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class StoreTest {
    @RegisterExtension
    protected final Children children = new Children();

    @TempDir
    protected Path scratch;

    protected Path directory;
    protected StreamStore store;

    @BeforeEach
    protected void openStore() {
        directory = scratch.resolve("store");
        store = StreamStore.open(directory, StoreOptions.defaults().withSyncMode(SyncMode.ON_DEMAND));
    }

    @AfterEach
    protected void closeStore() {
        store.close();
    }

    protected Cli cli() {
        return new Cli(directory);
    }

    /** Appends an entry with px=N at each of the IDs N-0, from {@code first} to {@code last}. */
    protected MappedStream appendOrders(long first, long last) {
        MappedStream orders = store.stream("orders");
        try (StreamWriter writer = orders.writer()) {
            LongStream.rangeClosed(first, last)
                    .forEach(n -> writer.begin(n, 0).put(Field.of("px"), n).commit());
        }
        return orders;
    }

    protected List<Entry> entriesOf(String stream) {
        return store.findStream(stream).orElseThrow().range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE);
    }
}
