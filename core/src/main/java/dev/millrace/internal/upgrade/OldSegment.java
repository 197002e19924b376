package dev.millrace.internal.upgrade;

import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.record.RecordLayout;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Walks a segment of format 1 or 2, whatever in it is damaged or torn. Its first 256 bytes are as they are today, but the tombstones
 * follow them at once, with a bit for each 12 bytes of the file.
 */
final class OldSegment implements AutoCloseable {
    /** What {@link #next} has passed. */
    enum Piece {
        RECORD,
        /** Bytes in which salvage would have found nothing. */
        UNREADABLE,
        END_MARK,
        NOTHING
    }

    static final int START_OFFSET = 64;
    static final int START_BYTES = 40;
    static final int TOMBSTONE_COUNT_OFFSET = 128;
    static final int BITMAP_OFFSET = 256;

    private static final int INDEX_START_OFFSET = 196;
    private static final int BYTES_FOR_A_BITMAP_BYTE = 96;

    final Path file;
    final UnsafeBuffer bytes;
    final boolean hasSoundHeader;

    private final MappedRegion region;
    private final ByteBuffer view;
    private final int recordsOffset;
    private int offset;
    private long ordinal;
    private boolean isInNode;

    /** Takes over the region. */
    OldSegment(MappedRegion region, boolean hasSoundHeader) {
        this.hasSoundHeader = hasSoundHeader;
        this.file = region.path();
        this.region = region;
        this.bytes = region.buffer();
        this.view = region.newByteBuffer();
        this.recordsOffset = BITMAP_OFFSET + BitUtil.align(bytes.capacity() / BYTES_FOR_A_BITMAP_BYTE + 1, 64);
    }

    /** One that ends within its head has nothing to convert. */
    static boolean isOne(Disk disk, Path file) {
        return String.valueOf(file.getFileName()).matches("[0-9]{1,18}\\.(seg|kept)")
                && disk.size(file) > 2 * BITMAP_OFFSET;
    }

    /** Whether it was made ahead of need, and never used. */
    boolean isBlank() {
        return hasSoundHeader
                && endOfData(START_OFFSET, START_OFFSET + START_BYTES) == START_OFFSET
                && bytes.getInt(recordsOffset) == 0;
    }

    /** What its records and their index take. It is too much if the index is not sound. */
    int usedBytes() {
        return recordsEnd() - recordsOffset + bytes.capacity() - indexOffset();
    }

    private int indexOffset() {
        int lowest = bytes.getInt(INDEX_START_OFFSET);
        return lowest > recordsOffset && lowest < bytes.capacity() ? lowest : bytes.capacity();
    }

    private int recordsEnd() {
        return endOfData(recordsOffset, indexOffset());
    }

    /** The length of its bitmap, without the zeros at the end. */
    int bitmapBytes() {
        return endOfData(BITMAP_OFFSET, recordsOffset) - BITMAP_OFFSET;
    }

    private int endOfData(int from, int to) {
        int end = to & -Integer.BYTES;
        while (end > from && bytes.getInt(end - Integer.BYTES) == 0) {
            end -= Integer.BYTES;
        }
        return Math.max(from, end);
    }

    /** Stands before the first record, which has this ordinal or a higher one. */
    void rewind(OldRecords records, long firstOrdinal) {
        records.wrap(bytes);
        offset = recordsOffset;
        ordinal = firstOrdinal;
        isInNode = false;
    }

    /** Loads the record here and steps over it, or steps to the next that is sound. Zeros are the end, unless it is known to go on. */
    Piece next(OldRecords records, boolean goesOn) {
        int word = records.wordAt(offset);
        if (word == RecordLayout.END_MARK) {
            return Piece.END_MARK;
        } else if (records.isSound(view, offset, ordinal) && records.load(offset)) {
            isInNode = true;
            offset += OldRecords.strideOf(word);
            ordinal++;
            return Piece.RECORD;
        } else if (offset >= bytes.capacity() || (word == 0 && !goesOn)) {
            return Piece.NOTHING;
        }
        if (!stepOverOneRecord(records, word)) {
            moveToNextNode(records);
        }
        return Piece.UNREADABLE;
    }

    // Records take their IDs and names from their master, so the rest of a node is readable only if that was not hit.
    private boolean stepOverOneRecord(OldRecords records, int word) {
        int next = offset + OldRecords.strideOf(word);
        if (!isInNode
                || word <= 0
                || OldRecords.isMaster(word)
                || records.ordinalAt(offset) == ordinal
                || !records.isSound(view, next, ordinal + 1)) {
            return false;
        }
        offset = next;
        ordinal++;
        return true;
    }

    private void moveToNextNode(OldRecords records) {
        // If the file has lost its length, that says nothing of where its records start.
        int at = offset == recordsOffset && !isInNode && !hasSoundHeader ? BITMAP_OFFSET : offset;
        for (; at < bytes.capacity() - OldRecords.ALIGNMENT; at += OldRecords.ALIGNMENT) {
            long found = OldRecords.isMaster(records.wordAt(at)) ? records.ordinalAt(at) : -1;
            if (found >= ordinal && found >>> 48 == 0 && records.isSound(view, at, found) && records.load(at)) {
                offset = at;
                ordinal = found;
                return;
            }
        }
        offset = bytes.capacity();
    }

    int offset() {
        return offset;
    }

    /** Of the next record. */
    long ordinal() {
        return ordinal;
    }

    /** Where the unreadable bytes that it has just passed end, without the zeros and the index after the last record. */
    int endOfUnreadable() {
        return offset < bytes.capacity() ? offset : recordsEnd();
    }

    /** The share of its records' bytes that it has passed. */
    double progress() {
        return Math.max(1.0, offset - recordsOffset) / Math.max(1, recordsEnd() - recordsOffset);
    }

    @Override
    public void close() {
        region.close();
    }
}
