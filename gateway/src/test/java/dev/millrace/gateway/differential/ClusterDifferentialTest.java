package dev.millrace.gateway.differential;

import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.support.Await;
import dev.millrace.support.FreePorts;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.agrona.concurrent.EpochClock;

/** The same comparison, with every change decided in a cluster's log. */
@Thorough
class ClusterDifferentialTest extends DifferentialTest {
    @Override
    protected StreamStore openStore() throws IOException {
        // An election needs a clock that moves.
        AtomicBoolean isElected = new AtomicBoolean();
        EpochClock redisClock = storeOptions().clock();
        StoreOptions options = StoreOptions.defaults()
                .withClock(() -> isElected.get() ? redisClock.time() : System.currentTimeMillis() - 2000);
        NodeSettings settings = new NodeSettings(
                storeDirectory(),
                Members.parse(FreePorts.memberList(1)),
                0,
                false,
                false,
                NodeSettings.SNAPSHOT_BYTES,
                NodeSettings.KEPT_LOG_BYTES);
        Node node = closing(Node.start(settings, options, Node.News.of(line -> {}, Throwable::printStackTrace)));
        Await.until(
                "the node is in touch",
                () -> node.store().cluster().orElseThrow().inTouch());
        isElected.set(true);
        return StreamStore.open(storeDirectory(), options.withLockTimeout(Await.DEADLINE));
    }

    /**
     * A cluster's streams share one count within a millisecond, and Redis has one for each. So an automatic ID waits for a new
     * millisecond, unless it directly follows another in its stream.
     */
    @Override
    protected Reference paced(Reference redis) {
        AtomicReference<List<String>> previous = new AtomicReference<>(List.of());
        return command -> {
            List<String> adding = command.indexOf("*") > 1 ? command.subList(0, 2) : List.of();
            if (!previous.getAndSet(adding).equals(adding) && !adding.isEmpty()) {
                long now = System.currentTimeMillis();
                while (System.currentTimeMillis() == now) {
                    Thread.onSpinWait();
                }
            }
            return redis.call(command);
        };
    }

    /** Time cannot move on within a transaction, so only one of its streams may have automatic IDs. */
    @Override
    protected List<List<String>> comparable(List<List<String>> commands) {
        List<List<String>> kept = new ArrayList<>();
        Set<String> streams = new HashSet<>();
        boolean queues = false;
        for (List<String> command : commands) {
            queues =
                    command.get(0).equals("MULTI") || (queues && !command.get(0).matches("EXEC|DISCARD"));
            boolean adds = queues && command.get(0).equals("XADD") && command.contains("*");
            if (!queues) {
                streams.clear();
            } else if (adds && streams.isEmpty()) {
                streams.add(command.get(1));
            }
            if (!adds || streams.contains(command.get(1))) {
                kept.add(command);
            }
        }
        return kept;
    }

    /** Not a test here. A recording cannot skip the rest of an episode whose XSETID goes back, which a cluster refuses. */
    @Override
    void repliesMatchRecordedRedis() {}
}
