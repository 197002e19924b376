package dev.millrace;

/**
 * A consumer attached to its group. It belongs to one thread, and holds its name machine-wide until it is closed or
 * its process dies. Polling, acknowledging, claiming and releasing take no lock and allocate nothing.
 */
public interface GroupConsumer extends AutoCloseable {
    /**
     * Hands up to {@code limit} entries to {@code handler} and returns how many: first those that this name left pending,
     * then released ones that are due, then new ones. Each stays pending until it is acknowledged. Never waits.
     */
    int poll(EntryHandler handler, int limit);

    /** Acknowledges the entry. False means that it is no longer this consumer's: it was claimed or acknowledged. */
    boolean ack(EntryView entry);

    /** As {@link #ack(EntryView)}, after the handler has returned, by {@link EntryView#ordinal}. */
    boolean ack(long ordinal);

    /** As {@link #ack(EntryView)}, by ID. */
    boolean ack(StreamId id);

    /**
     * Takes over up to {@code limit} entries that have been pending for at least {@code minIdleMillis}, whoever holds
     * them, hands them to {@code handler} and returns how many. Pending entries that were trimmed are dropped from the
     * list and reported as a gap.
     */
    int claim(long minIdleMillis, EntryHandler handler, int limit);

    /** Gives the entry back, for any consumer to get after the group's back-off; false if it is no longer this one's. */
    boolean release(EntryView entry);

    /** As {@link #release(EntryView)}, after this delay. The delay outlasts restarts, and other entries keep flowing. */
    boolean release(EntryView entry, long delayMillis);

    /** As {@link ConsumerGroup#release}, without FORCE; false if the entry is no longer this consumer's. */
    boolean release(StreamId id, ReleaseOptions options);

    /**
     * Makes a dead letter of the entry; false if it is no longer this consumer's. It writes a file, so it is not for hot
     * paths. The reason is cut to 1,000 characters. A housekeeper sends the letter soon afterwards; until then the entry
     * counts as pending.
     *
     * @throws IllegalStateException if the group has no dead-letter stream
     */
    boolean reject(EntryView entry, String reason);

    /** Saves up to 1,000 characters as {@link ConsumerInfo#lastError}, for an operator. It writes a file. */
    void recordError(String error);

    /** Makes the next polls start with this consumer's own pending entries again, as after attaching. */
    void replayPending();

    /** Detaches. The consumer and its pending entries stay in the group. */
    @Override
    void close();
}
