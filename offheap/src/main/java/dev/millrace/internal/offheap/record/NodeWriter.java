package dev.millrace.internal.offheap.record;

import static dev.millrace.internal.offheap.record.RecordLayout.CHECKSUM_OFFSET;
import static dev.millrace.internal.offheap.record.RecordLayout.LONG;
import static dev.millrace.internal.offheap.record.RecordLayout.LONG_HEAD_BYTES;
import static dev.millrace.internal.offheap.record.RecordLayout.MORE;
import static dev.millrace.internal.offheap.record.RecordLayout.SEQUENCE_BITS;
import static dev.millrace.internal.offheap.record.RecordLayout.SHAPE_SHIFT;
import static dev.millrace.internal.offheap.record.RecordLayout.SHORT_HEAD_BYTES;
import static dev.millrace.internal.offheap.record.RecordLayout.strideOf;
import static org.agrona.BitUtil.CACHE_LINE_LENGTH;

import dev.millrace.internal.offheap.MappedRegion;
import org.agrona.BitUtil;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Appends records to the nodes of one buffer at a time, for one thread. The caller sees to it that each has room.
 *
 * <p>A record is published first and added to its node's checksum afterwards, so no reader waits for that. A batch starts a node. Its first word is
 * held back, and its checksums are computed when it is committed.
 */
public class NodeWriter {
    /** The short way needs this much room: for a record, and the lines that it takes ahead. */
    protected static final int SHORT_WAY_BYTES = 4096;

    private static final int MOST_BYTES_AHEAD = SHORT_WAY_BYTES - RecordLayout.MOST_SHORT_BYTES - 2 * CACHE_LINE_LENGTH;
    private static final long NO_STEP = -1;
    private static final int NO_BATCH = -1;

    private final Checksum checksum = new Checksum();
    private final ShapeTable shapes = new ShapeTable();
    private UnsafeBuffer buffer = new UnsafeBuffer();
    private long address;
    private int offset;

    // Whether bytes beyond the last record may not be zero, and so could pass for the next word.
    private boolean dirty;

    private int roomyUntil;
    private int shortUntil;
    private int mostNodeEntries = Integer.MAX_VALUE;
    private int mostNodeBytes = Integer.MAX_VALUE;

    // No node is open while nodeEntries is zero.
    private int nodeOffset;
    private int nodeEntries;

    // As of the last record, which a batch may be holding back.
    private long nextOrdinal;
    private long lastMillis;
    private long lastSequence;

    private int batchOffset = NO_BATCH;
    private int batchWord;
    private int lastHeldOffset;

    /** Goes on in a buffer that is all zeros from {@code recordsOffset}, and has no shapes. An open batch is copied there. */
    public final void start(UnsafeBuffer nodes, int tableLimit, int recordsOffset) {
        UnsafeBuffer old = buffer;
        int from = isInBatch() ? batchOffset : offset;
        int heldBytes = offset - from;
        wrap(nodes, recordsOffset + heldBytes);
        shapes.start(nodes, tableLimit);
        checksum.reset();
        dirty = false;
        nodeOffset += recordsOffset - from;
        nodeEntries = heldBytes == 0 ? 0 : nodeEntries;
        batchOffset = isInBatch() ? recordsOffset : NO_BATCH;
        if (heldBytes > 0) {
            lastHeldOffset += recordsOffset - from;
            nodes.putBytes(recordsOffset, old, from, heldBytes);
            renumberHeld(old);
        }
    }

    private void wrap(UnsafeBuffer nodes, int end) {
        address = MappedRegion.addressOf(nodes, 0, end);
        buffer = nodes;
        offset = end;
        roomyUntil = shortUntil = 0;
    }

