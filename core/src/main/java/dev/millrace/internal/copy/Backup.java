package dev.millrace.internal.copy;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileCopier;
import dev.millrace.internal.files.FreshDirectory;
import dev.millrace.internal.files.StoreFormat;
import dev.millrace.internal.group.share.Home;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.store.Stores;
import dev.millrace.internal.store.handle.StreamHandle;
import dev.millrace.internal.store.replicated.KnownSender;
import dev.millrace.internal.threads.Independent;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/** Makes a copy of a live store that can be used by itself. */
public final class Backup {
    public static final StoreOptions OPTIONS = StoreOptions.defaults()
            .withCreateIfAbsent(false)
            .withCallerHousekeeping(true)
            .withSyncMode(SyncMode.ON_DEMAND)
            .withNetworkFileSystem(true);

    /** A stream's producers and stages, which a cluster keeps outside the store, as of {@code lastOrdinal}. */
    private record Senders(long lastOrdinal, Map<Name, KnownSender> byName) {}

    private Backup() {}

    public static void run(Path from, Path to) {
        Map<Long, Senders> described = new HashMap<>();
        boolean clustered;
        try (StreamStore store = Stores.open(from, OPTIONS, false)) {
            FreshDirectory.require(store.directory(), to.toAbsolutePath());
            clustered = store.cluster().isPresent();
            if (clustered) {
                // Before the files, which then have all that this knows of.
                described.putAll(askForSenders(store));
            }
            StoreCopy.run(store, clustered ? "gr" : "gpr", StoreCopy.into(to));
        } catch (IOException e) {
            throw Failures.ofIo(to, "copy the store to", to, e);
        }
        try (StreamStore copy = openCopy(to, clustered, List.of(Scope::producersOf, Scope::restingOf))) {
            forEachStream(
                    copy,
                    stream -> Optional.ofNullable(described.get(stream.identity()))
                            .ifPresent(known -> restore(stream, known)));
        }
        FileCopier.flush(to);
    }

    /**
     * Opens a new copy, and recovers its streams, so that closing seals them. That of a cluster's member becomes an ordinary
     * store, without the names in the scopes {@code unwanted}.
     */
    public static StreamStore openCopy(Path to, boolean clustered, List<LongFunction<Scope>> unwanted) {
        if (clustered) {
            try (StoreContext copy = StoreContext.open(to, OPTIONS, false)) {
                copy.format().drop(StoreFormat.CLUSTER);
            }
        }
        StreamStore copy = Stores.open(to, OPTIONS, false);
        try {
            if (clustered) {
                Replica.mark(copy, false);
                new Replica(copy).removeAll(unwanted);
            }
            Independent.sideBySide(
                    copy.streamNames(),
                    name -> copy.findStream(name)
                            .ifPresent(stream -> ((StreamHandle) stream).ref().change(open -> {
                                if (clustered) {
                                    open.groups().forEach(Home::dissolve);
                                }
                                return true;
                            })));
            return copy;
        } catch (RuntimeException | Error e) {
            copy.close();
            throw e;
        }
    }

    private static void forEachStream(StreamStore store, Consumer<MappedStream> action) {
        store.streamNames().forEach(name -> store.findStream(name).ifPresent(action));
    }

    private static Map<Long, Senders> askForSenders(StreamStore store) {
        NodeLink node = Replica.linkOf(store);
        node.requireSettled();
        store.awaitCurrent(store.streamNames());
        Map<Long, Senders> described = new HashMap<>();
        forEachStream(store, stream -> {
            PacketReader reply = node.ask(Command.DESCRIBE.begin(stream.identity()), node.timeout());
            Senders senders = new Senders(reply.number(), new HashMap<>());
            while (reply.hasMore()) {
                senders.byName.put(reply.name(), KnownSender.read(reply));
            }
            described.put(stream.identity(), senders);
        });
        return described;
    }

    /** Puts the senders into the copy, brought up to date from the entries that came since. */
    private static void restore(MappedStream stream, Senders known) {
        Map<Long, Long> lastNumbers = new HashMap<>();

        ((StreamHandle) stream).ref().change(open -> {
            Origin origin = new Origin();
            try (LogCursor cursor = open.log().borrowCursor()) {
                for (cursor.seekOrdinal(known.lastOrdinal() + 1); cursor.load(); cursor.advance()) {
                    if (origin.read(cursor.node())) {
                        lastNumbers.put(origin.producer(), origin.number());
                    }
                }
            }
            known.byName.forEach((name, sender) -> open.producers()
                    .restart(
                            name,
                            0,
                            sender.numbering().kind(),
                            sender.numbering().label(),
                            lastNumbers.getOrDefault(sender.numbering().producer(), sender.lastNumber()),
                            true));
            return true;
        });
    }
}
