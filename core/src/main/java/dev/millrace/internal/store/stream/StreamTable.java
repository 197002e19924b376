package dev.millrace.internal.store.stream;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Sequencer;
import dev.millrace.StreamSettings;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.MappedStreams;
import dev.millrace.internal.group.outbox.Outbox;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.store.names.Directories;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.values.ValueStore;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** The streams that one opening of a store knows of. Thread-safe. */
public final class StreamTable implements Destinations {
    private final StoreParts store;
    private final Map<Long, StreamRef> streams = new ConcurrentHashMap<>();
    private final Set<StreamUpkeep> supervised = ConcurrentHashMap.newKeySet();
    private final Set<Sequencer> sequencers = ConcurrentHashMap.newKeySet();

    public StreamTable(StoreContext context) {
        Catalogue catalogue = new Catalogue(context);
        NodeLink node = context.isClustered() ? new NodeLink(context) : null;
        store = new StoreParts(
                context,
                catalogue,
                new Directories(context, catalogue),
                this,
                new MappedStreams(),
                ConcurrentHashMap.newKeySet(),
                new ValueStore(context),
                node);
        context.closeWith(store.values());
        if (node != null) {
            context.closeWith(node);
        }
    }

    public StoreParts parts() {
        return store;
    }

    public Collection<StreamRef> all() {
        return streams.values();
    }

    /** The open streams that have groups in use here. */
    public Set<StreamUpkeep> supervised() {
        return supervised;
    }

    public Set<Sequencer> sequencers() {
        return sequencers;
    }

    public StreamRef get(long serial, Name name) {
        StreamRef known = streams.get(serial);
        return known != null
                ? known
                : streams.computeIfAbsent(serial, absent -> new StreamRef(store, supervised, serial, name));
    }

    public Optional<StreamRef> find(Name name) {
        return store.call(() -> Optional.ofNullable(store.catalogue().serialOf(Scope.STREAMS, name)))
                .map(serial -> get(serial, name));
    }

    public Optional<StreamRef> find(long serial) {
        return Optional.ofNullable(store.catalogue().nameOf(Scope.STREAMS, serial))
                .map(name -> get(serial, name));
    }

    /** Only a watched stream can expire, which spares mapping the others. */
    public boolean isExpired(StreamRef stream) {
        try {
            return store.call(() -> store.catalogue().nameOf(Scope.WATCHED, stream.serial()) != null)
                    && stream.call(open -> Retention.isExpired(open.log()));
        } catch (MillraceException forItsUserToMeet) {
            return false;
        }
    }

    /** Before a change to its name. A cluster's log does this itself. */
    public void deleteIfExpired(Name name) {
        find(name).filter(stream -> store.node() == null && isExpired(stream)).ifPresent(stream -> {
            try (OpenStream open = stream.files().pin()) {
                store.directories().deleteIfExpired(open.log(), true);
            }
        });
    }

    public StreamRef findOrCreate(Name name, StreamSettings settings) {
        return store.call(() -> {
            deleteIfExpired(name);
            Long serial = find(name)
                    .filter(stream -> !isExpired(stream))
                    .map(StreamRef::serial)
                    .orElse(null);
            NodeLink node = store.node();
            // It can be deleted again before it is looked up.
            while (serial == null && node != null) {
                store.context().requireWritable();
                node.call(Command.CREATE.begin().put(name).put(SettingsCodec.encode(settings)));
                serial = store.catalogue().serialOf(Scope.STREAMS, name);
            }
            if (serial == null) {
                Retention.checkSettings(settings);

                serial = store.directories()
                        .createStream(
                                name,
                                settings,
                                StreamLog.identityFrom(
                                        ThreadLocalRandom.current().nextLong()));
            }
            return get(serial, name);
        });
    }

    @Override
    public Outbox.Destination open(Name name, StreamSettings settings) {
        return findOrCreate(name, settings).pin();
    }
}