    /** The new table has room for all that the old one had. */
    private void renumberHeld(UnsafeBuffer old) {

        int lastOld = RecordLayout.OWN_SHAPE;
        int lastNew = RecordLayout.OWN_SHAPE;
        for (int at = batchOffset; at < offset; at += strideOf(heldWordAt(at))) {
            int word = heldWordAt(at);
            boolean isShort = (word & LONG) == 0;
            int number =
                    isShort ? RecordLayout.shortShapeOf(word) : buffer.getChar(at + RecordLayout.LONG_SHAPE_OFFSET);
            if (number == RecordLayout.OWN_SHAPE) {
                continue;
            }
            if (number != lastOld) {

                lastOld = number;
                lastNew = shapes.adopt(old, number);
            }
            if (isShort) {
                buffer.putInt(at, word ^ (number ^ lastNew) << SHAPE_SHIFT);
            } else {
                buffer.putChar(at + RecordLayout.LONG_SHAPE_OFFSET, (char) lastNew);
            }
        }
    }

    private int heldWordAt(int at) {
        return at == batchOffset ? batchWord : buffer.getInt(at);
    }

    /** Takes over from an earlier writer, where a cursor that has checked the last node has found the end. */
    protected final void resume(NodeCursor end, int tableLimit) {
        wrap(end.buffer(), end.offset());
        shapes.resume(buffer, tableLimit);
        dirty = true;
        nodeOffset = end.masterOffset();
        nodeEntries = offset > nodeOffset ? (int) (end.ordinal() - end.masterOrdinal()) : 0;
        checksum.reset().add(address + nodeOffset, offset - nodeOffset);
        mark(offset);
    }

    /** Sets what the next record follows. Unless that is the last record, call {@link #closeNode} too. */
    public final void follow(long lastOrdinal, long millis, long sequence) {
        nextOrdinal = lastOrdinal + 1;
        lastMillis = millis;
        lastSequence = sequence;
    }

    public final void limitNodes(int entries, int bytes) {
        mostNodeEntries = entries;
        mostNodeBytes = bytes;
        allowShortWayUntil(roomyUntil);
    }

    /** Has the next record open a node. */
    public final void closeNode() {
        nodeEntries = 0;
        shortUntil = 0;
    }

    /** This is the bounds check of the short way's stores, so it does not rely on the caller alone. */
    protected final void allowShortWayUntil(int highestOffset) {
        roomyUntil = Math.min(highestOffset, buffer.capacity() - SHORT_WAY_BYTES);
        shortUntil =
                nodeEntries == 0 || isInBatch() ? 0 : (int) Math.min(roomyUntil, (long) nodeOffset + mostNodeBytes);
    }

    /** Says that something other than a record may have been written beyond the end. */
    public final void markDirty() {
        dirty = true;
    }

    /** Starts to fetch the cache line that readers are polling, by storing what it holds already. */
    public final void requestLine() {
        if (offset < roomyUntil) {
            UnsafeApi.putInt(address + offset, 0);
        }
    }

    /**
     * The first half of the short way, for a small record of a known shape in the open node. It returns the record's word, or 0 if it needs {@link #append}.
     * It starts to fetch the cache lines that readers are polling, so read the clock between the halves.
     */
    public final int tryPrepare(NodeEncoder encoder, int mostFieldBytes) {
        int word = offset >= shortUntil || nodeEntries >= mostNodeEntries
                ? 0
                : encoder.tryFinishShort(shapes.epoch(), mostFieldBytes);
        if (word != 0) {
            // Last, since the stores after these wait for their lines.
            long record = address + offset;
            UnsafeApi.putInt(record, 0);
            UnsafeApi.putByte(record + RecordLayout.watchedOffset(word & RecordLayout.MOST_SHORT_BYTES), (byte) 0);
        }
        return word;
    }

