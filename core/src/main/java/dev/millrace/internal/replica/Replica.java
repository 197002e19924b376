package dev.millrace.internal.replica;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.StoreFormat;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.store.MappedStore;
import dev.millrace.internal.store.replicated.ReplicatedEngine;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamTable;
import dev.millrace.internal.store.transaction.LoggedTransaction;
import dev.millrace.internal.values.ValueStore;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A store as its node uses it: the local side of each change that the cluster's log has decided. Streams go by their identities. Thread-safe. */
public final class Replica {
    private final StreamStore opened;
    private final StreamTable streams;
    private final StoreParts store;
    private final Catalogue catalogue;
    private final UnsafeBuffer header;
    private final Map<Long, Long> serials = new ConcurrentHashMap<>();
    private final Map<Long, Long> identities = new ConcurrentHashMap<>();

    public Replica(StreamStore opened) {
        this.opened = opened;
        this.streams = ((MappedStore) opened).streams();
        this.store = streams.parts();
        this.catalogue = store.catalogue();
        this.header = store.context().header().buffer();
        Arrays.stream(catalogue.serialsIn(Scope.STREAMS)).forEach(this::learn);
    }

    private void learn(long serial) {
        Path directory = store.directories().of(serial);
        try (StreamLog log = StreamLog.open(store.context(), directory, serial, () -> "stream", Upkeep.NONE)) {
            if (log == null) {
                throw Failures.missing(directory.resolve(LogControl.FILE_NAME));
            }
            serials.put(log.control().identity(), serial);
            identities.put(serial, log.control().identity());
        }
    }

    /** Keeps every other process from writing to the store's streams, from its next opening on. */
    public static void mark(StreamStore opened, boolean clustered) {
        StoreParts store = ((MappedStore) opened).streams().parts();
        if (clustered) {
            NodeFile.createUnlessPresent(store.context());
            for (long stream : store.catalogue().serialsIn(Scope.STREAMS)) {
                Arrays.stream(store.catalogue().serialsIn(Scope.groupsOf(stream)))
                        .forEach(group -> Shares.create(
                                store.context().disk(),
                                GroupFiles.directoryOf(store.directories().of(stream), group),
                                group,
                                0));
            }
            store.catalogue().lock().run(() -> store.context().format().require(StoreFormat.CLUSTER));
            store.context().flusher().flush(store.context().header());
        } else {
            store.catalogue().lock().run(() -> store.context().format().drop(StoreFormat.CLUSTER));
            store.context().header().buffer().putLongVolatile(StoreHeader.ATTEMPTED_OFFSET, 0);
            store.context().flusher().flush(store.context().header());
        }
    }

    public StreamStore opened() {
        return opened;
    }

    public StoreContext context() {
        return store.context();
    }

    public NodeFile nodeFile() {
        return linkOf(opened).file();
    }

    /** Of a store that is a cluster's. */
    public static NodeLink linkOf(StreamStore opened) {
        return ((ReplicatedEngine) ((MappedStore) opened).streams().parts().engine()).node();
    }

    public void finishAbandonedTransaction() {
        new LoggedTransaction(opened, streams).takeOver();
    }

    public ValueStore values() {
        return store.values();
    }

    /** Changes whenever a name does. */
    public long namesVersion() {
        return catalogue.version();
    }

    public Set<Long> identities() {
        return Set.copyOf(serials.keySet());
    }

    /** Those of the streams that have names of these kinds. */
    public List<Long> identitiesWith(Integer... kinds) {
        return catalogue.parentsOf(Set.of(kinds)).stream()
                .map(identities::get)
                .filter(Objects::nonNull)
                .toList();
    }

    /** The stream with a reference that the caller must close; null if the store has none of this identity. */
    public @Nullable ReplicaStream pin(long identity) {
        try {
            return Optional.ofNullable(serials.get(identity))
                    .flatMap(streams::find)
                    .map(ref -> new ReplicaStream(store, ref, ref.pin()))
                    .orElse(null);
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.DELETED) {
                throw e;
            }
            return null;
        }
    }

    /** The log position of the latest change to names or settings that the store has, or has half of. */
    public long attempted() {
        return header.getLongVolatile(StoreHeader.ATTEMPTED_OFFSET);
    }

    /** Returns false if the store has this change and a later one. Otherwise it must be made, and may have been. */
    public boolean attempt(long position) {
        if (position > attempted()) {
            header.putLongVolatile(StoreHeader.ATTEMPTED_OFFSET, position);
            store.context().flusher().flush(store.context().header());
        }
        return position == attempted();
    }

    public void create(long identity, Name name, StreamSettings settings) {
        learn(store.directories().createStream(name, settings, identity));
    }

    public void drop(List<Long> dropped) {
        store.directories()
                .deleteStreams(dropped.stream()
                        .map(this::nameOf)
                        .filter(Objects::nonNull)
                        .toList());
        dropped.forEach(this::forget);
    }

    /** {@code displaced} is the stream that had that name, or 0. */
    public void rename(long identity, Name to, long displaced) {
        Name name = nameOf(identity);
        if (name != null) {
            store.directories().renameStream(name, to, true);
        }
        forget(displaced);
    }

    private void forget(long identity) {
        Optional.ofNullable(serials.remove(identity)).ifPresent(identities::remove);
    }

    private @Nullable Name nameOf(long identity) {
        return catalogue.nameOf(Scope.STREAMS, serials.getOrDefault(identity, 0L));
    }

    /** Removes the names of these kinds from every stream, with their files. Nobody else may be using the store. */
    public void removeAll(List<LongFunction<Scope>> scopes) {
        if (scopes.stream().anyMatch(scopeOf -> scopeOf.apply(0).kind() == Scope.POSITION)) {
            store.directories()
                    .tenures()
                    .recorded()
                    .forEach(over -> store.directories().abandon(over.name(), over.reader()));
        }
        for (long stream : catalogue.serialsIn(Scope.STREAMS)) {
            for (LongFunction<Scope> scopeOf : scopes) {
                Scope scope = scopeOf.apply(stream);
                Arrays.stream(catalogue.serialsIn(scope))
                        .forEach(serial -> store.directories().change(() -> {
                            store.directories().removeChild(scope, serial);
                            return true;
                        }));
            }
        }
    }
}
