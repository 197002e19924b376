package example;

import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.bytes.BytesReader;
import dev.millrace.bytes.BytesWriter;
import dev.millrace.gateway.Gateway;
import dev.millrace.gateway.GatewayOptions;
import java.nio.file.Path;
import net.openhft.chronicle.queue.ChronicleQueue;

/** Passes a text through a Chronicle Queue and then a stream, with a gateway running, and prints it. */
public final class Neighbours {
    private static final Field SYMBOL = Field.of("symbol");

    private Neighbours() {}

    public static void main(String[] args) {
        try (StreamStore store = StreamStore.open(Path.of(args[0], "store"));
                ChronicleQueue queue = ChronicleQueue.single(Path.of(args[0], "queue").toString())) {
            Gateway.start(store, GatewayOptions.defaults().withPort(0)).close();
            queue.createAppender().writeText("ESZ6");
            String symbol = queue.createTailer().readText();

            MappedStream orders = store.stream("orders");
            BytesWriter.create()
                    .put(orders.writer().begin(), SYMBOL, 16, bytes -> bytes.writeUtf8(symbol))
                    .commit();
            orders.range(
                    StreamId.MIN,
                    StreamId.MAX,
                    1,
                    entry -> System.out.println(
                            "passed " + BytesReader.create().view(entry, SYMBOL).readUtf8()));
        }
    }
}
