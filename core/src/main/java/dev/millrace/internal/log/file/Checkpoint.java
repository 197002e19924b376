package dev.millrace.internal.log.file;

import dev.millrace.StreamId;

/**
 * How much of a log is known to be on the device.
 *
 * @param segment where recovery starts; every earlier segment is whole on the device, index and all
 * @param offset how far that segment has been flushed
 * @param ordinal the last entry that survives a power loss
 * @param id that entry's ID
 * @param tombstonesChanged the control word of that name, as of this sync
 * @param trimmedBelow the control word of that name, as of this sync
 * @param firstSegment earlier segments hold nothing live, and were not flushed
 */
public record Checkpoint(
        long segment,
        int offset,
        long ordinal,
        StreamId id,
        long atMillis,
        long tombstonesChanged,
        long trimmedBelow,
        long firstSegment) {
    long[] encode() {
        return new long[] {
            segment,
            offset,
            ordinal,
            id.millis(),
            id.sequence(),
            atMillis,
            tombstonesChanged,
            trimmedBelow,
            firstSegment
        };
    }

    static Checkpoint decode(long[] words) {
        return new Checkpoint(
                words[0],
                (int) words[1],
                words[2],
                new StreamId(words[3], words[4]),
                words[5],
                words[6],
                words[7],
                words[8]);
    }
}
