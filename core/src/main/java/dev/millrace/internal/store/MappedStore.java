package dev.millrace.internal.store;

import dev.millrace.ClockStep;
import dev.millrace.ClusterStatus;
import dev.millrace.Doorbell;
import dev.millrace.Entry;
import dev.millrace.InboxProblem;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Sequencer;
import dev.millrace.StageBuilder;
import dev.millrace.StoreOptions;
import dev.millrace.StoreTransaction;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.Values;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.store.handle.LaneSequencer;
import dev.millrace.internal.store.handle.Sleeper;
import dev.millrace.internal.store.handle.StageDraft;
import dev.millrace.internal.store.handle.StreamHandle;
import dev.millrace.internal.store.handle.ValuesHandle;
import dev.millrace.internal.store.housekeeping.Housekeeping;
import dev.millrace.internal.store.local.LocalEngine;
import dev.millrace.internal.store.names.NewStreams;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.store.replicated.ReplicatedEngine;
import dev.millrace.internal.store.stream.Engine;
import dev.millrace.internal.store.stream.Inboxes;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import dev.millrace.internal.store.transaction.LoggedTransaction;
import dev.millrace.internal.store.transaction.OwnTransaction;
import dev.millrace.internal.store.transaction.Transactions;
import dev.millrace.internal.threads.Independent;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.EpochClock;

/** An open store. */
public final class MappedStore implements StreamStore {
    private final StoreContext context;
    private final Catalogue catalogue;

    private final StreamTable streams;
    private final StoreParts parts;
    private final Engine engine;

    private final Transactions transactions;
    private final Housekeeping housekeeping;
    private final AtomicBoolean closing = new AtomicBoolean();

    private MappedStore(StoreContext context, Duration sweepInterval) {
        this.context = context;
        this.streams = new StreamTable(
                context,
                table -> context.isClustered()
                        ? new ReplicatedEngine(table, new NodeLink(context))
                        : new LocalEngine(table));
        this.parts = streams.parts();
        this.engine = parts.engine();
        this.catalogue = parts.catalogue();
        this.transactions = new Transactions(this, streams);
        streams.guardAgainst(transactions);
        this.housekeeping = new Housekeeping(streams, transactions, sweepInterval);
    }

    static MappedStore open(Path directory, StoreOptions options, boolean readOnly) {
        return open(directory, options, readOnly, Duration.ofSeconds(1));
    }

    private static MappedStore open(Path directory, StoreOptions options, boolean readOnly, Duration sweepInterval) {
        StoreContext context = StoreContext.open(directory, options, readOnly);
        try {
            MappedStore store = new MappedStore(context, sweepInterval);
            NewStreams.recover(context, store.catalogue, store.parts.directories());
            store.catalogue.verify();
            store.parts.values().keepUp();
            store.transactions.recover();
            store.housekeeping.start();
            return store;
        } catch (RuntimeException | Error e) {
            context.close();
            throw e;
        }
    }

    void catchUp() {
        context.requireOpen();
        housekeeping.catchUp();
    }

    private MappedStream handleOf(StreamRef stream) {
        return stream.handle(ref -> new StreamHandle(streams, ref));
    }

    @Override
    public Path directory() {
        return context.directory();
    }

    @Override
    public EpochClock clock() {
        return context.time().clock();
    }

    @Override
    public Optional<ClockStep> lastClockStep() {
        return parts.call(context.time()::lastStep);
    }

    @Override
    public Optional<ClusterStatus> cluster() {
        return parts.call(engine::cluster);
    }

    @Override
    public void awaitCurrent(Collection<Name> names) {
        context.requireOpen();
        parts.call(() -> {
            engine.awaitCurrent(names);
            return true;
        });
    }

    public StreamTable streams() {
        return streams;
    }

    @Override
    public boolean isInMemory() {
        return context.space().isInMemory();
    }

    @Override
    public long freeBytes() {
        context.requireOpen();
        long room = context.space().roomForEntries();
        // Less will not hold a new stream, and soon not a segment.
        return room < 2L * Segment.SMALLEST_BYTES ? 0 : room;
    }

    @Override
    public MappedStream stream(Name name, StreamSettings settings) {
        MappedStream stream = handleOf(streams.findOrCreate(name, settings));
        Retention.requireProtections(name, settings, stream::settings);
        transactions.afterCreating(name);
        return stream;
    }

    @Override
    public Optional<MappedStream> findStream(Name name) {
        transactions.finishAbandoned(name);
        return streams.find(name).filter(stream -> !streams.isExpired(stream)).map(this::handleOf);
    }

    @Override
    public List<Name> streamNames() {
        return parts.call(() -> List.copyOf(catalogue.list(Scope.STREAMS).keySet()));
    }

