package example;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import java.nio.file.Path;

/** Appends one entry and prints it as read back. */
public final class RoundTrip {
    private RoundTrip() {}

    public static void main(String[] args) {
        try (StreamStore store = StreamStore.open(Path.of(args[0]))) {
            MappedStream orders = store.stream("orders");
            StreamId id = orders.append(Fields.of("symbol", "ESZ6"));
            System.out.println(orders.range(id, id, 1).get(0).fields());
        }
    }
}