    /** The second half. False if the ID is too far from the last. */
    public final boolean tryPublish(NodeEncoder encoder, int word, long millis, long sequence) {
        long step = stepTo(millis, sequence);
        if (step == NO_STEP) {
            return false;
        }
        int stride = BitUtil.align(word & RecordLayout.MOST_SHORT_BYTES, RecordLayout.ALIGNMENT);
        int end = offset + stride;
        byte[] array = encoder.staged();
        long staged = encoder.start();
        long record = address + offset;
        ShortCopy.copy(array, staged, null, record + SHORT_HEAD_BYTES, stride - SHORT_HEAD_BYTES);
        UnsafeApi.putInt(record + RecordLayout.STEP_OFFSET, (int) step);
        publish(record, stride, word);

        UnsafeApi.putLong(array, staged - SHORT_HEAD_BYTES, step << Integer.SIZE | word);
        count(stride, millis, sequence);
        takeLinesAfter(record + stride, stride);
        checksum.add(array, staged - SHORT_HEAD_BYTES, stride);
        mark(end);
        return true;
    }

    private long stepTo(long millis, long sequence) {
        long millisStep = millis - lastMillis;
        long sequenceStep = millisStep == 0 ? sequence - lastSequence : sequence;
        return (millisStep >>> (Integer.SIZE - SEQUENCE_BITS) | sequenceStep >>> SEQUENCE_BITS) == 0
                ? millisStep << SEQUENCE_BITS | sequenceStep
                : NO_STEP;
    }

    private void publish(long record, int stride, int word) {
        if (dirty) {
            UnsafeApi.putInt(record + stride, 0);
        }
        // Release: pairs with the acquires in NodeCursor.peek, NodeChecksums.walk and StreamLog.stillEndsAt. Visible is
        // not yet durable.
        UnsafeApi.putIntRelease(null, record, word);
    }

    private void mark(int end) {
        // Release: pairs with the acquire in NodeChecksums.check.
        UnsafeApi.putLongRelease(
                null, address + NodeChecksums.WRITERS_MARK, NodeChecksums.markOf(end, checksum.value()));
    }

    /** Takes the lines that the record after the next will need, so that it does not wait for them. */
    private static void takeLinesAfter(long next, int stride) {
        int ahead = Math.min(2 * stride + CACHE_LINE_LENGTH, MOST_BYTES_AHEAD);
        int least = ahead - stride;
        do {
            UnsafeApi.putByte(next + ahead, (byte) 0);
            ahead -= CACHE_LINE_LENGTH;
        } while (ahead > least && ahead > CACHE_LINE_LENGTH);
    }

    private void count(int stride, long millis, long sequence) {
        offset += stride;
        lastMillis = millis;
        lastSequence = sequence;
        nodeEntries++;
        nextOrdinal++;
    }

    /** Publishes any record, or holds it for the batch. It is staged or at the end, and has room there. Returns whether it opened a node. */
    public final boolean append(NodeEncoder encoder, long millis, long sequence) {
        return append(encoder, millis, sequence, isInBatch());
    }

