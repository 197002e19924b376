package dev.millrace.internal.copy;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.Value;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FreshDirectory;
import dev.millrace.internal.files.StoreFormat;
import dev.millrace.internal.group.share.Home;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.store.Stores;
import dev.millrace.internal.store.handle.StreamHandle;
import dev.millrace.internal.store.handle.ValuesHandle;
import dev.millrace.internal.store.stream.RemoteStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Makes a copy of a live store that can be used by itself. */
public final class Backup {
    private static final StoreOptions OPTIONS = StoreOptions.defaults()
            .withCreateIfAbsent(false)
            .withCallerHousekeeping(true)
            .withSyncMode(SyncMode.ON_DEMAND)
            .withNetworkFileSystem(true);

    private Backup() {}

    public static void run(Path from, Path to) {
        Map<Long, RemoteStream.Description> described = new HashMap<>();
        Map<Name, Value> values;
        boolean clustered;
        try (StreamStore store = Stores.open(from, OPTIONS, false)) {
            FreshDirectory.require(store.directory(), to.toAbsolutePath());
            clustered = store.cluster().isPresent();
            // Before the files, which then have all that this knows of.
            for (Name name : clustered ? store.streamNames() : List.<Name>of()) {
                store.findStream(name)
                        .ifPresent(stream -> described.put(
                                stream.identity(),
                                ((StreamHandle) stream)
                                        .ref()
                                        .call(open -> Objects.requireNonNull(open.remote())
                                                .describe(Integer.MAX_VALUE))));
            }
            values = clustered ? ((ValuesHandle) store.values()).all() : Map.of();
            StoreCopy.run(store, clustered ? "gr" : "gpr", StoreCopy.into(to));
        } catch (IOException e) {
            throw Failures.ofIo(to, "copy the store to", to, e);
        }
        if (clustered) {
            try (StoreContext copy = StoreContext.open(to, OPTIONS, false)) {
                copy.format().drop(StoreFormat.CLUSTER);
            }
        }
        try (StreamStore copy = Stores.open(to, OPTIONS, false)) {
            Replica files = new Replica(copy);
            if (clustered) {
                Replica.mark(copy, false);
                files.removeAll(List.of(Scope::producersOf, Scope::restingOf));
                copy.streamNames()
                        .forEach(name -> ((StreamHandle) copy.stream(name))
                                .ref()
                                .change(open -> {
                                    open.groups().forEach(Home::dissolve);
                                    return true;
                                }));
            }
            // Using each recovers it, so the copy is sealed, and two of one backup are alike.
            copy.streamNames().stream()
                    .map(copy::stream)
                    .forEach(stream -> Optional.ofNullable(described.get(stream.identity()))
                            .ifPresent(known -> restore(stream, known)));
            values.forEach(copy.values()::setIfAbsent);
            files.context().disk().flushTree(to);
        }
    }

    /** Puts into the copy what the node keeps outside its store, brought up to date from the entries that came since. */
    private static void restore(MappedStream stream, RemoteStream.Description known) {
        Map<Long, Long> lastNumbers = new HashMap<>();
        Set<Long> appended = new HashSet<>();
        ((StreamHandle) stream).ref().change(open -> {
            Origin origin = new Origin();
            try (LogCursor cursor = open.log().borrowCursor()) {
                for (cursor.seekOrdinal(known.lastOrdinal() + 1); cursor.load(); cursor.advance()) {
                    if (origin.read(cursor.node())) {
                        lastNumbers.put(origin.producer(), origin.number());
                    }
                    Arrays.stream(EntryTags.varints(cursor.node(), EntryTags.TICKET))
                            .forEach(appended::add);
                }
            }
            known.senders()
                    .forEach((name, sender) -> open.producers()
                            .restart(
                                    name,
                                    0,
                                    sender.numbering().kind(),
                                    sender.numbering().label(),
                                    lastNumbers.getOrDefault(sender.numbering().producer(), sender.lastNumber()),
                                    true));
            return true;
        });
        known.scheduled().stream()
                .filter(entry -> !appended.contains(entry.ticket()))
                .sorted(Comparator.comparingLong(ScheduledEntry::ticket))
                .forEach(entry -> Restoration.reschedule(stream, entry));
    }
}
