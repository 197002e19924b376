package dev.millrace.internal.store.handle;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Deletion;
import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.Holdback;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ProducerInfo;
import dev.millrace.ReaderInfo;
import dev.millrace.Recovery;
import dev.millrace.References;
import dev.millrace.RoleHolder;
import dev.millrace.ScheduledEntry;
import dev.millrace.Sequencer;
import dev.millrace.Stage;
import dev.millrace.StreamId;
import dev.millrace.StreamInfo;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStats;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.TypeInfo;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.index.LatestReader;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.inspect.TypeCensus;
import dev.millrace.internal.log.read.LogReader;
import dev.millrace.internal.log.read.Ranges;
import dev.millrace.internal.schedule.Tickets;
import dev.millrace.internal.schedule.TimerKeys;
import dev.millrace.internal.schedule.TimerQueue;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.Producers;
import dev.millrace.internal.store.stream.Readers;
import dev.millrace.internal.store.stream.Reserve;
import dev.millrace.internal.store.stream.Stages;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamEdits;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamReport;
import dev.millrace.internal.store.stream.StreamTable;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.threads.Waiter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A stream as callers hold it. */
public final class StreamHandle implements MappedStream {
    private final StreamTable streams;
    private final StoreParts store;
    private final StreamRef ref;
    private final StoreContext context;
    private final GroupDirectory groups;

    public StreamHandle(StreamTable streams, StreamRef ref) {
        this.streams = streams;
        this.store = streams.parts();
        this.context = store.context();
        this.ref = ref;
        this.groups = new GroupDirectory(streams, ref);
    }

    public StreamTable streams() {
        return streams;
    }

    public StreamRef ref() {
        return ref;
    }

    @Override
    public Name name() {
        return ref.name();
    }

    @Override
    public long identity() {
        return ref.call(stream -> stream.log().control().identity());
    }

    @Override
    public StreamWriter writer() {
        return ref.change(stream -> stream.sharedWriter().takeForApplication());
    }

    @Override
    public Optional<RoleHolder> liveWriter() {
        return ref.call(stream ->
                Optional.ofNullable(stream.log().writerRole().holder()).filter(RoleHolder::alive));
    }

    @Override
    public StreamProducer producer(Name name) {
        return ref.change(stream -> stream.producer(name));
    }

    @Override
    public StreamProducer producer(Name name, long numbering) {
        Checks.atLeast("A numbering", numbering, 1);
        return ref.change(stream -> stream.producers().open(stream.producers().ownName(name), numbering, stream));
    }

    @Override
    public StreamProducer sharedProducer(Name name, long numbering) {
        Checks.atLeast("A numbering", numbering, 0);
        return ref.change(stream -> stream.producers()
                .open(
                        stream.producers().sharedName(name),
                        numbering == 0 ? Producers.PRESENT_NUMBERING : numbering,
                        stream));
    }

    @Override
    public List<ProducerInfo> producers() {
        return ref.call(stream -> stream.producers().list());
    }

    @Override
    public boolean removeProducer(Name name) {
        return ref.change(stream -> {
            stream.engine().awaitCurrent();
            return stream.producers().remove(stream.producers().ownName(name))
                    || stream.producers().remove(name);
        });
    }

    @Override
    public Sequencer sequencer() {
        return ref.change(stream -> LaneSequencer.forOne(streams, stream));
    }

    @Override
    public StreamReader readerAfter(StreamId id) {
        LogReader reader = ref.call(stream -> context.handles().add(new LogReader(stream.log(), stream)));
        try {
            reader.seekAfter(id);
            return reader;
        } catch (RuntimeException | Error e) {
            reader.close();
            throw e;
        }
    }

    @Override
    public StreamReader reader(Name name) {
        return ref.change(stream -> new Readers(store, stream).open(name));
    }

    @Override
    public List<ReaderInfo> readers() {
        return ref.call(stream -> new Readers(store, stream).list());
    }

    @Override
    public void moveReader(Name name, StreamId after) {
        ref.change(stream -> new Readers(store, stream).move(name, after));
    }

    @Override
    public boolean removeReader(Name name) {
        return ref.change(stream -> new Readers(store, stream).remove(name));
    }

