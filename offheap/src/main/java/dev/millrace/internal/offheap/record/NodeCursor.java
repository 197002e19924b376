package dev.millrace.internal.offheap.record;

import static dev.millrace.internal.offheap.record.RecordLayout.LONG;
import static dev.millrace.internal.offheap.record.RecordLayout.LONG_HEAD_BYTES;
import static dev.millrace.internal.offheap.record.RecordLayout.SEQUENCE_BITS;
import static dev.millrace.internal.offheap.record.RecordLayout.SHORT_HEAD_BYTES;
import static dev.millrace.internal.offheap.record.RecordLayout.TAGGED;

import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.Varints;
import java.util.Objects;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Walks listpack nodes record by record, for one thread. It stands before a record: {@link #peek} at its word, {@link #load} it to read it, then
 * {@link #advance}. It stays within its buffer whatever the bytes are, but only {@link NodeChecksums} can tell that they are right.
 *
 * <p>It reads by address, because the compiler reloads every field around an access through an Agrona buffer. So its holder keeps the mapping pinned,
 * and has it {@link #forget} the mapping before letting go.
 */
public final class NodeCursor {
    private final FieldReader fields = new FieldReader();
    private UnsafeBuffer buffer = new UnsafeBuffer(new byte[0]);
    private long address;

    // A record starts below this, and ends at or below it.
    private int limit;

    private int offset;
    private long ordinal;
    private int word;
    private int stride;

    // Stored only so that the compiler keeps the load.
    @SuppressWarnings("UnusedVariable")
    private byte watched;

    private int masterOffset;
    private long masterOrdinal;

    // The loaded record's ID is this one plus its step.
    private long baseMillis;
    private long baseSequence;
    private int step;

    /** Stands before the master record at {@code masterOffset}, or where one will be. */
    public void moveTo(UnsafeBuffer nodes, int masterOffset, long masterOrdinal) {
        buffer = nodes;
        address = MappedRegion.addressOf(nodes, 0, 0);
        limit = Math.max(0, nodes.capacity() - Integer.BYTES + 1);
        fields.forget();
        offset = this.masterOffset = masterOffset;
        ordinal = masterOrdinal;
    }

    /** Call it before the buffer can be unmapped. A stray read then fails a bounds check. */
    public void forget() {
        limit = 0;
        fields.forget();
    }

    /** Stands before a record of the same buffer, which follows the entry with this ID. */
    public void moveWithin(int recordOffset, long recordOrdinal, long millisBefore, long sequenceBefore) {
        offset = recordOffset;
        ordinal = recordOrdinal;
        baseMillis = millisBefore;
        baseSequence = sequenceBefore;
        step = 0;
    }

    /** The word of the record here: positive for a record, 0 if there is none yet, or {@link RecordLayout#END_MARK}. */
    public int peek() {
        // Acquire: pairs with the release in NodeWriter.publish.
        return UnsafeApi.getIntAcquire(null, address + Objects.checkIndex(offset, limit));
    }

    /**
     * Peeks and loads in one, if a record is here that starts below {@code end}, has a short head and has a shape that it has met. It is small, so that
     * the compiler makes it part of its caller's loop.
     */
    public boolean tryLoad(int end) {
        int at = offset;
        long record = address + at;
        if (at >= end || at >= limit - RecordLayout.MOST_SHORT_BYTES - 1) {
            return false;
        }
        // Asks for the cache line in which a record like the last would end, so that it travels with the first.
        watched = UnsafeApi.getByte(record + RecordLayout.watchedOffset(stride));
        // Acquire: pairs with the release in NodeWriter.publish.
        int found = UnsafeApi.getIntAcquire(null, record);
        int foundStep = UnsafeApi.getInt(record + RecordLayout.STEP_OFFSET);
        int head = (found & TAGGED) == 0 ? SHORT_HEAD_BYTES : SHORT_HEAD_BYTES + 1 + afterShortTags(record);
        int length = found & RecordLayout.MOST_SHORT_BYTES;
        // A long head or an end mark leaves a bit that no shape's number has.
        if (!fields.tryLoad(
                (found & ~(TAGGED | RecordLayout.MORE)) >>> RecordLayout.SHAPE_SHIFT, record + head, length - head)) {
            return false;
        }
        word = found;
        step = foundStep;
        stride = (length + RecordLayout.ALIGNMENT - 1) & -RecordLayout.ALIGNMENT;
        return true;
    }

    /** More than any short record has, if their length takes more than a byte. */
    private static int afterShortTags(long record) {
        return UnsafeApi.getByte(record + SHORT_HEAD_BYTES) & 0xFFFF;
    }

    /** Decodes the record here, whose word was peeked. False if it does not fit its place or its shape, or that shape is damaged. */
    public boolean load(int recordWord) {
        if (!loadId(recordWord)) {
            return false;
        }
        long record = address + offset;
        boolean isShort = (recordWord & LONG) == 0;
        int shape = isShort
                ? RecordLayout.shortShapeOf(recordWord)
                : UnsafeApi.getChar(record + RecordLayout.LONG_SHAPE_OFFSET);
        int length = RecordLayout.lengthOf(recordWord);
        int values = isShort ? SHORT_HEAD_BYTES : LONG_HEAD_BYTES;
        if ((recordWord & TAGGED) != 0) {
            int tagBytes = UnsafeApi.getByte(record + values);
            values = tagBytes >= 0 ? values + 1 + tagBytes : afterLongTags(length);
        }
        return fields.load(buffer, shape, record + values, length - values);
    }

    /** As {@link #load}, for the ID alone. That is enough to {@link #advance}. */
    public boolean loadId(int recordWord) {
        word = recordWord;
        int recordStride = RecordLayout.strideOf(recordWord);
        stride = recordStride;
        if (recordStride < SHORT_HEAD_BYTES || recordStride >= limit - offset) {
            return false;
        }
        if ((recordWord & LONG) != 0) {
            return loadLongHead();
        }
        step = UnsafeApi.getInt(address + offset + RecordLayout.STEP_OFFSET);
        return true;
    }

    private boolean loadLongHead() {
        if (stride < LONG_HEAD_BYTES) {
            return false;
        }
        baseMillis = UnsafeApi.getLong(address + offset + RecordLayout.MILLIS_OFFSET);
        baseSequence = UnsafeApi.getLong(address + offset + RecordLayout.SEQUENCE_OFFSET);
        step = 0;
        if (RecordLayout.isMaster(word)) {
            masterOffset = offset;
            masterOrdinal = ordinal;
        }
        return true;
    }

    private int afterLongTags(int length) {
        long tagBytes = length - headBytes() < Varints.MOST_BYTES ? -1 : Varints.get(buffer, offset + headBytes());
        return tagBytes < 0 || tagBytes > length ? length + 1 : headBytes() + Varints.sizeOf(tagBytes) + (int) tagBytes;
    }

    /** Steps over the loaded record. Its ID can still be read. */
    public void advance() {
        baseSequence = sequence();
        baseMillis = millis();
        step = 0;
        offset += stride;
        ordinal++;
    }

    /**
     * After {@link #advance}: steps over records with short heads that start below {@code end}, and stops before an ordinal or an ID. It works in locals,
     * since the compiler loads every field again after each acquire.
     */
    public void skipShort(int end, long toOrdinal, long toMillis, long toSequence) {
        long start = address;
        int most = limit;
        int at = offset;
        long left = toOrdinal - ordinal;
        long millis = baseMillis;
        long sequence = baseSequence;
        for (; left > 0 && at < Math.min(end, most); left--) {
            // Acquire: pairs with the release in NodeWriter.publish.
            int found = UnsafeApi.getIntAcquire(null, start + at);
            int length = RecordLayout.strideOf(found);
            if (found <= 0 || (found & LONG) != 0 || length < SHORT_HEAD_BYTES || length >= most - at) {
                break;
            }
            int foundStep = UnsafeApi.getInt(start + at + RecordLayout.STEP_OFFSET);
            long nextMillis = millis + (foundStep >>> SEQUENCE_BITS);
            long nextSequence = sequenceAfter(sequence, foundStep);
            if (nextMillis == toMillis
                    ? Long.compareUnsigned(nextSequence, toSequence) >= 0
                    : Long.compareUnsigned(nextMillis, toMillis) > 0) {
                break;
            }
            millis = nextMillis;
            sequence = nextSequence;
            at += length;
        }
        moveWithin(at, toOrdinal - left, millis, sequence);
    }

    public UnsafeBuffer buffer() {
        return buffer;
    }

    public FieldReader fields() {
        return fields;
    }

    public int offset() {
        return offset;
    }

    public long ordinal() {
        return ordinal;
    }

    /** Of the master that was loaded last, or else where the cursor was put. */
    public int masterOffset() {
        return masterOffset;
    }

    public long masterOrdinal() {
        return masterOrdinal;
    }

    public int word() {
        return word;
    }

    public long millis() {
        return baseMillis + (step >>> SEQUENCE_BITS);
    }

    public long sequence() {
        return sequenceAfter(baseSequence, step);
    }

    private static long sequenceAfter(long before, int step) {
        return (step >>> SEQUENCE_BITS == 0 ? before : 0) + (step & ((1 << SEQUENCE_BITS) - 1));
    }

    /** The length of the loaded record's tags; 0 if it has none. */
    public int tagsLength() {
        return (word & TAGGED) == 0 ? 0 : (int) Varints.get(buffer, offset + headBytes());
    }

    public int tagsOffset() {
        return offset + headBytes() + ((word & TAGGED) == 0 ? 0 : Varints.sizeOf(tagsLength()));
    }

    private int headBytes() {
        return (word & LONG) == 0 ? SHORT_HEAD_BYTES : LONG_HEAD_BYTES;
    }
}
