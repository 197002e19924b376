package dev.millrace;

import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Changes to several keys that are made wholly or not at all, whatever process dies, and through a power loss or a full disk. Declare the
 * steps, {@link #reserve}, {@link #commit} and {@link #close}. Each step sees what those before it did, and one that its key refuses leaves
 * the others standing. Readers may see a part while it is applied.
 *
 * <p>A store runs one at a time, and in a cluster one holds its keys against all other calls. So be brief between reserving and closing.
 * For one thread at a time.
 */
public interface StoreTransaction extends AutoCloseable {
    /** Appends, to a stream that is made with {@code ifAbsent} unless that is null. */
    void append(Name stream, Fields fields, AppendOptions options, @Nullable StreamSettings ifAbsent);

    /** Schedules an entry, in a stream that is made with {@code ifAbsent}. */
    void schedule(Name stream, Fields fields, Instant due, AppendOptions options, StreamSettings ifAbsent);

    /** Cancels a scheduled entry. */
    void cancel(Name stream, long ticket);

    /** Trims a stream. */
    void trim(Name stream, Trim trim);

    /** Acknowledges entries in {@code group} unless that is null, and then deletes them unless {@code deletion} is. */
    void settle(Name stream, List<StreamId> ids, @Nullable Name group, @Nullable References deletion);

    /** Creates a group after an ID, or at the end for null. The stream is made with {@code ifAbsent} unless that is null. */
    void createGroup(Name stream, Name group, @Nullable StreamId after, @Nullable StreamSettings ifAbsent);

    /** Moves a group to after an ID, or to the end for null. */
    void moveGroup(Name stream, Name group, @Nullable StreamId after);

    /** Deletes a group. */
    void deleteGroup(Name stream, Name group);

    /** Creates a consumer, or else removes it with its pending entries. */
    void setConsumer(Name stream, Name group, Name consumer, boolean exists);

    /** Sets a key of the key-value table, if the key is absent and this {@code creates}, or has a value and this {@code replaces}. */
    void set(Name key, Value value, boolean creates, boolean replaces, boolean keepsExpiry);

    /** Sets when a stream or value expires, if it has no such time and {@code ifNone}, or has one in this range of Unix ms. */
    void expire(Name key, @Nullable Instant time, boolean ifNone, long lowestMillis, long highestMillis);

    /** Deletes streams and values. */
    void delete(List<Name> keys);

    /** Renames a stream or value. */
    void rename(Name from, Name to, boolean replaces);

    /** A step that changes nothing, and keeps a place for {@link #apply}. */
    void pass();

    /**
     * Waits for its turn, and makes sure of room and of the streams' writers. If it throws, nothing has changed. From now on no scheduled entry
     * lands in the steps' streams, or in those that are {@code read}.
     */
    void reserve(Collection<Name> read);

    /** Records the steps. Once it has returned they will all be made, by this process or another. */
    void commit();

    /**
     * A cluster makes the appends that come first in the same command that commits. This gives the ID of such a step, or throws its
     * refusal. It is empty for any other, which is left to {@link #apply}. Steps count from 0.
     */
    Optional<StreamId> appended(int step);

    /** Whether {@link #apply} waits for the disk or a cluster at this step. */
    boolean waits(int step);

    /**
     * For a caller that wants the steps' results: lets {@code work} make the next step, by the store's ordinary calls on this thread. It
     * returns false if it has changed nothing, and will be tried again.
     *
     * @throws MillraceException with {@code OUTCOME_UNKNOWN} if the store cannot go on now; it makes the other steps when it can
     */
    void apply(int step, BooleanSupplier work);

    /** Makes the committed steps that are left, and ends its turn. It may throw as {@link #apply} does. */
    @Override
    void close();
}
