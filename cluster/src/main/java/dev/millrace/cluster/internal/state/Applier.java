package dev.millrace.cluster.internal.state;

import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.internal.append.ReplicaWriter;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.replica.ReplicaStream;
import dev.millrace.internal.schedule.Label;
import dev.millrace.internal.schedule.Tickets;
import dev.millrace.internal.values.ValueStore;
import java.util.HashSet;
import java.util.function.Consumer;
import java.util.function.Function;
import org.agrona.CloseHelper;
import org.agrona.collections.Long2ObjectHashMap;
import org.agrona.collections.LongHashSet;

/**
 * Brings the store into line with the state. After a restart any stream may be ahead of the command that is being replayed, so
 * entries that are there are only compared. Every failure here is a {@link CannotApply}.
 */
final class Applier implements AutoCloseable {
    private final Replica replica;
    private final State state;
    private final Long2ObjectHashMap<ReplicaStream> pinned = new Long2ObjectHashMap<>();
    private final LongHashSet used = new LongHashSet();

    Applier(Replica replica, State state) {
        this.replica = replica;
        this.state = state;
    }

    /** Does nothing if the store has a later command, which has deleted the stream. */
    void on(StreamState stream, Consumer<ReplicaStream> change) {
        run(() -> {
            ReplicaStream local = pinned.get(stream.identity);
            if (local == null) {
                local = replica.pin(stream.identity);
                if (local == null) {
                    require(replica.attempted() > state.commands, stream, "is missing");
                    return;
                }
                pinned.put(stream.identity, local);
            }
            used.add(stream.identity);
            change.accept(local);
        });
    }

    /** For a change to names or settings, which must not be made again once a later one has been. */
    void once(Consumer<Replica> change) {
        run(() -> {
            if (replica.attempt(state.commands)) {
                change.accept(replica);
            }
        });
    }

    private static void run(Runnable work) {
        try {
            work.run();
        } catch (CannotApply e) {
            throw e;
        } catch (RuntimeException e) {
            throw new CannotApply(e);
        }
    }

    /** Appends an entry of the cluster's own, under the next ID. */
    void append(StreamState stream, RawFields fields, Consumer<EntryTags.Builder> tagging) {
        state.next(stream);
        on(stream, local -> {
            tagging.accept(local.writer().tags());
            append(local, stream, fields, false);
        });
    }

    void appendScheduled(StreamState stream, long ticket, Label label, Fields fields) {
        on(stream, local -> {
            // A node that died may have left one taken.
            local.schedules().queue().finishTaking(local.writer().lastOrdinal());
            local.schedules().queue().take(ticket, stream.lastOrdinal + 1);
        });
        append(stream, RawFields.of(fields), tags -> Tickets.tag(tags, ticket, label.buffer(), 0, label.length()));
        on(
                stream,
                local -> local.schedules().queue().finishTaking(local.writer().lastOrdinal()));
    }

    <T> T onValues(Function<ValueStore, T> change) {
        try {
            return change.apply(replica.values());
        } catch (RuntimeException e) {
            throw new CannotApply(e);
        }
    }

    /** The stream's latest entry, with the writer's tags. */
    static void append(ReplicaStream local, StreamState stream, RawFields fields, boolean batchGoesOn) {
        ReplicaWriter writer = local.writer();
        if (stream.lastOrdinal > writer.lastOrdinal()) {
            require(stream.lastOrdinal == writer.nextOrdinal(), stream, "ends too early");
            writer.append(stream.millis(), stream.sequence(), fields, batchGoesOn);
            return;
        }
        LogCursor cursor = local.cursor();
        cursor.seekOrdinal(stream.lastOrdinal);
        if (cursor.load() && cursor.ordinal() == stream.lastOrdinal) {
            require(
                    cursor.compareTo(stream.millis(), stream.sequence()) == 0 && fields.isSameAs(cursor.view()),
                    stream,
                    "has another last entry");
        }
    }

    /** After a snapshot has been loaded. */
    void check() {
        run(() -> {
            if (replica.attempted() <= state.commands
                    && !state.byIdentity.keySet().containsAll(replica.identities())) {
                throw new CannotApply("it has a stream that the cluster has not");
            }
        });
        state.byName.values().forEach(stream -> {
            on(stream, local -> {
                require(local.log().lastOrdinal() >= stream.lastOrdinal, stream, "ends too early");
                StreamId stored = local.log().storedIdOf(stream.lastOrdinal);
                require(stored == null || stored.equals(stream.lastEntryId()), stream, "has another last entry");
                if (replica.attempted() == 0) {
                    stream.senders.values().forEach(sender -> local.nameSender(sender.number, sender.name));
                }
            });
            unpin(stream.identity);
        });
    }

    private static void require(boolean condition, StreamState stream, String problem) {
        if (!condition) {
            throw new CannotApply(
                    "as of entry number %d, %s %s".formatted(stream.lastOrdinal, stream.description(), problem));
        }
    }

    void unpin(long identity) {
        run(() -> CloseHelper.close(pinned.remove(identity)));
    }

    /** Lets go of the streams that have gone unused since the previous call. */
    void unpinIdle() {
        new HashSet<>(pinned.keySet())
                .stream().filter(identity -> !used.contains(identity)).forEach(this::unpin);
        used.clear();
    }

    void sync() {
        run(replica.opened()::sync);
    }

    @Override
    public void close() {
        CloseHelper.quietCloseAll(pinned.values());
        pinned.clear();
    }
}
