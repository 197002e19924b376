package dev.millrace;

/**
 * A group's position and counters.
 *
 * @param pending delivered entries that are neither acknowledged nor, yet, in the dead-letter stream
 * @param entriesRead how many of the entries ever added lie behind the cursor
 * @param lag how many entries wait for their first delivery, whether unread or behind their key. With a filter, only those that match.
 * @param redeliveries deliveries beyond an entry's first, ever
 * @param trimmedUnread entries that were trimmed before the group read them, ever
 * @param deadLetters entries sent to the dead-letter stream, ever
 */
public record GroupInfo(
        Name name,
        int consumers,
        long pending,
        StreamId lastDeliveredId,
        long entriesRead,
        long lag,
        long redeliveries,
        long trimmedUnread,
        long deadLetters) {}
