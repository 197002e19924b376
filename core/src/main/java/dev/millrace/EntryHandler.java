package dev.millrace;

/** Receives entries from a poll, on the polling thread. */
@FunctionalInterface
public interface EntryHandler {
    /** Handles one entry. If this throws, a reader stays on the entry and a group keeps it pending. */
    void onEntry(EntryView entry);

    /**
     * Learns that entries were trimmed before they were read. Override this to carry on after a gap. If it throws, as it
     * does by default, a reader stays where it is until it seeks; a group has moved on, and tells only one consumer.
     *
     * @param missed how many. It is a lower bound only when a reader starts from an ID whose segment is gone.
     */
    default void onGap(long missed) {
        throw new GapException(missed);
    }

    /**
     * Learns that a pending entry was trimmed before it could be delivered again. The group has dropped it, and counted it
     * in {@link ConsumerGroup#trimmedPending}. By default it is a gap of one.
     */
    default void onTrimmed(long idMillis, long idSequence) {
        onGap(1);
    }
}
