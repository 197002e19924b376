package dev.millrace.internal.group.delivery;

import dev.millrace.internal.log.EntryWindow;

/** A consumer, for the length of one call, as {@link Redelivery} sees it. */
public interface Taker {
    int seat();

    /** Whether it is below the group's limit on pending entries. */
    boolean hasRoom();

    /** Whether it handles each entry before it gets the next, or has been given nothing yet in this call. */
    boolean canTakeAlone();

    /**
     * The entry is its own now.
     *
     * @param alone this is the entry's last delivery, so nothing may go with it
     */
    void onTaken(EntryWindow entry, long idleMillis, long earlierDeliveries, boolean alone);

    /** A pending entry turned out to have been trimmed, and its record is dropped. */
    void onTrimmed(long idMillis, long idSequence);
}
