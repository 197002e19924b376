package dev.millrace.internal.store;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Deletion;
import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ProducerInfo;
import dev.millrace.Recovery;
import dev.millrace.References;
import dev.millrace.RoleHolder;
import dev.millrace.Sequencer;
import dev.millrace.StreamId;
import dev.millrace.StreamInfo;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStats;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogReader;
import dev.millrace.internal.log.Ranges;
import dev.millrace.internal.platform.Failures;
import dev.millrace.internal.platform.Lazy;
import dev.millrace.internal.platform.Patience;
import dev.millrace.internal.platform.StoreContext;
import dev.millrace.internal.text.Checks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A stream as callers hold it. It maps the stream's files when they are needed, and pins them for each call. */
final class StreamHandle implements MappedStream {
    private final MappedStore store;
    private final StoreContext context;
    private final long serial;
    private final Lazy<OpenStream> files = new Lazy<>(this::open);
    private volatile Name lastKnownName;

    StreamHandle(MappedStore store, long serial, Name name) {
        this.store = store;
        this.context = store.context();
        this.serial = serial;
        this.lastKnownName = name;
    }

    MappedStore store() {
        return store;
    }

    long serial() {
        return serial;
    }

    Lazy<OpenStream> files() {
        return files;
    }

    private OpenStream open() {
        return store.call(() -> {
            try {
                if (isNamed()) {
                    return OpenStream.open(store, serial, this::describe);
                }
            } catch (MillraceException e) {
                if (isNamed()) {
                    throw e;
                }
            }
            throw Failures.deleted(describe());
        });
    }

    private boolean isNamed() {
        Name name = store.catalogue().nameOf(Scope.STREAMS, serial);
        lastKnownName = name == null ? lastKnownName : name;
        return name != null;
    }

    private String describe() {
        isNamed();
        return "stream '" + lastKnownName + "'";
    }

    /** The stream's files with a reference that the caller must close. */
    OpenStream pin() {
        context.requireOpen();
        OpenStream stream = files.pin();
        if (stream.log().isDeleted() || context.isClosed()) {
            try (stream) {
                // A close may have passed this handle just before it was opened.
                files.drop();
                context.requireOpen();
                throw Failures.deleted(describe());
            }
        }
        return stream;
    }

    private <T> T call(Function<OpenStream, T> action) {
        try (OpenStream stream = pin()) {
            try {
                return action.apply(stream);
            } catch (MillraceException e) {
                // Files that vanish under a call are not damage if the stream was deleted.
                stream.log().requireNotDeleted();
                throw e;
            }
        }
    }

    private <T> T change(Function<OpenStream, T> action) {
        context.requireOpen();
        context.requireWritable();
        return call(action);
    }

    boolean dropIfDeleted() {
        if (isNamed()) {
            return false;
        }
        try (OpenStream stream = files.pinQuietly()) {
            if (stream != null) {
                stream.relay().closeSpare();
            }
        }
        files.drop();
        return true;
    }

    void syncIfOpen() {
        try (OpenStream stream = files.pinAfterAnyClosing()) {
            if (stream != null) {
                stream.upkeep().syncNow();
            }
        }
    }

    /** Syncs here, and not only when the last reference goes, so that a failure reaches the caller. */
    void closeWithStore() {
        try {
            if (!context.isReadOnly()) {
                syncIfOpen();
            }
        } finally {
            files.drop();
        }
    }

    @Override
    public Name name() {
        store.call(this::isNamed);
        return lastKnownName;
    }

    @Override
    public StreamWriter writer() {
        return change(stream -> stream.sharedWriter().takeForApplication());
    }

    @Override
    public Optional<RoleHolder> liveWriter() {
        return call(stream ->
                Optional.ofNullable(stream.log().writerRole().holder()).filter(RoleHolder::alive));
    }

    @Override
    public StreamProducer producer(Name name) {
        return change(stream -> stream.openProducer(name));
    }

    @Override
    public List<ProducerInfo> producers() {
        return call(stream -> stream.lanes().producers());
    }

    @Override
    public Sequencer sequencer() {
        return change(stream -> LaneSequencer.forOne(store, stream));
    }

    @Override
    public StreamReader readerAfter(StreamId id) {
        LogReader reader = call(stream -> context.register(new LogReader(stream.log(), stream.pin())));
        try {
            reader.seekAfter(id);
            return reader;
        } catch (RuntimeException e) {
            reader.close();
            throw e;
        }
    }

    @Override
    public StreamId append(Fields fields, AppendOptions options) {
        return change(stream -> StreamEdits.append(stream, fields, options, true))
                .orElseThrow();
    }

    @Override
    public Optional<StreamId> tryAppend(Fields fields, AppendOptions options) {
        return change(stream -> StreamEdits.append(stream, fields, options, false));
    }

