package dev.millrace.internal.store;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.pending.GroupControl;
import dev.millrace.internal.group.pending.Seats;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.platform.FileHeader;
import dev.millrace.internal.platform.Patience;
import dev.millrace.internal.platform.StoreContext;
import dev.millrace.internal.platform.StoreFormat;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Takes a store from format 1 to format 2. Each step can be repeated, and until the last the store is used as format 1.
 *
 * <pre>
 * step                            whom it stops
 * look for 0.1.0                  the upgrade itself, with nothing changed
 * fill the groups' holes      nobody
 * fence the header            every 0.1.0 that starts to open the store from now on
 * fence the catalogue             one that has checked the header: before it can look up any name
 * fence the streams' files        one that has looked up a name, or is read-only: before it maps a stream, lane or group
 * look for 0.1.0 again            the upgrade, if one got in before the fences and can still write
 * write the required features     nobody: this is the commit
 * </pre>
 */
final class Upgrade {
    // Long enough for a process that is only opening or closing the store to finish.
    private static final Duration SETTLING = Duration.ofMillis(300);

    private final StoreParts store;
    private final StoreContext context;
    private final Catalogue catalogue;

    private Upgrade(StoreParts store) {
        this.store = store;
        this.context = store.context();
        this.catalogue = store.catalogue();
    }

    /** Returns false if the store is in the latest format already. */
    static boolean run(StoreParts store) {
        store.context().requireWritable();
        return store.context().format().version() < FileHeader.FORMAT
                && store.catalogue().lock().call(new Upgrade(store)::runLocked);
    }

    /** Upgrades the store if these settings need format 2, since 0.1.0 would neither obey nor keep them. */
    static void runIfNeededBy(StoreParts store, StreamSettings settings) {
        if (settings.reserveBytes() > 0 || settings.wakeSleepers()) {
            run(store);
        }
    }

    static List<String> missingFor(StoreParts store, GroupSettings settings) {
        return Stream.of(
                        settings.orderBy().map(field -> StoreFormat.ORDERED_GROUPS),
                        settings.filterField().map(field -> StoreFormat.FILTERED_GROUPS))
                .flatMap(Optional::stream)
                .filter(feature -> !store.context().format().requires(feature))
                .toList();
    }

    /** Upgrades the store if need be, and keeps out the releases that lack a feature. */
    static void require(StoreParts store, String feature) {
        StoreContext context = store.context();
        if (!context.format().requires(feature)) {
            run(store);
            store.catalogue().lock().run(() -> {
                context.format().require(feature);
                context.flusher().flush(context.header());
            });
        }
    }

    private boolean runLocked() {
        if (context.format().version() == FileHeader.FORMAT) {
            return false;
        }
        requireNoFirstRelease("Nothing was changed. Stop that process, or move it to this release, and try again.");
        catalogue.list(Scope.STREAMS).values().forEach(this::fillHoles);
        FileHeader.STORE.fence(context.disk(), context.header().path());
        context.flusher().flush(context.header());
        catalogue.bind(Scope.FENCE, 0, Name.of("format 2"));
        // These need no flush: no process outlives a power loss, and the header stops new ones.
        catalogue.list(Scope.STREAMS).values().forEach(this::fenceStream);
        requireNoFirstRelease(
                "It opened the store as the upgrade began, and no other 0.1.0 can now. Stop it and try again.");
        context.format().commitUpgrade();
        context.flusher().flush(context.header());
        return true;
    }

    private void requireNoFirstRelease(String remedy) {
        Patience patience = new Patience(SETTLING);
        while (context.presenceOf(0).mayIncludeFirstRelease()) {
            if (!patience.await()) {
                throw new RoleHeldException(
                        "Cannot upgrade %s to format 2 while a process of Millrace 0.1.0 has it open for writing. %s"
                                .formatted(context.directory(), remedy));
            }
        }
    }

    private void fillHoles(long stream) {
        for (long group : catalogue.serialsIn(Scope.groupsOf(stream))) {
            Seats.fillHole(
                    context.disk(),
                    GroupFiles.directoryOf(store.directories().of(stream), group)
                            .resolve(GroupControl.FILE_NAME),
                    Arrays.stream(catalogue.serialsIn(Scope.consumersOf(group)))
                            .max()
                            .orElse(0));
        }
    }

    private void fenceStream(long serial) {
        Disk disk = context.disk();
        Path stream = store.directories().of(serial);
        FileHeader.STREAM.fence(disk, stream.resolve(LogControl.FILE_NAME));
        for (long group : catalogue.list(Scope.groupsOf(serial)).values()) {
            FileHeader.GROUP.fence(disk, GroupFiles.directoryOf(stream, group).resolve(GroupControl.FILE_NAME));
        }
        for (Scope lanes : List.of(Scope.producersOf(serial), Scope.relaysOf(serial))) {
            for (long lane : catalogue.list(lanes).values()) {
                FileHeader.STREAM.fence(disk, Lane.directoryOf(stream, lane).resolve(LogControl.FILE_NAME));
            }
        }
    }
}