    @Override
    public long scanStreamNames(long cursor, int count, Collection<Name> found) {
        List<Name> names = new ArrayList<>();
        long next = parts.call(() -> catalogue.scanStreams(cursor, Math.max(1, count), names));
        // Only a watched stream can have expired.
        if (parts.call(() -> catalogue.count(Scope.WATCHED) > 0)) {
            names.removeIf(name -> findStream(name).isEmpty());
        }
        found.addAll(names);
        return next;
    }

    @Override
    public boolean deleteStream(Name name) {
        return deleteStreams(List.of(name)) > 0;
    }

    @Override
    public int deleteStreams(Collection<Name> names) {
        context.requireOpen();
        context.requireWritable();
        transactions.beforeNamesChange(names);
        return parts.call(() -> dropDeleted(engine.deleteStreams(names)));
    }

    @Override
    public Values values() {
        return transactions.guard(new ValuesHandle(parts));
    }

    @Override
    public StoreTransaction transaction() {
        context.requireOpen();
        context.requireWritable();
        return context.isClustered() ? new LoggedTransaction(this, streams) : new OwnTransaction(transactions);
    }

    /** Until the result is closed, every transaction is whole. */
    public AutoCloseable pauseTransactions() {
        return transactions.pause();
    }

    @Override
    public boolean renameStream(Name from, Name to) {
        return rename(from, to, true);
    }

    @Override
    public boolean renameStreamIfAbsent(Name from, Name to) {
        return rename(from, to, false);
    }

    private boolean rename(Name from, Name to, boolean replaces) {
        context.requireOpen();
        context.requireWritable();
        transactions.beforeNamesChange(List.of(from, to));
        return parts.call(() -> dropDeleted(engine.renameStream(from, to, replaces)));
    }

    private <T> T dropDeleted(T result) {
        // Until the names are flushed the files stay, and so there is no space to get back.
        if (!catalogue.hasUnflushed()) {
            housekeeping.sweepSoon();
        }
        return result;
    }

    @Override
    public Map<Name, List<Entry>> read(Map<Name, StreamId> after, int count, Duration timeout) {
        List<StreamRef> present = timeout.isZero()
                ? List.of()
                : after.keySet().stream()
                        .flatMap(name -> streams.find(name).stream())
                        .toList();
        Map<Name, List<Entry>> found = new LinkedHashMap<>();
        // Nobody would ring for a stream that has yet to be created.
        new Sleeper(context, present.size() == after.size() ? present : List.of(), Sleeper.NO_GROUP)
                .awaitAny(timeout, () -> List.copyOf(readNow(after, count).entrySet()))
                .forEach(read -> found.put(read.getKey(), read.getValue()));
        return found;
    }

    @Override
    public StageBuilder stage(Name name) {
        return new StageDraft(this, parts, name);
    }

    @Override
    public Doorbell doorbell(Collection<MappedStream> awaited) {
        context.requireOpen();
        return new Sleeper(context, awaited.stream().map(this::refOf).toList(), Sleeper.NO_GROUP);
    }

    private StreamRef refOf(MappedStream stream) {
        if (stream instanceof StreamHandle handle && handle.ref().belongsTo(parts)) {
            return handle.ref();
        }
        throw new IllegalArgumentException(
                "The %s is not from this opening of the store. Get it from this one.".formatted(stream));
    }

    @Override
    public void warmUp() {
        context.requireOpen();
        WarmUp.run(
                context.options(),
                (directory, options, sweepInterval) -> open(directory, options, false, sweepInterval));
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
        context.requireSyncing();
        parts.call(() -> {
            parts.syncNamesAndValues();
            return true;
        });
        Independent.sideBySide(streams.all(), stream -> {
            stream.makingRoom(stream::syncIfOpen);
            stream.syncIfOwed();
        });
    }

    @Override
    public Sequencer sequencer() {
        return parts.call(() -> LaneSequencer.forEveryStream(streams));
    }

    @Override
    public List<InboxProblem> inboxProblems() {
        return parts.call(new Inboxes(streams)::problems);
    }

    @Override
    public Agent housekeeper() {
        context.requireOpen();
        return housekeeping.forCaller();
    }

    private void removeDeleted() {
        if (!context.isClosed() && !context.isReadOnly() && context.format().isKnown()) {
            parts.directories().settleIfNeeded();
        }
    }

    @Override
    public void close() {
        if (!closing.compareAndSet(false, true)) {
            return;
        }
        try (context) {
            housekeeping.stop();
            streams.sequencers().forEach(Sequencer::close);
            Independent.run(
                    transactions::tryRetire,
                    () -> Independent.forEach(context.isClosed() ? List.of() : streams.all(), StreamRef::syncIfOwed),
                    parts::syncNamesAndValues,
                    this::removeDeleted,
                    context.handles()::closeAll,
                    () -> Independent.sideBySide(streams.all(), StreamRef::closeWithStore));
        }
    }
}
