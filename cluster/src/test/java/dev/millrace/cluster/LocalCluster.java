package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ClusterStatus;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.Seeder;
import dev.millrace.cluster.internal.aeron.Stack;
import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.Comparison;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.support.Await;
import dev.millrace.support.FreePorts;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.agrona.CloseHelper;
import org.agrona.IoUtil;

/** Members in this JVM, on loopback, each with an application's opening of its store. */
final class LocalCluster implements AutoCloseable {
    static final StoreOptions OPTIONS = StoreOptions.defaults().withLockTimeout(Duration.ofSeconds(30));

    Members members;
    final List<String> news = new CopyOnWriteArrayList<>();
    long snapshotBytes = NodeSettings.SNAPSHOT_BYTES;
    long keptLogBytes = NodeSettings.KEPT_LOG_BYTES;
    IntFunction<StoreOptions> options = member -> OPTIONS;
    private final Path root;
    private final Map<Integer, Node> nodes = new HashMap<>();
    private final Map<Integer, StreamStore> stores = new HashMap<>();

    LocalCluster(Path root, int count) {
        this.root = root;
        this.members = Members.parse(FreePorts.memberList(count));
    }

    Path directory(int member) {
        return root.resolve("member-" + member);
    }

    NodeSettings settings(int member) {
        return new NodeSettings(directory(member), members, member, false, false, snapshotBytes, keptLogBytes);
    }

    Node.News newsOf(int member) {
        return Node.News.of(line -> news.add(member + ": " + line), error -> news.add(member + " failed: " + error));
    }

    Node start(int member) {
        return start(settings(member));
    }

    Node start(NodeSettings settings) {
        try {
            Node node = Node.start(settings, options.apply(settings.id()), newsOf(settings.id()));
            nodes.put(settings.id(), node);
            return node;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** From the best of the others. */
    void seed(int member) throws IOException {
        seed(member, other -> true);
    }

    void seed(int member, IntPredicate from) throws IOException {
        new Seeder(directory(member), settings(member).peers(), member, newsOf(member)::onNews).run(from);
    }

    LocalCluster startAll() {
        all().filter(member -> !nodes.containsKey(member)).forEach(this::start);
        all().forEach(this::awaitInTouch);
        return this;
    }

    IntStream all() {
        return IntStream.range(0, members.count());
    }

    void awaitInTouch(int member) {
        long sinceNs = System.nanoTime();
        await(
                "member " + member + " is in touch",
                () -> status(member).inTouch()
                        && status(member).leader() >= 0
                        && Objects.requireNonNull(status(member).behind()).toNanos() < System.nanoTime() - sinceNs);
    }

    void await(String what, BooleanSupplier condition) {
        try {
            Await.until(what, () -> {
                nodes.values().forEach(node -> node.ended().getNow(null));
                return condition.getAsBoolean();
            });
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "\n" + String.join("\n", news), e);
        }
    }

    ClusterStatus status(int member) {
        return store(member).cluster().orElseThrow();
    }

    int leader() {
        int member = nodes.keySet().iterator().next();
        awaitInTouch(member);
        return status(member).leader();
    }

    StreamStore store(int member) {
        return stores.computeIfAbsent(member, absent -> StreamStore.open(directory(member), options.apply(member)));
    }

    /** Once that member has all that was committed before. */
    MappedStream settled(int member, String stream) {
        store(member).deleteStream(Name.of("nothing"));
        return store(member).findStream(stream).orElseThrow();
    }

    void stop(int member) {
        CloseHelper.close(nodes.remove(member));
    }

    void stopMachine(int member) {
        CloseHelper.close(stores.remove(member));
        stop(member);
    }

    void assertAlike() throws InterruptedException {
        all().forEach(this::awaitInTouch);
        assertThat(Comparison.of(settings(0).peers()).problems()).isEmpty();
        all().forEach(member ->
                assertThat(StreamStore.verify(directory(member)).problems()).isEmpty());
    }

    @Override
    public void close() {
        all().forEach(this::stopMachine);
        all().forEach(member ->
                IoUtil.delete(Stack.sharedMemoryOf(directory(member).resolve(Card.DIRECTORY)), true));
    }
}
