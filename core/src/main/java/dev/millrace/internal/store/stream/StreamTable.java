package dev.millrace.internal.store.stream;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Sequencer;
import dev.millrace.StreamSettings;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.MappedStreams;
import dev.millrace.internal.store.names.Directories;
import dev.millrace.internal.store.names.NewStreams;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.values.ValueStore;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The streams that one opening of a store knows of. Thread-safe. */
public final class StreamTable {
    private final StoreParts store;

    private @Nullable Replays replays;
    private final Map<Long, StreamRef> streams = new ConcurrentHashMap<>();
    private final Set<StreamUpkeep> supervised = ConcurrentHashMap.newKeySet();
    private final Set<Sequencer> sequencers = ConcurrentHashMap.newKeySet();

    public StreamTable(StoreContext context, Function<StreamTable, Engine> choice) {
        Catalogue catalogue = new Catalogue(context);
        store = new StoreParts(
                context,
                catalogue,
                new Directories(context, catalogue),
                new MappedStreams(),
                ConcurrentHashMap.newKeySet(),
                new ValueStore(context),
                choice.apply(this));
        context.closeWith(store.values());
        context.closeWith(store.engine());
    }

    /** As the store is opened, before anyone else can use it. */
    public void guardAgainst(Replays steps) {
        replays = steps;
    }

    public void beforeGroupChange(Name stream) {
        Objects.requireNonNull(replays).beforeNamesChange(List.of(stream));
    }

    public StoreParts parts() {
        return store;
    }

    public Collection<StreamRef> all() {
        return streams.values();
    }

    public List<StreamRef> open() {
        return all().stream().filter(stream -> stream.files().isOpen()).toList();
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
        return store.call(() -> Optional.ofNullable(store.catalogue().serialOf(Scope.STREAMS, name))
                        // Only a read-only opening can meet one, and cannot take the mark off.
                        .filter(serial -> !NewStreams.awaitsUndeleting(store.context(), serial)))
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

    public StreamRef findOrCreate(Name name, StreamSettings settings) {
        return store.call(() -> {
            Optional<StreamRef> found = find(name).filter(stream -> !isExpired(stream));
            // It can be deleted again before it is looked up.
            while (found.isEmpty()) {
                Retention.checkSettings(settings);
                store.context().requireWritable();
                store.engine().createStream(name, settings);
                found = find(name);
            }
            return found.orElseThrow();
        });
    }
}
