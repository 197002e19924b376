package dev.millrace.samples.orders;

import dev.millrace.EntryBuilder;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import java.nio.file.Path;
import java.time.Duration;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** Sends its orders from number 1 every time it starts. Those that were accepted before are dropped as duplicates. */
public final class OrderGateway {
    private OrderGateway() {}

    public static void main(String[] args) {
        String name = args[1];
        long lastOrder = Long.parseLong(args[2]);
        IdleStrategy idle = new BackoffIdleStrategy();
        try (StreamStore store = StreamStore.open(Path.of(args[0]));
                StreamProducer producer = store.stream(OrderFlow.STREAM).producer(name)) {
            for (long order = 1; order <= lastOrder; order++) {
                idle.reset();
                while (!trySend(producer, name, order)) {
                    idle.idle();
                }
            }
            // Accepted orders are already safe. This waits until they have their place in the stream.
            if (producer.awaitSequenced(lastOrder, Duration.ofMinutes(1)).isEmpty()) {
                throw new IllegalStateException("No sequencer is running. The orders wait in the lane for one.");
            }
        }
    }

    private static boolean trySend(StreamProducer producer, String name, long order) {
        // Order 700 fails the risk check.
        int quantity = order == 700 ? 5000 : 10;
        long result = producer.begin(order)
                .putAll(new OrderFlow.Order(name, order, quantity))
                .tryCommit();
        return result != EntryBuilder.BACK_PRESSURED && result != EntryBuilder.FULL;
    }
}
