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
import java.util.concurrent.atomic.AtomicBoolean;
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

    /** Not a test here. A recording cannot skip the rest of an episode whose XSETID goes back, which a cluster refuses. */
    @Override
    void repliesMatchRecordedRedis() {}
}
