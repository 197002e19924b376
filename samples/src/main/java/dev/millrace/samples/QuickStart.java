package dev.millrace.samples;

import dev.millrace.ConsumerGroup;
import dev.millrace.Decimal;
import dev.millrace.EntryHandler;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import java.nio.file.Path;

/** Appends an order and consumes it through a group. The two halves could as well be two processes. */
public final class QuickStart {
    private QuickStart() {}

    public static void main(String[] args) {
        Path directory = Path.of(args[0]);
        // README: begin
        record Order(String symbol, @Decimal(2) long price, int quantity) {}

        try (StreamStore store = StreamStore.open(directory)) {
            MappedStream orders = store.stream("orders");
            try (StreamWriter writer = orders.writer()) {
                writer.append(new Order("ESZ6", 6012_25, 5));
            }

            ConsumerGroup risk = orders.findOrCreateGroup("risk", StreamId.MIN);
            try (GroupConsumer worker = risk.consumer("worker-1")) {
                EntryHandler check = entry -> {
                    System.out.println(entry.as(Order.class));
                    worker.ack(entry);
                };
                worker.poll(check, 64);
            }
        }
        // README: end
    }
}
