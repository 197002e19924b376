package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.NUMBER;
import static dev.millrace.cluster.Entries.PATIENCE;
import static dev.millrace.cluster.Entries.assertRefused;
import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbers;
import static dev.millrace.cluster.Entries.numbersIn;
import static dev.millrace.cluster.Entries.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MappedStream;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.Value;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Secret;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.replica.ReplicaStream;
import dev.millrace.internal.store.Stores;
import dev.millrace.support.FreePorts;
import java.io.IOException;
import java.net.DatagramSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Members that stop, return, are replaced, or should never have come. */
@Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MembershipTest {
    private static final StoreOptions IMPATIENT = StoreOptions.defaults().withLockTimeout(Duration.ofMillis(300));

    @TempDir
    Path root;

    private static void assertEnds(Node node, String... messageParts) {
        assertThatThrownBy(() -> node.ended().get(90, TimeUnit.SECONDS)).hasMessageContainingAll(messageParts);
    }

    private static void run(Object... command) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder(Stream.of(command).map(String::valueOf).toList())
                        .inheritIO()
                        .start()
                        .waitFor())
                .isZero();
    }

    @Test
    void applicationsWriteNothingWhileTheirNodeIsDown() {
        try (LocalCluster cluster = new LocalCluster(root, 1).startAll();
                StreamStore store = StreamStore.open(cluster.directory(0), IMPATIENT.withCallerHousekeeping(true))) {
            cluster.store(0).stream(Name.of("orders"), StreamSettings.defaults().withLaneCapacity(4));
            cluster.store(0).stream("orders").producer("gateway").close();
            MappedStream orders = store.stream("orders");
            StreamProducer producer = orders.producer("gateway");
            send(producer, 1, 2, 0);
            cluster.stop(0);

            LongStream.rangeClosed(3, 6)
                    .forEach(n -> producer.begin().put(NUMBER, n).commit());
            assertRefused(
                    Reason.BACK_PRESSURED, () -> producer.begin().put(NUMBER, 7).commit(), "node");
            assertRefused(Reason.UNAVAILABLE, () -> orders.append(numbered(0)), "No node", "nothing will be");
            assertRefused(Reason.UNAVAILABLE, () -> orders.trim(Trim.toLength(0)), "No node");
            assertThat(orders.sequencer().doWork()).isZero();
            Stores.catchUp(store);
            assertThat(numbersIn(orders)).isEqualTo(numbers(1, 2));
            assertThat(store.cluster().orElseThrow().inTouch()).isFalse();

            cluster.start(0);
            assertThat(producer.awaitSequenced(6, PATIENCE)).isPresent();
            assertThat(numbersIn(orders)).isEqualTo(numbers(1, 6));
        }
    }

    @Test
    void aPowerCutOnAProducersMachineDropsNoLaterEntry() throws Exception {
        try (LocalCluster cluster = new LocalCluster(root, 1).startAll()) {
            Path directory = cluster.directory(0);
            send(cluster.store(0).stream("orders").producer("gateway"), 1, 3, 0);
            cluster.stopMachine(0);
            run("cp", "-r", directory, root.resolve("synced"));
            send(cluster.startAll().store(0).stream("orders").producer("gateway"), 4, 6, 0);
            cluster.store(0).stream("later").append(numbered(1));
            cluster.stopMachine(0);
            // The log was flushed, and the store, with its lane, is as it was at its last sync.
            run("rm", "-r", root.resolve("synced/cluster"));
            run("mv", directory.resolve("cluster"), root.resolve("synced"));
            run("rm", "-r", directory);
            run("mv", root.resolve("synced"), directory);

            try (StreamStore early = StreamStore.open(directory, IMPATIENT)) {
                assertRefused(
                        Reason.UNAVAILABLE, () -> early.stream("orders").producer("gateway"), "has not caught up");
            }
            StreamProducer producer =
                    cluster.startAll().store(0).stream("orders").producer("gateway");
            assertThat(producer.awaitSequenced(producer.begin().put(NUMBER, 7).commit(), PATIENCE))
                    .isPresent();
            assertThat(numbersIn(cluster.store(0).stream("orders"))).isEqualTo(numbers(1, 7));
            assertThat(cluster.store(0).stream("later").length()).isOne();
        }
    }

    @Test
    void aReplayOverAStoreThatIsAheadChangesNothingAndAMismatchStopsIt() throws Exception {
        try (LocalCluster cluster = new LocalCluster(root, 1).startAll()) {
            StreamStore store = cluster.store(0);
            send(store.stream("a").producer("gateway"), 1, 3, 0);
            store.stream("b").append(numbered(1));
            store.renameStream(Name.of("a"), Name.of("b"));
            store.stream("a").append(numbered(9));
            store.stream("b").configure(settings -> settings.withMaxBacklog(5));
            store.stream("b").configure(settings -> settings.withMaxBacklog(0));
            store.stream("gone").append(numbered(1));
            store.deleteStream(Name.of("gone"));
            cluster.stop(0);

            cluster.startAll();
            assertThat(store.streamNames()).containsExactly(Name.of("a"), Name.of("b"));
            store.stream("b").append(numbered(4));
            assertThat(numbersIn(store.stream("b"))).isEqualTo(numbers(1, 4));
            cluster.stop(0);

            try (ReplicaStream stream = Objects.requireNonNull(
                    new Replica(store).pin(store.stream("a").identity()))) {
                stream.writer().append(Long.MAX_VALUE, 0, RawFields.of(numbered(0)), false);
            }
            Node node = cluster.start(0);
            cluster.awaitInTouch(0);
            assertRefused(Reason.OUTCOME_UNKNOWN, () -> store.stream("a").append(numbered(10)), "may yet appear");
            assertEnds(node, "does not fit the cluster's log", "stream 'a'", "cluster seed");
        }
    }

    @Test
    void withoutAMajorityAnAppendFailsAndSaysWhetherItCanAppear() {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll();
                StreamStore store = StreamStore.open(cluster.directory(0), IMPATIENT)) {
            cluster.store(0).stream("orders").append(numbered(1));
            Name mark = Name.of("mark");
            store.values().setIfAbsent(mark, Value.of(new byte[1]));
            cluster.stop(1);
            cluster.stop(2);
            cluster.await("it is out of touch", () -> !cluster.status(0).inTouch());

            assertRefused(
                    Reason.UNAVAILABLE,
                    () -> store.stream("orders").append(numbered(0)),
                    "majority",
                    "nothing will be");
            cluster.stop(0);
            cluster.news.clear();
            cluster.start(0);
            cluster.await("it has loaded its snapshot", () -> cluster.news.contains("0: Looking for a majority."));
            assertThat(store.values().get(mark)).contains(Value.of(new byte[1]));
            cluster.start(2);
            cluster.store(0).stream("orders").append(numbered(2));
            assertThat(numbersIn(store.stream("orders"))).isEqualTo(numbers(1, 2));
        }
    }

    @Test
    void aMemberBehindTheFloorOrBlankIsRefusedUntilItIsSeeded() throws Exception {
        try (LocalCluster cluster = new LocalCluster(root, 3)) {
            cluster.snapshotBytes = 4 << 20;
            cluster.keptLogBytes = 1 << 20;
            cluster.startAll();
            int away = (cluster.leader() + 1) % 3;
            int other = (away + 1) % 3;
            send(cluster.store(away).stream("orders").producer("gateway"), 1, 5, 0);
            cluster.stopMachine(away);
            send(cluster.store(other).stream("bulk").producer("feed"), 1, 2500, 10_000);
            cluster.await(
                    "the log is purged",
                    () -> cluster.settings(away).peers().greetAll(away).values().stream()
                            .allMatch(greeting -> greeting.logStart() > 0));

            assertEnds(cluster.start(away), "purged", "cluster seed");
            cluster.stop(away);
            Path blank = root.resolve("blank");
            assertEnds(
                    cluster.start(new NodeSettings(blank, cluster.members, away, false, false, 1, 1)),
                    "The cluster exists",
                    "cluster seed");
            cluster.stop(away);
            assertThatThrownBy(() -> cluster.seed(other)).hasMessageContaining("is running already");

            cluster.seed(away);
            cluster.startAll().stopMachine(cluster.leader() == away ? other : cluster.leader());
            StreamProducer producer = cluster.store(away).stream("orders").producer("gateway");
            assertThat(producer.lastAccepted()).isEqualTo(5);
            send(producer, 6, 9, 0);
            cluster.startAll().assertAlike();
            assertThat(cluster.settled(away, "bulk").length()).isEqualTo(2500);
        }
    }

    @Test
    void aSingleStoreBecomesTheStartingState() throws Exception {
        Path single = root.resolve("single");
        try (StreamStore store = StreamStore.open(single);
                Stage stage = store.stream("fills").stage("copy", store.stream("orders"))) {
            store.stream("orders").producer("gateway").begin(7).put(NUMBER, 7).commit();
            store.stream("orders").writer().drain();
            stage.poll((input, out) -> out.begin().putAll(input).commit(), 9);
            store.stream("orders").schedule(numbered(0), Instant.now().plusSeconds(3600));
        }
        try (LocalCluster cluster = new LocalCluster(root, 3)) {
            Stream.of(0, 1).forEach(member -> StreamStore.backup(single, cluster.directory(member)));
            Node first = cluster.start(0);
            Node blank = cluster.start(2);
            assertThatThrownBy(() -> CompletableFuture.anyOf(first.ended(), blank.ended())
                            .get(90, TimeUnit.SECONDS))
                    .hasMessageContaining("differs from that of member");
            cluster.stop(0);
            cluster.stop(2);
            run("rm", "-r", cluster.directory(2));
            StreamStore.backup(single, cluster.directory(2));

            MappedStream orders = cluster.startAll().store(1).stream("orders");
            assertThat(orders.scheduledCount()).isOne();
            send(orders.producer("gateway"), 7, 8, 0);
            cluster.store(2).stream("fills")
                    .stage("copy", cluster.settled(2, "orders"))
                    .poll((input, out) -> out.begin().putAll(input).commit(), 9);
            cluster.await(
                    "the stage goes on",
                    () -> numbersIn(cluster.store(0).stream("fills")).equals(numbers(7, 8)));
            orders.range(
                    StreamId.MIN,
                    StreamId.MAX,
                    1,
                    entry -> assertThat(entry.producer()).contains(Name.of("gateway")));
            cluster.assertAlike();

            cluster.stopMachine(0);
            Files.delete(cluster.directory(0).resolve("cluster/genesis"));
            assertThatThrownBy(() -> cluster.start(0)).hasMessageContaining("genesis");
            assertThat(cluster.store(0).cluster()).isPresent();
        }
    }

    @Test
    void mistakesInStartingAreRefusedWithTheirCause() throws Exception {
        try (LocalCluster cluster = new LocalCluster(root, 2).startAll();
                LocalCluster other = new LocalCluster(root.resolve("other"), 2)) {
            assertThatThrownBy(() -> Node.start(cluster.settings(0), IMPATIENT, cluster.newsOf(0)))
                    .hasMessageContaining("is running already, check --id");
            assertThatThrownBy(() ->
                            other.start(new NodeSettings(cluster.directory(0), other.members, 0, false, false, 1, 1)))
                    .hasMessageContaining("is held by");
            cluster.stopMachine(0);
            cluster.stopMachine(1);
            assertThatThrownBy(() -> cluster.start(
                            new NodeSettings(cluster.directory(0), cluster.members, 1, false, false, 1, 1)))
                    .hasMessageContaining("belongs to member 0");
            assertThatThrownBy(() ->
                            other.start(new NodeSettings(cluster.directory(0), other.members, 0, false, false, 1, 1)))
                    .hasMessageContaining("those --members");
            try (DatagramSocket taken = new DatagramSocket(cluster.members.address(0, Members.Port.LOG))) {
                assertThatThrownBy(() -> cluster.start(0))
                        .hasMessageContaining("Cannot listen on 127.0.0.1:" + taken.getLocalPort());
            }

            // Another cluster, at the same addresses.
            Stream.of(0, 1)
                    .forEach(member -> other.start(new NodeSettings(
                            other.directory(member), cluster.members, member, false, false, 1 << 30, 1)));
            other.all().forEach(other::awaitInTouch);
            other.stop(0);
            assertEnds(cluster.start(0), "different clusters");
            cluster.stop(0);
            Members longer = Members.parse(cluster.members + "," + FreePorts.memberList(1));
            assertEnds(
                    cluster.start(new NodeSettings(root.resolve("new"), longer, 0, false, false, 1, 1)),
                    "The member list is");
        }
        assertThatThrownBy(() -> Members.parse("127.0.0.1:9000,127.0.0.1:9005")).hasMessageContaining("overlap");
        assertThatThrownBy(() -> Members.parse("127.0.0.1")).hasMessageContaining("HOST:PORT");
        assertThatThrownBy(() -> new NodeSettings(
                        root,
                        Members.parse("192.0.2.1:9000"),
                        0,
                        false,
                        false,
                        1,
                        1,
                        Secret.createUnlessPresent(root.resolve("secret"))))
                .hasMessageContaining("--trusted-network");
    }
}
