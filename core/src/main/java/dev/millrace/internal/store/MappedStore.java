package dev.millrace.internal.store;

import dev.millrace.Entry;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Sequencer;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.platform.Failures;
import dev.millrace.internal.platform.Patience;
import dev.millrace.internal.platform.StoreContext;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.EpochClock;
import org.jspecify.annotations.Nullable;

/** An open store. */
final class MappedStore implements StreamStore {
    private final StoreContext context;
    private final Catalogue catalogue;
    private final Directories directories;
    private final Map<Long, StreamHandle> streams = new ConcurrentHashMap<>();
    private final Set<OpenStream> supervised = ConcurrentHashMap.newKeySet();
    private final Set<LaneSequencer> sequencers = ConcurrentHashMap.newKeySet();
    private final Housekeeping housekeeping;
    private final AtomicBoolean closing = new AtomicBoolean();

    private MappedStore(StoreContext context) {
        this.context = context;
        this.catalogue = new Catalogue(context);
        this.directories = new Directories(context, catalogue);
        this.housekeeping = new Housekeeping(this);
    }

    static MappedStore open(Path directory, StoreOptions options, boolean readOnly) {
        StoreContext context = StoreContext.open(directory, options, readOnly);
        try {
            MappedStore store = new MappedStore(context);
            store.catalogue.verify();
            store.housekeeping.start();
            return store;
        } catch (RuntimeException e) {
            context.close();
            throw e;
        }
    }

    StoreContext context() {
        return context;
    }

    Catalogue catalogue() {
        return catalogue;
    }

    Directories directories() {
        return directories;
    }

    Collection<StreamHandle> handles() {
        return streams.values();
    }

    /** The open streams that have groups in use here. */
    Set<OpenStream> supervised() {
        return supervised;
    }

    Set<LaneSequencer> sequencers() {
        return sequencers;
    }

    /** Runs {@code action} with the store's header kept mapped. */
    <T> T call(Supplier<T> action) {
        if (context.isClosed() || !context.tryRetain()) {
            throw Failures.closed("store");
        }
        try (context) {
            return action.get();
        }
    }

    StreamHandle handle(long serial, Name name) {
        StreamHandle known = streams.get(serial);
        return known != null ? known : streams.computeIfAbsent(serial, absent -> new StreamHandle(this, serial, name));
    }

    @Override
    public Path directory() {
        return context.directory();
    }

    @Override
    public EpochClock clock() {
        return context.options().clock();
    }

    @Override
    public long freeBytes() {
        context.requireOpen();
        return Math.max(0, context.space().roomForEntries());
    }

    @Override
    public StreamHandle stream(Name name, StreamSettings settings) {
        return call(() -> {
            Long serial = catalogue.serialOf(Scope.STREAMS, name);
            if (serial == null) {
                Retention.checkSettings(settings);
                serial = directories.createStream(name, settings);
            }
            return handle(serial, name);
        });
    }

    @Override
    public Optional<MappedStream> findStream(Name name) {
        return Optional.ofNullable(find(name));
    }

    @Nullable
    StreamHandle find(Name name) {
        Long serial = call(() -> Optional.ofNullable(catalogue.serialOf(Scope.STREAMS, name)))
                .orElse(null);
        return serial == null ? null : handle(serial, name);
    }

    @Override
    public List<Name> streamNames() {
        return call(() -> List.copyOf(catalogue.list(Scope.STREAMS).keySet()));
    }

    @Override
    public boolean deleteStream(Name name) {
        return call(() -> dropDeleted(directories.deleteStream(name)));
    }

    @Override
    public boolean renameStream(Name from, Name to) {
        return call(() -> dropDeleted(directories.renameStream(from, to)));
    }

    private boolean dropDeleted(boolean result) {
        housekeeping.sweepSoon();
        return result;
    }

    @Override
    public Map<Name, List<Entry>> read(Map<Name, StreamId> after, int count, Duration timeout) {
        return Patience.poll(timeout, () -> readNow(after, count), found -> !found.isEmpty());
    }

    private Map<Name, List<Entry>> readNow(Map<Name, StreamId> after, int count) {
        Map<Name, List<Entry>> found = new LinkedHashMap<>();
        after.forEach((name, id) -> {
            try {
                List<Entry> entries = findStream(name)
                        .map(stream -> stream.read(id, count, Duration.ZERO))
                        .orElse(List.of());
                if (!entries.isEmpty()) {
                    found.put(name, entries);
                }
            } catch (MillraceException e) {
                if (e.reason() != MillraceException.Reason.DELETED) {
                    throw e;
                }
            }
        });
        return found;
    }

    @Override
    public void sync() {
        context.requireOpen();
        requireSyncing();
        streams.values().forEach(StreamHandle::syncIfOpen);
    }

    void requireSyncing() {
        context.requireWritable();
        if (!context.syncs()) {
            throw new IllegalStateException(
                    "This store was opened with SyncMode.NEVER. Open it with ON_DEMAND to sync it.");
        }
    }

    @Override
    public Sequencer sequencer() {
        return call(() -> LaneSequencer.forEveryStream(this));
    }

    @Override
    public Agent housekeeper() {
        context.requireOpen();
        return housekeeping.forCaller();
    }

    @Override
    public void close() {
        if (!closing.compareAndSet(false, true)) {
            return;
        }
        try (context) {
            housekeeping.stop();
            sequencers.forEach(LaneSequencer::close);
            context.markClosed();
            RuntimeException failure = null;
            for (StreamHandle stream : streams.values()) {
                try {
                    stream.closeWithStore();
                } catch (RuntimeException e) {
                    failure = failure == null ? e : failure;
                }
            }
            if (failure != null) {
                throw failure;
            }
        }
    }
}
