package dev.millrace;

import org.jspecify.annotations.Nullable;

/**
 * A key of an ordered group whose entries wait for an earlier one.
 *
 * @param key its first 1,024 bytes
 * @param entries how many of its entries wait
 * @param oldest the first of them
 * @param waitsFor the entry at the head of the line
 * @param waitsForKey that entry's key, which is another if the two keys hash alike; null if the entry is gone
 * @param consumer who has that entry, if anyone
 */
public record WaitingKey(
        Name key,
        long entries,
        StreamId oldest,
        StreamId waitsFor,
        @Nullable Name waitsForKey,
        Cause cause,
        @Nullable Name consumer) {
    /** What has become of the entry at the head of the line. Later releases may add causes. */
    public enum Cause {
        /** A consumer has it. */
        PENDING,
        /** It is in its back-off. */
        BACKING_OFF,
        /** It is due, and no consumer has taken it. */
        NOT_TAKEN,
        /** It is a dead letter, or about to be. */
        DEAD_LETTER
    }
}