    @Override
    public Stage stage(Name name, MappedStream input) {
        return Stages.open(streams, name, refOf(input), ref, false);
    }

    @Override
    public Stage standby(Name name, MappedStream input) {
        return Stages.open(streams, name, refOf(input), ref, true);
    }

    @Override
    public void moveStage(Name name, MappedStream input, StreamId after) {
        Stages.move(streams, name, refOf(input), ref, after);
    }

    static StreamRef refOf(MappedStream input) {
        if (input instanceof StreamHandle handle) {
            return handle.ref;
        }
        throw new IllegalArgumentException("A stage needs a stream as a store gave it, and not a %s."
                .formatted(input.getClass().getName()));
    }

    @Override
    public StreamId append(Record record) {
        Fields text = Fields.of(record);
        return ref.change(
                        stream -> Objects.requireNonNull(stream.engine().append(text, AppendRequest.of(record), true)))
                .id();
    }

    @Override
    public StreamId append(Fields fields, AppendOptions options) {
        return ref.change(stream -> StreamEdits.append(stream, fields, options, true))
                .orElseThrow();
    }

    @Override
    public Optional<StreamId> tryAppend(Fields fields, AppendOptions options) {
        return ref.change(stream -> StreamEdits.append(stream, fields, options, false));
    }

    @Override
    public long schedule(Fields fields, Instant due, AppendOptions options) {
        AppendRequest.Key key = TimerKeys.keyOf(fields, options);
        long dueMillis = Tickets.millisOf(due);
        Tickets.checkDue(dueMillis);
        return ref.change(stream -> stream.engine().schedule(fields, dueMillis, key));
    }

    @Override
    public StreamScheduler scheduler() {
        return store.engine().scheduler(ref);
    }

    @Override
    public boolean cancel(long ticket) {
        return ref.change(stream -> stream.engine().cancel(ticket));
    }

    @Override
    public List<ScheduledEntry> scheduled(int count) {
        Checks.atLeast("count", count, 0);
        return ref.call(stream -> timersOf(stream).first(count));
    }

    @Override
    public long scheduledCount() {
        return ref.call(stream -> timersOf(stream).count());
    }

    private TimerQueue timersOf(OpenStream stream) {
        store.engine().requireCurrent();
        return stream.schedules().queue();
    }

    @Override
    public List<TypeInfo> types() {
        return ref.call(stream -> TypeCensus.of(stream.log()));
    }

    @Override
    public long length() {
        return ref.call(stream -> LiveEntries.count(stream.log()));
    }

    @Override
    public long lastOrdinal() {
        return ref.call(stream -> stream.log().lastOrdinal());
    }

    @Override
    public StreamId lastId() {
        return ref.call(stream -> stream.log().lastId());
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
        return ref.call(stream -> Ranges.forward(stream.log(), first, last, count, handler));
    }

    @Override
    public int reverseRange(StreamId last, StreamId first, int count, EntryHandler handler) {
        Checks.atLeast("count", count, 0);
        return ref.call(stream -> Ranges.backward(stream.log(), last, first, count, handler));
    }

    @Override
    public int find(Field field, byte[] value, StreamId first, StreamId last, int count, EntryHandler handler) {
        Checks.atLeast("count", count, 0);
        return ref.call(stream -> stream.index().find(field, value, first, last, false, count, handler));
    }

    @Override
    public int reverseFind(Field field, byte[] value, StreamId last, StreamId first, int count, EntryHandler handler) {
        Checks.atLeast("count", count, 0);
        return ref.call(stream -> stream.index().find(field, value, first, last, true, count, handler));
    }

    @Override
    public Optional<Entry> latest(Field field, byte[] value) {
        return ref.call(stream -> stream.index().latest(field, value));
    }

    @Override
    public StreamReader latestReader(Field field) {
        return ref.call(stream -> context.handles().add(new LatestReader(stream.index(), field, stream)));
    }

    @Override
    public long indexLag() {
        return ref.call(stream -> stream.index().lag());
    }

