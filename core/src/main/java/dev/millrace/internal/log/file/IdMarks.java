package dev.millrace.internal.log.file;

import dev.millrace.StreamId;

/**
 * Facts about a stream's IDs that its entries alone do not give.
 *
 * @param floor what XSETID set: the last ID is at least this
 * @param addedOffset entries added, less the last ordinal
 * @param maxDeleted the highest deleted ID is at least this; it outlives that entry's segment
 * @param keysForgottenUpTo idempotency keys on entries up to this ordinal no longer count
 * @param lastTrimmed the ID of the last entry that was trimmed, once its segment has been unlinked
 */
public record IdMarks(
        StreamId floor, long addedOffset, StreamId maxDeleted, long keysForgottenUpTo, StreamId lastTrimmed) {
    public IdMarks withMaxDeleted(StreamId id) {
        return new IdMarks(floor, addedOffset, id, keysForgottenUpTo, lastTrimmed);
    }

    public IdMarks withKeysForgottenUpTo(long ordinal) {
        return new IdMarks(floor, addedOffset, maxDeleted, ordinal, lastTrimmed);
    }

    public IdMarks withLastTrimmed(StreamId id) {
        return new IdMarks(floor, addedOffset, maxDeleted, keysForgottenUpTo, id);
    }

    /** The higher of two IDs. */
    public static StreamId max(StreamId one, StreamId other) {
        return one.compareTo(other) >= 0 ? one : other;
    }

    long[] encode() {
        return new long[] {
            floor.millis(),
            floor.sequence(),
            addedOffset,
            maxDeleted.millis(),
            maxDeleted.sequence(),
            keysForgottenUpTo,
            lastTrimmed.millis(),
            lastTrimmed.sequence()
        };
    }

    static IdMarks decode(long[] words) {
        return new IdMarks(
                new StreamId(words[0], words[1]),
                words[2],
                new StreamId(words[3], words[4]),
                words[5],
                new StreamId(words[6], words[7]));
    }
}
