package dev.millrace.cluster.internal;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.peers.Admission;
import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.Greeting;
import dev.millrace.cluster.internal.peers.History;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Peer;
import dev.millrace.cluster.internal.peers.PeerServer;
import dev.millrace.cluster.internal.peers.Peers;
import dev.millrace.cluster.internal.peers.Refused;
import dev.millrace.internal.append.inbox.OpenInboxes;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.offheap.Access;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.replica.Replica;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/**
 * Gives a member that is blank, or has been away too long, another's log and store. It writes only inside the member's directory,
 * which may be a mount point, and disturbs nothing there until the copy is whole.
 */
public final class Seeder {
    private static final String STAGING = "seed-new";
    private static final String SET_ASIDE = "before-seed-";

    private final Path directory;
    private final Peers peers;
    private final int self;
    private final Consumer<String> news;

    public Seeder(Path directory, Peers peers, int self, Consumer<String> news) {
        this.directory = directory;
        this.peers = peers;
        this.self = self;
        this.news = news;
    }

    /** Copies from the best of the members that are {@code allowed}. */
    public void run(IntPredicate allowed) throws IOException {
        // With the old member alive, the others could commit entries with its help after the seed was taken.
        ServerSocketChannel provesItDead = PeerServer.listen(peers.members(), self);
        try (provesItDead) {
            requireReplaceable();
            Map.Entry<Integer, Greeting> source = choose(allowed);
            Card theirs = source.getValue().card();
            Card own = theirs.seeded(self, source.getValue().leads());
            news.accept("Copying the log and the store of %s."
                    .formatted(peers.members().describe(source.getKey())));
            install(source.getKey(), own);
            if (own.history().standing() == History.Standing.UNPROVEN) {
                news.accept("That member does not lead. " + Admission.UNPROVEN);
            }
        }
    }

    private Map.Entry<Integer, Greeting> choose(IntPredicate allowed) {
        Members members = peers.members();
        List<String> absent = new ArrayList<>();
        Map<Integer, Greeting> others = peers.greetAll(self, absent::add);
        long era = others.values().stream()
                .mapToLong(other -> other.card().history().era())
                .max()
                .orElse(0);
        others.values()
                .removeIf(other ->
                        !other.card().isFounded() || other.card().history().era() != era);
        others.forEach((member, other) -> {
            new Admission(members, other.card()).requireSameVersion(member, other);
            if (!other.card().members().equals(members.toString())) {
                throw new Refused("The member list is %s at %s. Give that, or use 'millrace cluster move' there first."
                        .formatted(Name.of(other.card().members()), members.describe(member)));
            }
        });
        return others.entrySet().stream()
                .filter(other -> allowed.test(other.getKey())
                        && other.getValue().card().history().standing() != History.Standing.UNPROVEN)
                .max(Map.Entry.comparingByValue(Comparator.comparing(Greeting::leads)
                        .thenComparing(
                                other -> other.positions().get(other.card().member()))))
                .orElseThrow(() -> new Refused("No whole member is there to copy from. Start one, and try again. "
                        + String.join("; ", absent)));
    }

    private void requireReplaceable() {
        List<String> names = StoreDirectory.disk(directory, true, false).list(directory);
        if (!names.isEmpty()
                && names.stream()
                        .noneMatch(name ->
                                isSeeds(name) || name.equals(NodeFile.FILE_NAME) || name.equals(Card.DIRECTORY))) {
            throw new Refused("%s is neither empty nor a member's directory. Check --dir.".formatted(directory));
        }
        try (StoreContext store = StoreContext.open(directory, Recovery.OPTIONS, false)) {
            if (store.isShared() || OpenInboxes.existIn(store)) {
                throw new Refused("A process has %s open. Stop it, and try again.".formatted(directory));
            }
        } catch (MillraceException beyondUse) {
            // That is why it is being replaced.
        }
    }

    private static boolean isSeeds(String name) {
        return name.equals(STAGING) || name.startsWith(SET_ASIDE);
    }

    private void install(int source, Card own) throws IOException {
        boolean isNew = Files.notExists(directory);
        Files.createDirectories(Objects.requireNonNullElse(directory.getParent(), directory));
        Path staging = directory.resolve(STAGING);
        Disk disk = StoreDirectory.disk(directory, false, false);
        disk.deleteTree(staging);
        try (Peer peer = peers.connect(source)) {
            peer.fetchSeed(staging);
            disk = new Disk(
                    false,
                    Access.like(directory, finish(staging, own)),
                    (operation, path, cause) -> Failures.ofIo(directory, operation, path, cause));
            adoptTree(disk, isNew ? directory : staging);
            disk.flushTree(staging);
            requireReplaceable();
        } catch (IOException | RuntimeException e) {
            disk.deleteTree(staging);
            if (isNew && disk.list(directory).isEmpty()) {
                disk.delete(directory);
            }
            throw new IOException(
                    "The seed failed, and %s is as it was (%s). Check that this user can write there, and that there is room. Then try again."
                            .formatted(
                                    directory,
                                    e instanceof AccessDeniedException ? "permission denied" : e.getMessage()),
                    e);
        }
        swap(disk, staging);
        if (isNew) {
            disk.flush(directory.resolve(".."));
        }
    }

    /** Returns whether the store is shared with a group. */
    private static boolean finish(Path staging, Card own) {
        try (StoreContext store = StoreContext.open(staging, Recovery.OPTIONS, false)) {
            NodeFile.createUnlessPresent(store);
        }
        try (StreamStore store = StreamStore.open(staging, Recovery.OPTIONS)) {
            Replica replica = new Replica(store);
            replica.removeAll(List.of(Scope::producersOf, Scope::groupsOf, Scope::positionsOf));
            Recovery.record(replica, own);
            return FileHeader.fact(replica.context().header().buffer(), 0) != 0;
        }
    }

    /** From the inside out, so that nobody else gets in before it is done. */
    private static void adoptTree(Disk disk, Path path) {
        if (Files.isDirectory(path)) {
            disk.list(path).forEach(name -> adoptTree(disk, path.resolve(name)));
        }
        disk.adopt(path);
    }

    /** The old header leaves first and the new one arrives last. So a swap that is cut short leaves no store, and can be seeded again. */
    private void swap(Disk disk, Path staging) {
        if (!disk.list(directory).stream().allMatch(Seeder::isSeeds)) {
            Path aside = directory.resolve(SET_ASIDE + System.currentTimeMillis());
            disk.createDirectory(aside);
            move(disk, directory, aside, true);
            move(disk, directory, aside, false);
            news.accept("What was there is now in %s. Delete that when you no longer need its lanes.".formatted(aside));
        }
        move(disk, staging, directory, false);
        move(disk, staging, directory, true);
        disk.delete(staging);
    }

    private static void move(Disk disk, Path from, Path to, boolean header) {
        disk.list(from).stream()
                .filter(name -> !isSeeds(name) && name.equals(StoreHeader.FILE_NAME) == header)
                .forEach(name -> disk.rename(from.resolve(name), to.resolve(name)));
        List.of(to, from).forEach(disk::flush);
    }
}
