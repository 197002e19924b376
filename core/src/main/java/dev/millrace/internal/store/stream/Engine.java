package dev.millrace.internal.store.stream;

import dev.millrace.ClusterStatus;
import dev.millrace.ConsumerGroup;
import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.References;
import dev.millrace.StreamId;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamSettings;
import dev.millrace.Value;
import dev.millrace.internal.append.Relay;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.log.trim.GroupReferences;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.stage.TimerTarget;
import java.util.Collection;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Decides the changes to a store: this process does, in the files, or else its cluster's log. One is chosen as the store
 * is opened. Either way a change has reached this machine's files when its call returns, so reading needs no engine.
 */
public interface Engine extends AutoCloseable {
    Optional<ClusterStatus> cluster();

    /** Throws if the files may lack values or scheduled entries that this machine has had before. */
    void requireCurrent();

    /** Returns once the files have all that any machine has been told of, with the groups of these streams. */
    default void awaitCurrent(Collection<Name> streams) {}

    /** Does nothing if the name is taken, unless by a stream that has expired. */
    void createStream(Name name, StreamSettings settings);

    int deleteStreams(Collection<Name> names);

    boolean renameStream(Name from, Name to, boolean replaces);

    /** Stores {@code next} if the key has {@code expected}, and returns what it had. */
    Optional<Value> exchangeValue(Name key, Optional<Value> expected, Optional<Value> next);

    ConsumerGroup group(StreamRef stream, long serial, Name name);

    StreamScheduler scheduler(StreamRef stream);

    OfStream open(StreamParts stream, StreamSync sync, SharedWriter writer, Relay relay, Schedules schedules);

    @Override
    void close();

    /** The changes to one open stream. Their arguments have been checked. */
    interface OfStream {
        /** Null, with nothing done, if it would have to wait for another process and may not. */
        @Nullable
        Appended append(Fields fields, AppendRequest request, boolean waits);

        /** Before a change is decided, or refused, by what the files have. */
        default void awaitCurrent() {}

        /** The same, unless the engine's own answer will settle it. */
        default void beforeDeleting(StreamId id, References references) {}

        long remove(Removal removal);

        /** What a removal with ACKED must spare, as far as this machine can tell. */
        GroupReferences references();

        void setLastId(StreamId id, @Nullable Long entriesAdded, @Nullable StreamId maxDeletedId);

        void setExpiry(long millis);

        StreamSettings configure(UnaryOperator<StreamSettings> change);

        /** False if the name is taken. */
        boolean createGroup(Name name, StreamId after);

        boolean deleteGroup(Name name);

        long schedule(Fields fields, long dueMillis, AppendRequest.@Nullable Key key);

        boolean cancel(long ticket);

        /** For the stage that this number stands for, which keeps the stream mapped. */
        TimerTarget timersOf(long owner);

        Producers producers();

        // The rest are the housekeeper's. In a cluster the node has these duties.

        default void deleteIfExpired() {}

        default void enforceRetention() {}

        default void watchSchedule() {}

        /** Returns whether more may be waiting. */
        default boolean sendDeadLetters(GroupFiles group) {
            return false;
        }
    }
}
