package dev.millrace;

import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A consumer group: a cursor, consumers and a pending list, shared by all processes. Thread-safe. Apart from {@link
 * #consumer}, the calls that name a consumer act as Redis's commands do: they create it if needed and hold no role.
 */
public interface ConsumerGroup {
    /**
     * The most consumers that one group can have at a time. Beyond it, a new name replaces the longest unseen of those that
     * hold nothing and are not attached.
     */
    int MAX_CONSUMERS = 4095;

    /** The group's name. */
    Name name();

    /**
     * Attaches as the consumer of this name, creating it if needed.
     *
     * @throws RoleHeldException if that consumer is attached elsewhere
     */
    GroupConsumer consumer(Name name);

    /** As {@link #consumer(Name)}. */
    default GroupConsumer consumer(String name) {
        return consumer(Name.of(name));
    }

    /** Creates a consumer; false if it exists. */
    boolean createConsumer(Name name);

    /** Whether there is a consumer of this name. A call that names one that is new waits for the disk. */
    boolean hasConsumer(Name name);

    /**
     * Removes a consumer and releases its pending entries to the others. Returns how many.
     *
     * @throws RoleHeldException if it is attached
     */
    long removeConsumer(Name name);

    /** As {@link #removeConsumer}, but nobody gets its pending entries again, as after XGROUP DELCONSUMER. */
    long removeConsumerAndDropPending(Name name);

    /** Runs a {@link ConsumerLoop} on this thread until the thread is interrupted or the store is closed. */
    default void consume(String consumer, EntryHandler handler) {
        new ConsumerLoop(this, Name.of(consumer), handler).run();
    }

    /**
     * Delivers to {@code consumer} the released entries that are due, and then new ones. Entries trimmed unread are counted in {@link GroupInfo#trimmedUnread}, and
     * released ones in {@link #trimmedPending}.
     */
    List<Delivery> read(Name consumer, ReadOptions options);

    /** Whether a released entry is due, so that {@link #read} has work although nothing was appended. */
    boolean hasDue();

    /** Delivers again up to {@code count} of the consumer's own pending entries above {@code after}. */
    List<Delivery> history(Name consumer, StreamId after, int count);

    /** Acknowledges an entry, whoever holds it; false if it is not pending. */
    boolean ack(StreamId id);

    /** Acknowledges and then deletes an entry, as XACKDEL does. {@code ABSENT} means that it was not pending. */
    Deletion ackAndDelete(StreamId id, References references);

    /** Leaves an entry pending but ownerless, for any consumer to get after the group's back-off; false if it is not pending. */
    boolean release(StreamId id, ReleaseOptions options);

    /** Gives {@code consumer} those of these entries that have been pending for at least {@code minIdle}. */
    List<Delivery> claim(Name consumer, Duration minIdle, List<StreamId> ids, ClaimOptions options);

    /**
     * Walks the pending list from {@code start} and claims what has been idle for at least {@code minIdle}, as XAUTOCLAIM
     * does. It looks at no more than ten times {@code count} records. With {@code idsOnly}, delivery counts stay as they
     * are and no fields are copied.
     */
    AutoClaim autoClaim(Name consumer, Duration minIdle, StreamId start, int count, boolean idsOnly);

    /** The pending list's totals. */
    PendingSummary pendingSummary();

    /** The pending records that match, in ID order. */
    List<PendingEntry> pending(PendingQuery query);

    /**
     * Moves the cursor either way, so that the entries above {@code after} come next. The pending list stays, except that an
     * ordered group withdraws the entries that it will come to again.
     */
    void setId(StreamId after);

    /** The group's position and counters. */
    GroupInfo info();

    /** How many pending entries the group has dropped, ever, because they were trimmed before they could be delivered again. */
    long trimmedPending();

    /**
     * The IDs of the latest 65,536 of {@link #trimmedPending}, in order. A full disk or a power loss can leave some out,
     * and one that was acknowledged just as it was found trimmed can be among them.
     */
    List<StreamId> trimmedPendingIds();

    /** A way for one of this group's consumers to wait for an entry that is new, released or due. Close it. */
    Doorbell doorbell();

    /** The group's consumers, in order of name. */
    List<ConsumerInfo> consumers();

    /** The settings stored with the group. */
    GroupSettings settings();

    /**
     * Changes the stored settings, for every process, while they run. Returns the new ones.
     *
     * @throws IllegalArgumentException if they contradict each other
     */
    GroupSettings configure(UnaryOperator<GroupSettings> change);

    /** Up to {@code count} of this group's dead letters, above the ID {@code after} in the dead-letter stream. */
    List<DeadLetter> deadLetters(StreamId after, int count);

    /**
     * Has this group deliver a dead letter's entry again, with its count at zero, syncs that, and then deletes the dead
     * letter. If the entry has been trimmed meanwhile, its fields are appended afresh, which every group sees. Either way
     * the group keeps the entry through any trim, until it is acknowledged or is a dead letter again.
     *
     * @return false if this group has no dead letter with this ID
     */
    boolean redrive(StreamId deadLetterId);

    /**
     * Redrives the dead letters that there are now, with one sync for thousands, and returns how many. Those that have no
     * {@link DeadLetter#fields}, and whose entries are gone, stay.
     */
    long redriveAll();

    /**
     * Deletes a dead letter, and lets its key go on if it was {@linkplain GroupSettings#withHoldKey held}.
     *
     * @return false if this group has no dead letter with this ID
     */
    boolean discard(StreamId deadLetterId);

    /** Discards the dead letters that there are now, and returns how many. Held keys whose letters are gone go on too. */
    long discardAll();

    /** How many entries wait behind an earlier one of their key. They are part of {@link GroupInfo#lag}. */
    long waiting();

    /** Up to {@code count} of the keys that wait, longest first. It reads the whole pending list. */
    List<WaitingKey> waitingKeys(int count);

    /** The group's shares, in order; empty outside a cluster. Those of other machines are as their homes last logged them. */
    default List<ShareInfo> shares() {
        return List.of();
    }

    /**
     * Waits until a majority of the cluster has the acknowledgements that this machine has made since this object was obtained, or this
     * method last returned. Outside a cluster it is true at once.
     *
     * @return false if the time ran out, after which it may be called again
     * @throws MillraceException with {@code SHARE_LOST}, once, if some of those entries may be delivered again
     */
    default boolean awaitReplicated(Duration timeout) {
        return true;
    }

    /** As {@link EntryView#fencingToken}, for an entry that {@code consumer} holds. */
    default long fencingToken(Name consumer, StreamId id) {
        return 0;
    }
}