    /** For a copy that nobody reads yet, whose batches need not be held back, and so can start within a node. */
    public final boolean append(NodeEncoder encoder, long millis, long sequence, boolean batchGoesOn) {
        long record = MappedRegion.addressOf(buffer, offset, encoder.mostBytesWith(0));
        boolean master = nodeEntries == 0 || nodeEntries >= mostNodeEntries || offset - nodeOffset >= mostNodeBytes;
        int shape = encoder.shapeIn(shapes);
        int bytes = encoder.finish(shape);
        long step = master ? NO_STEP : stepTo(millis, sequence);
        int word = encoder.taggedFlag() | (batchGoesOn ? MORE : 0);
        long built;
        if (step != NO_STEP && encoder.isStaged() && SHORT_HEAD_BYTES + bytes <= RecordLayout.MOST_SHORT_BYTES) {
            word |= shape << SHAPE_SHIFT | (SHORT_HEAD_BYTES + bytes);
            built = encoder.start() - SHORT_HEAD_BYTES;
            UnsafeApi.putInt(encoder.array(), built + RecordLayout.STEP_OFFSET, (int) step);
        } else {
            word |= RecordLayout.longWord(LONG_HEAD_BYTES + bytes) | (master ? RecordLayout.MASTER : 0);
            built = encoder.putLongHead(millis, sequence, nextOrdinal, shape);
            UnsafeApi.putInt(encoder.array(), built + CHECKSUM_OFFSET, master ? checksum.value() : 0);
        }
        int stride = strideOf(word);
        if (encoder.isStaged()) {
            UnsafeApi.putInt(encoder.array(), built, word);
            ShortCopy.copy(
                    encoder.array(), built + Integer.BYTES, null, record + Integer.BYTES, stride - Integer.BYTES);
        }
        if (isInBatch()) {
            hold(word);
        } else {
            publish(record, stride, word);
            (master ? checksum.reset() : checksum).add(encoder.array(), built, stride);
            mark(offset + stride);
            if (offset < roomyUntil && stride <= RecordLayout.MOST_SHORT_BYTES) {
                takeLinesAfter(record + stride, stride);
            }
        }
        if (master) {
            nodeOffset = offset;
            nodeEntries = 0;
        }
        count(stride, millis, sequence);
        allowShortWayUntil(roomyUntil);
        return master;
    }

    private void hold(int word) {
        dirty = true;
        lastHeldOffset = offset;
        setHeldWord(offset, word);
    }

    private void setHeldWord(int at, int word) {
        if (at == batchOffset) {
            batchWord = word;
        } else {
            buffer.putInt(at, word);
        }
    }

    public final boolean isInBatch() {
        return batchOffset != NO_BATCH;
    }

    /** Holds back the records from now on. */
    public final void beginHolding() {
        batchOffset = offset;
        closeNode();
    }

    /** Shows readers all the held records at once. */
    public final void publishHeld() {
        int first = batchOffset;
        if (offset > first) {
            setHeldWord(lastHeldOffset, heldWordAt(lastHeldOffset) & ~MORE);
            checksum.reset().addInt(batchWord);
            int summed = first + Integer.BYTES;
            for (int at = first + strideOf(batchWord); at < offset; at += strideOf(buffer.getInt(at))) {
                if (RecordLayout.isMaster(buffer.getInt(at))) {
                    buffer.putInt(
                            at + CHECKSUM_OFFSET,
                            checksum.add(address + summed, at - summed).value());
                    checksum.reset();
                    summed = at;
                }
            }
            checksum.add(address + summed, offset - summed);
            dirty = true;
            publish(address + first, offset - first, batchWord);
            mark(offset);
        }
        batchOffset = NO_BATCH;
        allowShortWayUntil(roomyUntil);
    }

    /** Drops the held records. The caller then says what the next one is to {@link #follow}. */
    protected final void dropHeld() {
        offset = batchOffset;
        batchOffset = NO_BATCH;
        dirty = true;
        closeNode();
    }

    /** The checksum of the last node, which the end mark needs. */
    public final int lastChecksum() {
        return checksum.value();
    }

    /** Ends a buffer's records at {@code end}. */
    public static void publishEndMark(UnsafeBuffer nodes, int end, int lastChecksum) {
        nodes.putInt(end + CHECKSUM_OFFSET, lastChecksum);
        // Release: pairs with the acquires in NodeCursor.peek, NodeChecksums.walk and StreamLog.stillEndsAt.
        nodes.putIntRelease(end, RecordLayout.END_MARK);
    }

    /** Where the next record goes. */
    public final int offset() {
        return offset;
    }

    /** Where the published records end. */
    protected final int publishedOffset() {
        return isInBatch() ? batchOffset : offset;
    }

    protected final int nodeEntries() {
        return nodeEntries;
    }

    public final int shapeBytes() {
        return shapes.usedBytes();
    }

    public final long nextOrdinal() {
        return nextOrdinal;
    }

    public final long lastMillis() {
        return lastMillis;
    }

    public final long lastSequence() {
        return lastSequence;
    }
}
