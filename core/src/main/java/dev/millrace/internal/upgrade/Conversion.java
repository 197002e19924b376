package dev.millrace.internal.upgrade;

import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.Space;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.files.StoreFormat;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.agrona.concurrent.UnsafeBuffer;

/** Fills a {@link Staging} with a whole store of the current format. It changes nothing that the old store holds. */
final class Conversion {
    // By this clock nothing has expired, and nothing is due.
    private static final StoreOptions OPTIONS = StoreOptions.defaults()
            .withClock(() -> 1)
            .withClockGuard(false)
            .withSyncMode(SyncMode.ON_DEMAND)
            .withCallerHousekeeping(true)
            .withNetworkFileSystem(true);

    private static final int NODE_SETTLED_OFFSET = 144;

    private final Staging staging;
    private final OldHeader old;
    private final long incarnation;

    Conversion(Staging staging, OldHeader old) {
        this.staging = staging;
        this.old = old;
        this.incarnation = old.hasAllPages() ? old.word(StoreHeader.INCARNATION_OFFSET) : -1;
    }

    /** {@code home} is where the store will be opened. */
    void run(Path home) {
        Disk disk = staging.disk;
        Path lock = staging.to.resolve(StoreDirectory.LOCK_FILE_NAME);
        disk.createDirectory(staging.to);
        staging.requireRoom();
        disk.create(lock, new byte[0], 0);
        UnsafeBuffer header = old.convert();
        OldNames names = new OldNames(staging, header);
        staging.convertEach(staging.from, this::convert);
        staging.carryNodesFiles();
        if (incarnation != -1) {
            continueIn(staging.to, header);
        }
        staging.write(staging.from.resolve(StoreHeader.FILE_NAME), header.byteArray());

        addThroughEngine(names);

        try (MappedRegion region = Objects.requireNonNull(disk.map(staging.to.resolve(StoreHeader.FILE_NAME)))) {
            if (old.requires(StoreFormat.CLUSTER)) {
                new StoreFormat(home, region).require(StoreFormat.CLUSTER);
            }
            continueIn(home, region.buffer());
            region.buffer().putLong(StoreHeader.SYNC_PROMISED_OFFSET, old.word(StoreHeader.SYNC_PROMISED_OFFSET));
        }
        disk.delete(lock);
        staging.copyAccess(staging.to);
    }

    /** Otherwise the engine would take the files for a copy, and recover each stream that was not closed. */
    private static void continueIn(Path directory, UnsafeBuffer header) {
        header.putLong(StoreHeader.BOOT_TOKEN_OFFSET, StoreDirectory.bootToken(directory));
        header.putLong(
                StoreHeader.MOUNT_SESSION_OFFSET, new Space(directory).mount().session());
    }

    private void convert(Path file) {
        String name = String.valueOf(file.getFileName());
        if (name.matches("s[0-9]+")) {
            new OldStream(staging, file, incarnation).convert();
        } else if (name.equals("node")) {
            UnsafeBuffer node = staging.readOrCarry(FileHeader.NODE, file);
            if (node != null) {
                // Until the node has caught up, its schedules and values are only in its snapshot.
                node.putLong(NODE_SETTLED_OFFSET, 0);
                staging.write(file, node.byteArray());
            }
        }
    }

    /** Values and timers are stored in another way now, so they go in as an application would put them. */
    private void addThroughEngine(OldNames names) {
        try (StreamStore store = StreamStore.open(staging.to, OPTIONS);
                StoreContext writable = StoreContext.open(staging.to, OPTIONS, false);
                StoreContext readOnly = StoreContext.open(staging.to, OPTIONS, true)) {
            OldValues.copy(staging, old.word(StoreHeader.VALUES_OFFSET), writable);
            Catalogue catalogue = new Catalogue(writable);
            Map<Long, Set<Long>> streams = names.shelves();
            int[] done = {0};
            streams.forEach((serial, shelves) -> {
                Path stream = staging.from.resolve("s" + serial);
                // It has no name if it was deleted, or a power loss left it incomplete.
                Optional<Name> name = Optional.ofNullable(catalogue.nameOf(Scope.STREAMS, serial));
                staging.lost.passes(
                        stream,
                        () -> name.flatMap(store::findStream).ifPresent(target -> {
                            boolean unrecovered = new OldStream(staging, stream, incarnation).awaitsRecovery();
                            new OldShelves(staging, readOnly, stream, serial, unrecovered).copy(shelves, target);
                        }));
                staging.progress.accept(
                        "Converting scheduled entries: %d of %d streams".formatted(++done[0], streams.size()));
            });
        }
    }
}
