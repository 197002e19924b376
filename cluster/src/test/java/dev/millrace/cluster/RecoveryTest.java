package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbers;
import static dev.millrace.cluster.Entries.numbersIn;
import static dev.millrace.cluster.Entries.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.AppendOptions;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.Recovery;
import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.Greeting;
import dev.millrace.cluster.internal.peers.Listener;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.PeerServer;
import dev.millrace.cluster.internal.peers.Secret;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import dev.millrace.support.FreePorts;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Members that are seeded or moved, and clusters that go on from one survivor. */
@Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RecoveryTest {
    @TempDir
    Path root;

    private static void assertRefusedAtStart(LocalCluster cluster, NodeSettings settings, String... messageParts) {
        Node node = cluster.start(settings);
        assertThatThrownBy(() -> node.ended().get(90, TimeUnit.SECONDS)).hasMessageContainingAll(messageParts);
        cluster.stop(settings.id());
    }

    private static void loseDisk(LocalCluster cluster, int member) {
        cluster.stopMachine(member);
        IoUtil.delete(cluster.directory(member).toFile(), false);
    }

    private static void awaitNews(LocalCluster cluster, String text) {
        cluster.await(text, () -> cluster.news.stream().anyMatch(line -> line.contains(text)));
    }

    private static void awaitNoLeader(LocalCluster cluster, int member) {
        cluster.await("it is out of touch", () -> !cluster.status(member).inTouch());
    }

    private static Card foundAgain(LocalCluster cluster, int member) {
        return Recovery.foundAgain(
                cluster.directory(member), members -> cluster.settings(member).secret());
    }

    @Test
    void mistakesAreRefusedAndChangeNothing() throws IOException {
        try (LocalCluster cluster = new LocalCluster(root, 1).startAll()) {
            Path directory = cluster.directory(0);
            cluster.store(0).stream("orders").append(numbered(1));
            assertThatThrownBy(() -> Recovery.move(directory, 0, "127.0.0.1:9")).hasMessageContaining("Stop the node");
            assertThatThrownBy(() -> foundAgain(cluster, 0)).hasMessageContaining("Stop the node");
            cluster.stop(0);
            assertThatThrownBy(() -> cluster.seed(0)).hasMessageContaining("A process has");
            cluster.stopMachine(0);
            byte[] card = Files.readAllBytes(Card.fileIn(directory));

            assertThatThrownBy(() -> cluster.seed(0)).hasMessageContaining("No whole member");
            assertThatThrownBy(() -> Recovery.move(directory, 1, "127.0.0.1:9")).hasMessageContaining("The member");
            assertThatThrownBy(() -> Recovery.move(directory, 0, "nowhere")).hasMessageContaining("HOST:PORT");
            assertThatThrownBy(() -> Recovery.move(directory, 0, "127.0.0.1:9,127.0.0.1:99"))
                    .hasMessageContaining("one address");
            Secret other = Secret.createUnlessPresent(root.resolve("secret"));
            assertThatThrownBy(() -> Recovery.foundAgain(directory, members -> other))
                    .hasMessageContaining("another secret");
            assertRefusedAtStart(
                    cluster,
                    new NodeSettings(directory, cluster.members, 0, false, false, 1, 1, other),
                    "sealed with another secret");
            assertThat(Card.fileIn(directory)).hasBinaryContent(card);
            assertThat(numbersIn(cluster.store(0).stream("orders"))).containsExactly(1L);

            // A salvage goes onto a new disk too, and is no member.
            cluster.stopMachine(0);
            Path disk = Files.createDirectories(root.resolve("disk/lost+found")).getParent();
            StreamStore.salvage(directory, disk);
            assertThatThrownBy(() -> Recovery.move(disk, 0, "127.0.0.1:9")).hasMessageContaining("not a member");
        }
    }

    @Test
    void aSeedThatFailsLeavesTheDirectoryAsItWas() throws IOException {
        try (LocalCluster cluster = new LocalCluster(root, 2)) {
            Listener failing = PeerServer.start(cluster.settings(1).peers(), 1, new PeerServer.Host() {
                @Override
                public Greeting greeting() {
                    Card card = new Card(1, cluster.members.toString(), 2, 3, List.of(1L, 2L, 3L));
                    return new Greeting(card, true, 0, List.of(0L, 0L), Machine.VERSION);
                }

                @Override
                public Replica replica() {
                    throw Replies.unavailable("The node is stopping.");
                }
            });
            try (failing) {
                assertThatThrownBy(() -> cluster.seed(0)).hasMessageContainingAll("is as it was", "is stopping");
                assertThat(cluster.directory(0)).doesNotExist();

                Path own = Files.createFile(
                        Files.createDirectory(cluster.directory(0)).resolve("notes"));
                assertThatThrownBy(() -> cluster.seed(0)).hasMessageContaining("neither empty nor a member's");
                Files.move(own, own.resolveSibling("node"));
                assertThatThrownBy(() -> cluster.seed(0)).hasMessageContaining("is as it was");
                assertThat(cluster.directory(0).toFile().list()).containsExactly("node");
            }
        }
    }

    @Thorough
    @Test
    void aSeedFromAFollowerWithNoLeaderWaitsForTheMemberThatHasMore() throws Exception {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            send(cluster.store(0).stream("orders").producer("gateway"), 1, 3, 0);
            cluster.settled(2, "orders");
            cluster.stopMachine(2);
            send(cluster.store(0).stream("orders").sharedProducer("fix"), 4, 6, 0);
            cluster.awaitInTouch(0);
            cluster.stopMachine(1);
            loseDisk(cluster, 0);
            cluster.start(2);

            cluster.seed(0);
            cluster.start(0);
            awaitNews(cluster, "0: Waiting for member 1");
            assertThat(cluster.status(0).problem()).contains("cluster found");

            cluster.startAll().assertAlike();
            assertThat(numbersIn(cluster.settled(0, "orders"))).isEqualTo(numbers(1, 6));
        }
    }

    @Thorough
    @Test
    void aBusyFollowerSeedsAMemberInPlaceAndThatSeedsBothOthers() throws Exception {
        try (LocalCluster cluster = new LocalCluster(root, 3)) {
            cluster.snapshotBytes = 1 << 20;
            int leader = cluster.startAll().leader();
            int seeded = (leader + 1) % 3;
            int follower = (leader + 2) % 3;
            cluster.stopMachine(seeded);
            Path directory = cluster.directory(seeded);
            Object inode = Files.getAttribute(directory, "unix:ino");
            Files.createDirectories(directory.resolve("lost+found"));
            // As a seed leaves it that is killed just as it has set the header aside.
            Files.createDirectories(directory.resolve("seed-new/cluster"));
            Files.delete(directory.resolve("store"));

            AtomicBoolean busy = new AtomicBoolean(true);
            CompletableFuture<Long> sent;
            try (StreamProducer producer =
                    cluster.store(leader).stream("orders").producer("feed")) {
                sent = CompletableFuture.supplyAsync(() -> {
                    while (busy.get()) {
                        send(producer, producer.lastAccepted() + 1, producer.lastAccepted() + 20, 2000);
                    }
                    return producer.lastAccepted();
                });
                try {
                    cluster.await(
                            "there is much log",
                            () -> cluster.settled(follower, "orders").length() > 2000);
                    cluster.seed(seeded, member -> member == follower);
                } finally {
                    busy.set(false);
                    sent.join();
                }
            }
            assertThat(Files.getAttribute(directory, "unix:ino")).isEqualTo(inode);
            try (Stream<Path> names = Files.list(directory)) {
                assertThat(names.filter(name -> name.getFileName().toString().startsWith("before-seed-")))
                        .singleElement()
                        .satisfies(aside -> assertThat(Card.fileIn(aside)).exists());
            }
            assertThat(directory.resolve("lost+found")).exists();
            assertThat(directory.resolve("seed-new")).doesNotExist();
            assertThat(cluster.startAll().settled(seeded, "orders").length()).isEqualTo(sent.join());

            loseDisk(cluster, leader);
            loseDisk(cluster, follower);
            awaitNoLeader(cluster, seeded);
            cluster.seed(leader);
            cluster.seed(follower);
            cluster.startAll().assertAlike();
            assertThat(numbersIn(cluster.settled(follower, "orders"))).isEqualTo(numbers(1, sent.join()));
        }
    }

    @Thorough
    @Test
    void aSurvivorFoundsTheClusterAgainWithAllThatItHasAndTheLostStayOut() throws Exception {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            AppendOptions once = AppendOptions.defaults().withIdempotencyKey(Name.of("desk"), Name.of("first"));
            StreamId first = cluster.store(0).stream("orders").append(numbered(1), once);
            StreamProducer producer = cluster.settled(2, "orders").producer("gateway");
            send(producer, 2, 3, 0);
            cluster.stop(2);
            // Only its lane has this one.
            producer.begin(4).put(Entries.NUMBER, 4).commit();
            cluster.store(0).stream("given-up").append(numbered(1));
            assertThatThrownBy(() -> foundAgain(cluster, 2)).hasMessageContaining("not the only survivor");
            cluster.stopMachine(0);
            cluster.stopMachine(1);

            foundAgain(cluster, 2);
            cluster.start(2);
            assertRefusedAtStart(cluster, cluster.settings(0), "founded again", "cluster seed");
            cluster.seed(1);
            cluster.start(1);

            assertThat(producer.awaitSequenced(4, Entries.PATIENCE)).isPresent();
            assertThat(cluster.settled(1, "orders").append(numbered(1), once)).isEqualTo(first);
            assertThat(numbersIn(cluster.settled(1, "orders"))).isEqualTo(numbers(1, 4));
            assertThat(cluster.store(1).findStream("given-up")).isEmpty();
            cluster.seed(0);
            cluster.startAll().assertAlike();
        }
    }

    @Thorough
    @Test
    void aMemberMovesWithItsDiskAndOneThatMissedTheMoveIsTold() throws Exception {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            send(cluster.store(2).stream("orders").producer("gateway"), 1, 3, 0);
            // While the members hold theirs.
            String address = FreePorts.memberList(1);
            cluster.all().forEach(cluster::stopMachine);
            NodeSettings stale = cluster.settings(1);

            cluster.members = Members.parse(
                    Recovery.move(cluster.directory(0), 2, address).members());
            Recovery.move(cluster.directory(2), 2, address);
            cluster.start(0);
            cluster.start(2);
            send(cluster.store(2).stream("orders").producer("gateway"), 4, 6, 0);
            assertRefusedAtStart(cluster, stale, address, "cluster move");

            Recovery.move(cluster.directory(1), 2, address);
            cluster.startAll().assertAlike();
            assertThat(numbersIn(cluster.settled(1, "orders"))).isEqualTo(numbers(1, 6));
        }
    }
}