    @Override
    public List<Entry> read(StreamId after, int count, Duration timeout) {
        boolean exhausted = after.equals(StreamId.MAX);
        StreamId first = exhausted ? after : after.next();
        Supplier<List<Entry>> attempt = () -> range(first, StreamId.MAX, exhausted ? 0 : count);
        return timeout.isZero()
                ? attempt.get()
                : new Sleeper(context, List.of(ref), Sleeper.NO_GROUP).awaitAny(timeout, attempt);
    }

    @Override
    public Deletion delete(StreamId id, References references) {
        return ref.change(stream -> StreamEdits.delete(stream, id, references));
    }

    @Override
    public long trim(Trim trim) {
        return ref.change(stream -> {
            stream.engine().awaitCurrent();
            return StreamEdits.trim(stream, trim);
        });
    }

    @Override
    public void setLastId(StreamId id, @Nullable Long entriesAdded, @Nullable StreamId maxDeletedId) {
        ref.change(stream -> {
            stream.engine().setLastId(id, entriesAdded, maxDeletedId);
            return true;
        });
    }

    @Override
    public ConsumerGroup createGroup(Name name, StreamId after) {
        return groups.create(name, after);
    }

    @Override
    public ConsumerGroup group(Name name) {
        return findGroup(name)
                .orElseThrow(() -> new MillraceException(
                        MillraceException.Reason.NO_SUCH_GROUP,
                        "Stream '%s' has no group '%s'. Create it with createGroup."
                                .formatted(ref.lastKnownName(), name)));
    }

    @Override
    public Optional<ConsumerGroup> findGroup(Name name) {
        return groups.find(name);
    }

    @Override
    public List<ConsumerGroup> groups() {
        return groups.all();
    }

    @Override
    public boolean deleteGroup(Name name) {
        return groups.delete(name);
    }

    @Override
    public StreamSettings settings() {
        return ref.call(stream -> stream.log().settings());
    }

    @Override
    public StreamSettings configure(UnaryOperator<StreamSettings> change) {
        return ref.change(
                stream -> stream.engine().configure(before -> Retention.checkChange(before, change.apply(before))));
    }

    @Override
    public Optional<Instant> expiresAt() {
        return ref.call(stream -> Optional.of(stream.log().control().expiresAtMillis())
                .filter(millis -> millis != 0)
                .map(Instant::ofEpochMilli));
    }

    @Override
    public void expireAt(@Nullable Instant time) {
        ref.change(stream -> {
            if (time != null && stream.log().settings().noDelete()) {
                stream.engine().awaitCurrent();
                Retention.requireDeletable(stream.log());
            }
            stream.engine().setExpiry(time == null ? 0 : Math.max(1, time.toEpochMilli()));
            return true;
        });
    }

    @Override
    public void reserve(long bytes) {
        Checks.atLeast("bytes", bytes, 0);
        ref.change(stream -> {
            stream.reserve().makeNow(bytes);
            return true;
        });
    }

    @Override
    public long reservedBytes() {
        return ref.call(stream -> Reserve.roomAhead(stream.log()));
    }

    @Override
    public StreamInfo info() {
        return ref.call(StreamReport::info);
    }

    @Override
    public StreamStats stats() {
        return ref.call(stream -> StreamReport.stats(stream.log()));
    }

    @Override
    public Optional<Holdback> holdback() {
        return ref.call(stream -> stream.holdbacks().find());
    }

    @Override
    public void sync() {
        ref.change(stream -> {
            context.requireSyncing();
            stream.sync().sync();
            return true;
        });
    }

    @Override
    public StreamId durableId() {
        return ref.call(stream -> context.space().isInMemory()
                ? StreamId.MIN
                : stream.log().control().checkpoints().flushed().id());
    }

    @Override
    public boolean awaitDurable(StreamId id, Duration timeout) {
        return !context.space().isInMemory()
                && Waiter.await(timeout, () -> Optional.of(durableId()).filter(durable -> durable.compareTo(id) >= 0))
                        .isPresent();
    }

    @Override
    public Optional<Recovery> lastRecovery() {
        return ref.call(stream -> stream.log().control().lastRecovery());
    }

    @Override
    public String toString() {
        return "stream '" + ref.lastKnownName() + "'";
    }
}
