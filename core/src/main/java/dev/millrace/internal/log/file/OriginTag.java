package dev.millrace.internal.log.file;

import dev.millrace.internal.offheap.Varints;
import dev.millrace.internal.offheap.record.NodeEncoder;

/** The {@link Origin} of one lane's entries. All but the number is encoded beforehand. Thread-safe. */
public final class OriginTag {
    public static final long ABSENT = -1;
    /** What {@link #tryPut} needs. */
    public static final int MOST_BYTES = 3 * Long.BYTES;

    // The length of all the tags, the type, and the length of its content.
    private static final int LEAD_BYTES = 3;

    private final long lane;
    private final long producer;
    private final long numbering;
    private final long head;
    private final int headBytes;
    private final long tail;
    private final int tailBytes;

    /** The numbering may be {@link #ABSENT}, and then the producer too. */
    public OriginTag(long lane, long producer, long numbering) {
        this.lane = lane;
        this.producer = producer;
        this.numbering = numbering;
        int producerBytes = producer == ABSENT ? 0 : Varints.sizeOf(producer);
        tailBytes = producerBytes + (numbering == ABSENT ? 0 : Varints.sizeOf(numbering));
        tail = Varints.toWord(producer, producerBytes)
                | Varints.toWord(numbering, tailBytes - producerBytes) << (Byte.SIZE * producerBytes);
        headBytes = LEAD_BYTES + Varints.sizeOf(lane);
        long contentBytes = (long) headBytes - LEAD_BYTES + tailBytes;
        head = (contentBytes + 2)
                | EntryTags.ORIGIN << 8
                | contentBytes << 16
                | Varints.toWord(lane, Varints.sizeOf(lane)) << 24;
    }

    public EntryTags.Builder addTo(EntryTags.Builder tags, long number) {
        return tags.add(EntryTags.ORIGIN, lane, number, producer, numbering);
    }

    /** Makes it a staged record's only tag. False, with nothing done, if one of its three parts is longer than a word. */
    public boolean tryPut(NodeEncoder encoder, long number) {
        int numberBytes = Varints.sizeOf(number);
        if (Math.max(numberBytes, Math.max(headBytes, tailBytes)) > Long.BYTES) {
            return false;
        }
        // It counts in both lengths.
        encoder.putTagBytes(head + numberBytes * 0x1_0001L, headBytes);
        encoder.putTagBytes(Varints.toWord(number, numberBytes), numberBytes);
        encoder.putTagBytes(tail, tailBytes);
        return true;
    }
}