    @Override
    public long length() {
        return call(stream -> LiveEntries.count(stream.log()));
    }

    @Override
    public long lastOrdinal() {
        return call(stream -> stream.log().lastOrdinal());
    }

    @Override
    public StreamId lastId() {
        return call(stream -> stream.log().lastId());
    }

    @Override
    public List<Entry> range(StreamId first, StreamId last, int count) {
        List<Entry> entries = new ArrayList<>();
        range(first, last, count, entry -> entries.add(entry.toEntry()));
        return entries;
    }

    @Override
    public List<Entry> reverseRange(StreamId last, StreamId first, int count) {
        List<Entry> entries = new ArrayList<>();
        reverseRange(last, first, count, entry -> entries.add(entry.toEntry()));
        return entries;
    }

    @Override
    public int range(StreamId first, StreamId last, int count, EntryHandler handler) {
        Checks.atLeast("count", count, 0);
        return call(stream -> Ranges.forward(stream.log(), first, last, count, handler));
    }

    @Override
    public int reverseRange(StreamId last, StreamId first, int count, EntryHandler handler) {
        Checks.atLeast("count", count, 0);
        return call(stream -> Ranges.backward(stream.log(), last, first, count, handler));
    }

    @Override
    public List<Entry> read(StreamId after, int count, Duration timeout) {
        boolean exhausted = after.equals(StreamId.MAX);
        StreamId first = exhausted ? after : after.next();
        return Patience.poll(
                timeout, () -> range(first, StreamId.MAX, exhausted ? 0 : count), found -> !found.isEmpty());
    }

    @Override
    public Deletion delete(StreamId id, References references) {
        return change(stream -> StreamEdits.delete(stream, id, references));
    }

    @Override
    public long trim(Trim trim) {
        return change(stream -> StreamEdits.trim(stream, trim));
    }

    @Override
    public void setLastId(StreamId id, @Nullable Long entriesAdded, @Nullable StreamId maxDeletedId) {
        change(stream -> StreamEdits.setLastId(stream, id, entriesAdded, maxDeletedId));
    }

    @Override
    public ConsumerGroup createGroup(Name name, StreamId after) {
        long group = change(stream -> store.directories()
                .createChild(
                        stream.log(),
                        Scope.groupsOf(serial),
                        created -> name,
                        created -> GroupFiles.create(stream.log(), created, after)));
        if (group == 0) {
            throw new MillraceException(
                    MillraceException.Reason.GROUP_EXISTS,
                    "Stream '%s' has a group '%s' already. Open it with group or findOrCreateGroup, or choose another name."
                            .formatted(lastKnownName, name));
        }
        return new GroupHandle(this, group, name);
    }

    @Override
    public ConsumerGroup group(Name name) {
        return findGroup(name)
                .orElseThrow(() -> new MillraceException(
                        MillraceException.Reason.NO_SUCH_GROUP,
                        "Stream '%s' has no group '%s'. Create it with createGroup.".formatted(lastKnownName, name)));
    }

    @Override
    public Optional<ConsumerGroup> findGroup(Name name) {
        return call(stream -> Optional.ofNullable(store.catalogue().serialOf(Scope.groupsOf(serial), name)))
                .map(group -> new GroupHandle(this, group, name));
    }

    @Override
    public List<ConsumerGroup> groups() {
        return call(stream -> store.catalogue().list(Scope.groupsOf(serial))).entrySet().stream()
                .<ConsumerGroup>map(group -> new GroupHandle(this, group.getValue(), group.getKey()))
                .toList();
    }

    @Override
    public boolean deleteGroup(Name name) {
        return change(stream -> {
            boolean deleted = store.directories().deleteGroup(serial, name);
            stream.groups().unmap(false);
            return deleted;
        });
    }

    @Override
    public StreamSettings settings() {
        return call(stream -> stream.log().settings());
    }

    @Override
    public StreamSettings configure(UnaryOperator<StreamSettings> change) {
        return change(stream -> StreamEdits.configure(stream, store.directories(), change));
    }

    @Override
    public StreamInfo info() {
        return call(StreamReport::info);
    }

    @Override
    public StreamStats stats() {
        return call(stream -> StreamReport.stats(stream.log()));
    }

    @Override
    public void sync() {
        change(stream -> {
            store.requireSyncing();
            stream.sync().sync();
            return true;
        });
    }

    @Override
    public StreamId durableId() {
        return call(stream -> stream.log().control().flushedCheckpoint().id());
    }

    @Override
    public boolean awaitDurable(StreamId id, Duration timeout) {
        return Patience.poll(timeout, () -> durableId().compareTo(id) >= 0, durable -> durable);
    }

    @Override
    public Optional<Recovery> lastRecovery() {
        return call(stream -> stream.log().control().lastRecovery());
    }

    @Override
    public String toString() {
        return "stream '" + lastKnownName + "'";
    }
}
