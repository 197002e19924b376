package dev.millrace.cli.internal.demo;

import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Secret;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.SleepingMillisIdleStrategy;

/** One member of the demo's cluster: a node and a worker. */
final class Machine {
    static final int SHARES = 6;

    private Machine() {}

    static Path storeOf(Path directory, int member) {
        return directory.resolve("member-" + member);
    }

    /** Its own, so that the demo leaves nothing behind. */
    static Secret secretOf(Path directory) {
        return Secret.createUnlessPresent(directory.resolve("secret"));
    }

    /** In a child process, which it never leaves. */
    static void run(Path directory, Ledger ledger, int member, Members members) throws IOException {
        Node node = Node.start(
                new NodeSettings(
                        storeOf(directory, member),
                        members,
                        member,
                        false,
                        false,
                        NodeSettings.SNAPSHOT_BYTES,
                        NodeSettings.KEPT_LOG_BYTES,
                        secretOf(directory)),
                StoreOptions.defaults(),
                Node.News.of(line -> {}, error -> {}));
        // An opening of its own, as an application would have, which outlasts the node's.
        StreamStore store = StreamStore.open(
                storeOf(directory, member), StoreOptions.defaults().withLockTimeout(Duration.ofMinutes(1)));
        Runtime.getRuntime().addShutdownHook(new Thread(node::close));
        IdleStrategy idle = new SleepingMillisIdleStrategy(1);
        while (!store.cluster().orElseThrow().inTouch() || (member != 0 && !hasGroup(store))) {
            idle.idle();
        }
        if (!hasGroup(store)) {
            store.stream(Orders.STREAM)
                    .createGroup(Orders.GROUP, StreamId.MIN)
                    .configure(settings -> settings.withTakeoverOnDeath(true)
                            .withOrderBy(Orders.KEY)
                            .withShares(SHARES));
        }
        new Worker(store.stream(Orders.STREAM).group(Orders.GROUP), "worker-of-" + member, ledger).run(idle);
    }

    private static boolean hasGroup(StreamStore store) {
        return store.findStream(Orders.STREAM)
                .flatMap(stream -> stream.findGroup(Name.of(Orders.GROUP)))
                .isPresent();
    }
}
