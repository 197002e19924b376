package dev.millrace.samples.matching;

import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.samples.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/**
 * Six processes trade one instrument, and the matching engine is killed on the way. No order or fill is lost or repeated.
 *
 * <pre>
 * london  --+                                  +-- expiries --+
 *           +-- orders --+                     v              |
 * chicago --+            +-- risk check -- checked -- matching engine -- fills -- drop copy -- the broker's store
 *               prices --+        +------- rejected
 * </pre>
 */
public final class Exchange {
    private static final String ORDERS_EACH = "20000";
    private static final String PER_SECOND = "10000";

    private Exchange() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        String directory = args[0];
        try (StreamStore store = open(directory)) {
            List<Process> feeds = List.of(
                    ChildJvm.start(Feed.class, directory, "london", ORDERS_EACH, PER_SECOND),
                    ChildJvm.start(Feed.class, directory, "chicago", ORDERS_EACH, PER_SECOND),
                    ChildJvm.start(Feed.class, directory, "prices", "2000", "1000"));
            Process risk = ChildJvm.start(RiskCheck.class, directory);
            Process primary = ChildJvm.start(MatchingEngine.class, directory);
            Process dropCopy = ChildJvm.start(DropCopy.class, directory);

            store.stream("fills").read(StreamId.MIN, 1, Duration.ofMinutes(1));
            Process standby = ChildJvm.start(MatchingEngine.class, directory);
            primary.destroyForcibly().waitFor();

            ChildJvm.awaitSuccess(feeds);
            while (!isQuiet(store)) {
                if (!risk.isAlive() || !standby.isAlive() || !dropCopy.isAlive()) {
                    throw new IllegalStateException("A stage failed. Its error is above.");
                }
                Thread.sleep(10);
            }
            long passed = store.stream("checked").range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE).stream()
                    .filter(entry -> !entry.fields().get("@type").orElseThrow().equals("Expiry"))
                    .count();
            System.out.println(passed + store.stream("rejected").length() + " orders checked");
            System.out.println(store.stream("fills").length() + " fills");
        }
    }

    static StreamStore open(String directory) {
        return StreamStore.open(Path.of(directory, "exchange"));
    }

    /** Whether all that the feeds have sent has gone through the whole chain. */
    static boolean isQuiet(StreamStore store) {
        return Stream.of("orders", "prices", "checked", "fills")
                .map(store::stream)
                .allMatch(stream -> stream.scheduledCount() == 0
                        && stream.producers().stream().allMatch(producer -> producer.backlog() == 0)
                        && stream.readers().stream().anyMatch(stage -> stage.lag() == 0));
    }

    static void run(String name, IntSupplier work) {
        System.out.println("running: " + name);
        IdleStrategy idle = new BackoffIdleStrategy();
        while (true) {
            idle.idle(work.getAsInt());
        }
    }
}
