package dev.millrace.samples.orders;

import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.samples.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Six processes. Two gateways feed one totally ordered stream through a sequencer, which is killed half-way, and a
 * standby takes over. Two risk workers share the orders, and those that fail become dead letters.
 */
public final class OrderFlow {
    record Order(String gateway, long number, int quantity) {}

    static final String STREAM = "orders";
    static final String GROUP = "risk";

    private static final int ORDERS_PER_GATEWAY = 1000;

    private OrderFlow() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        String directory = args[0];
        try (StreamStore store = StreamStore.open(Path.of(directory))) {
            MappedStream orders = store.stream(STREAM);
            ConsumerGroup risk = orders.createGroup(GROUP, StreamId.MIN);
            risk.configure(settings -> settings.withDeadLetterStream(Name.of("orders.dead"))
                    .withMaxDeliveries(3)
                    .withBackoff(Duration.ofMillis(10), Duration.ofMillis(100))
                    .withTakeoverOnDeath(true));
            Process worker1 = ChildJvm.start(RiskWorker.class, directory, "worker-1");
            Process worker2 = ChildJvm.start(RiskWorker.class, directory, "worker-2");

            Process primary = ChildJvm.start(SequencerProcess.class, directory);
            runGateways(directory, ORDERS_PER_GATEWAY / 2);
            Process standby = ChildJvm.start(SequencerProcess.class, directory);
            primary.destroyForcibly().waitFor();
            runGateways(directory, ORDERS_PER_GATEWAY);

            while (risk.info().lag() > 0 || risk.info().pending() > 0) {
                if (!worker1.isAlive() && !worker2.isAlive()) {
                    throw new IllegalStateException("Both risk workers failed. Their errors are above.");
                }
                Thread.sleep(10);
            }
            System.out.println(
                    orders.length() + " orders sequenced, " + risk.info().entriesRead() + " checked");
            for (DeadLetter letter : risk.deadLetters(StreamId.MIN, 100)) {
                System.out.println("Dead letter " + letter.fields() + " after " + letter.deliveries() + " deliveries");
            }
            for (Process process : List.of(worker1, worker2, standby)) {
                process.destroyForcibly().waitFor();
            }
        }
    }

    private static void runGateways(String directory, int lastOrder) throws IOException, InterruptedException {
        ChildJvm.awaitSuccess(List.of(
                ChildJvm.start(OrderGateway.class, directory, "london", Integer.toString(lastOrder)),
                ChildJvm.start(OrderGateway.class, directory, "chicago", Integer.toString(lastOrder))));
    }
}
