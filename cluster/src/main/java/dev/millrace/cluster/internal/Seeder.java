package dev.millrace.cluster.internal;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.aeron.Pace;
import dev.millrace.cluster.internal.aeron.Stack;
import dev.millrace.cluster.internal.peers.Admission;
import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.Greeting;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Peer;
import dev.millrace.cluster.internal.peers.PeerServer;
import dev.millrace.cluster.internal.peers.Refused;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.replica.Replica;
import io.aeron.cluster.ClusterBackup;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.agrona.ErrorHandler;

/**
 * Gives a member that is blank, or has been away too long, the leader's snapshots, log and store. The store comes last, so it is at
 * least as new as the snapshot.
 */
public final class Seeder {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private Seeder() {}

    public static void run(NodeSettings settings, Node.News news) throws IOException, InterruptedException {
        Members members = settings.members();
        // With the old member alive, the leader could commit entries that only those two have, after the seed was
        // taken.
        ServerSocketChannel provesItDead = PeerServer.listen(members, settings.id());
        try (provesItDead) {
            members.requireFreePorts(settings.id());
            Map.Entry<Integer, Greeting> leader = Peer.greetAll(members, settings.id()).entrySet().stream()
                    .filter(other -> other.getValue().leads())
                    .findAny()
                    .orElseThrow(() -> new Refused(
                            "No member of %s leads a majority. Start the others, and try again.".formatted(members)));
            Card theirs = leader.getValue().card();
            new Admission(members, theirs).requireSameVersion(leader.getKey(), leader.getValue());
            if (!theirs.members().equals(members.toString())) {
                throw new Refused("The cluster's member list is %s. Give that.".formatted(Name.of(theirs.members())));
            }
            setAside(settings.directory(), news);
            news.onNews("Copying the log of %s.".formatted(members.describe(leader.getKey())));
            copyLog(settings, leader.getKey(), leader.getValue(), news);
            news.onNews("Copying its store.");
            try (Peer peer = new Peer(members, leader.getKey())) {
                peer.fetchStore(settings.directory());
            }
            finish(settings, theirs);
        }
    }

    private static void setAside(Path directory, Node.News news) throws IOException {
        if (Files.exists(directory.resolve(NodeFile.FILE_NAME)) || Files.exists(directory.resolve(Card.DIRECTORY))) {
            requireUnused(directory);
            Path aside =
                    directory.resolveSibling(directory.getFileName() + ".before-seed-" + System.currentTimeMillis());
            Files.move(directory, aside);
            news.onNews("What was there is now in %s. Delete that when you no longer need its lanes.".formatted(aside));
        } else if (Files.exists(directory) && !Arrays.equals(directory.toFile().list(), new String[0])) {
            throw new Refused("%s is neither empty nor a member's directory. Check --dir.".formatted(directory));
        }
        Files.createDirectories(
                directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    private static void requireUnused(Path directory) {
        try (StoreContext store =
                StoreContext.open(directory, StoreOptions.defaults().withCreateIfAbsent(false), false)) {
            if (store.isShared()) {
                throw new Refused("A process has %s open. Stop it, and try again.".formatted(directory));
            }
        } catch (MillraceException beyondUse) {
            // That is why it is being replaced.
        }
    }

    /** Up to all that was committed before, which covers every entry that the old member vouched for. */
    private static void copyLog(NodeSettings settings, int leader, Greeting greeting, ErrorHandler errors)
            throws InterruptedException {
        Pace pace = new Pace(false);
        try (Stack stack = new Stack(
                settings.aeronDirectory(),
                settings.members(),
                settings.id(),
                greeting.card().clusterSeed(),
                pace,
                errors)) {
            stack.startArchive();
            ClusterBackup.Context backup = stack.startSeeding(leader).context();
            long wanted = greeting.positions().get(leader);
            long reached = 0;
            for (long movedAtNs = System.nanoTime();
                    reached < wanted
                            || ClusterBackup.State.get(backup.stateCounter().get())
                                    != ClusterBackup.State.BACKING_UP; ) {
                pace.noteTraffic();
                Thread.sleep(20);
                movedAtNs = backup.liveLogPositionCounter().get() == reached ? movedAtNs : System.nanoTime();
                reached = backup.liveLogPositionCounter().get();
                if (System.nanoTime() - movedAtNs > PATIENCE.toNanos()) {
                    throw new Refused("The leader's log does not arrive. Check that UDP gets through, and try again.");
                }
            }
        }
    }

    private static void finish(NodeSettings settings, Card theirs) {
        StoreOptions options = StoreOptions.defaults()
                .withCreateIfAbsent(false)
                .withCallerHousekeeping(true)
                .withNetworkFileSystem(true);
        try (StoreContext store = StoreContext.open(settings.directory(), options, false)) {
            NodeFile.createUnlessPresent(store);
        }
        try (StreamStore store = StreamStore.open(settings.directory(), options)) {
            Replica replica = new Replica(store);
            replica.removeAll(List.of(Scope::producersOf, Scope::groupsOf, Scope::positionsOf));
            replica.nodeFile().introduce(settings.id(), theirs.members());
            Disk disk = replica.context().disk();
            disk.flushTree(settings.directory());
            // Last, so that a seed that was cut short is no member.
            new Card(
                            settings.id(),
                            theirs.members(),
                            theirs.founders().get(settings.id()),
                            theirs.genesis(),
                            theirs.founders())
                    .save(disk, settings.directory());
        }
    }
}
