package dev.millrace.samples.orders;

import dev.millrace.Messages;
import dev.millrace.StreamStore;
import java.nio.file.Path;

/** One of the pool. An order whose check throws is retried, and after three deliveries becomes a dead letter. */
public final class RiskWorker {
    private static final long MAX_QUANTITY = 1000;

    private RiskWorker() {}

    public static void main(String[] args) {
        try (StreamStore store = StreamStore.open(Path.of(args[0]))) {
            Messages check = Messages.on(OrderFlow.Order.class, RiskWorker::check);
            store.stream(OrderFlow.STREAM).group(OrderFlow.GROUP).consume(args[1], check);
        }
    }

    private static void check(OrderFlow.Order order) {
        if (order.quantity() > MAX_QUANTITY) {
            throw new IllegalArgumentException("The quantity " + order.quantity() + " is over the limit.");
        }
    }
}
