package dev.millrace.compatibility;

import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.support.Await;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** The three members of a fixture, in this JVM. Their list is stored, so the ports cannot be chosen afresh. */
final class StoredCluster implements AutoCloseable {
    /** After all that the fixtures hold was written, and while their idempotency keys still count. */
    static final long DUMPED_AT = Dump.NOW + 1_000_000;

    private static final String MEMBERS = "127.0.0.1:9940,127.0.0.1:9950,127.0.0.1:9960";

    private final Map<Integer, Node> nodes = new TreeMap<>();
    private final List<String> news = new CopyOnWriteArrayList<>();

    /** Starts them on a clock that runs from {@code startMillis}, and waits until all are in touch. */
    StoredCluster(Path directory, long startMillis, long snapshotBytes) throws IOException {
        long startNs = System.nanoTime();
        StoreOptions options = StoreOptions.defaults()
                .withLockTimeout(Await.DEADLINE)
                .withClockGuard(false)
                .withClock(() -> startMillis + (System.nanoTime() - startNs) / 1_000_000);
        try {
            for (int member = 0; member < 3; member++) {
                NodeSettings settings = new NodeSettings(
                        directory.resolve("member-" + member),
                        Members.parse(MEMBERS),
                        member,
                        false,
                        false,
                        snapshotBytes,
                        NodeSettings.KEPT_LOG_BYTES);
                nodes.put(member, Node.start(settings, options, Node.News.of(news::add, e -> news.add(e.toString()))));
            }
            Await.until("all are in touch", () -> nodes.values().stream().allMatch(StoredCluster::isInTouch));
        } catch (RuntimeException | AssertionError e) {
            close();
            throw new AssertionError(String.join("\n", news), e);
        }
    }

    private static boolean isInTouch(Node node) {
        return node.ended().getNow(null) == null
                && node.store().cluster().orElseThrow().inTouch();
    }

    /** Once that member has all that was committed before. */
    StreamStore settled(int member) {
        StreamStore store = nodes.get(member).store();
        store.deleteStream(Name.of("nothing"));
        // Groups' files follow the log in the background, and a change to a stream's groups waits for that.
        store.streamNames()
                .forEach(name -> store.findStream(name).ifPresent(stream -> stream.deleteGroup(Name.of("nothing"))));
        return store;
    }

    void stop(int member) {
        nodes.remove(member).close();
    }

    @Override
    public void close() {
        List.copyOf(nodes.keySet()).forEach(this::stop);
    }
}
