package dev.millrace.internal.log.write;

import dev.millrace.StreamId;
import dev.millrace.internal.clock.IdClock;
import dev.millrace.internal.clock.IdTime;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.NodeEncoder;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.RecordLayout;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Where the holder of the writer role puts records: it rolls segments, closes nodes, holds batches and indexes. */
public final class LogTail implements AutoCloseable {
    static final int MOST_BATCH_BYTES = 1 << 30;

    private static final int NO_BATCH = -1;

    private final StreamLog log;
    private final boolean isLane;
    private final NodeEncoder encoder;
    private final IdClock clock;
    private final NodeCursor scanner = new NodeCursor();
    private Segment segment;
    private UnsafeBuffer buffer;
    private int offset;
    private int limit;
    private int lookAheadOffset;
    private long address;
    // Below this offset any staged record fits, no batch is open, and there is no segment to ask for.
    private int usualUntil;

    // As of the last record, which a batch may be holding back.
    private long nextOrdinal;
    private long lastMillis;
    private long lastSequence;

    // No node is open while nodeEntries is zero.
    private int nodeOffset;
    private int nodeEntries;

    private long bytesLacked;
    private boolean draining;
    // Whether the segment was made in the margin. If new work could fill it, that would use the margin up too.
    private boolean borrowed;

    private int batchOffset = NO_BATCH;
    private int batchNodes;
    private long batchFirstOrdinal;
    private long millisBeforeBatch;
    private long sequenceBeforeBatch;

    /** Takes over from the last writer, however that one ended. */
    LogTail(StreamLog log, NodeEncoder encoder, boolean isLane) {
        this.isLane = isLane;
        this.log = log;
        this.encoder = encoder;
        this.clock = log.store().time().ids();
        try (LogCursor cursor = log.borrowCursor()) {
            LogEnd end = cursor.findEnd();
            segment = cursor.segment();
            buffer = segment.buffer();
            offset = end.offset();
            nextOrdinal = end.lastOrdinal() + 1;
            lastMillis = end.lastId().millis();
            lastSequence = end.lastId().sequence();
            if (offset > segment.recordsOffset()) {
                encoder.continueNode(cursor.node());
                nodeOffset = cursor.node().masterOffset();
                nodeEntries = (int) (nextOrdinal - cursor.node().masterOrdinal());
            }
            log.control().raiseTailSegment(segment.rank());
            log.control().setOrderedFromSegment(Math.min(log.control().orderedFromSegment(), segment.rank()));
            clearUnpublishedBatch();
            segment.completeIndex(scanner, offset);
            segment.retain();
        }
        log.setWritesHere(true);
        countCramped(segment, 1);
        borrowed = isBorrowed(segment);
        lookAheadOffset = segment.lookAheadOffset();
        updateLimit();
        if (offset >= lookAheadOffset) {
            lookAhead();
        }
    }

    // Its inner records are valid, and a power loss could otherwise make one look like the next entry.
    private void clearUnpublishedBatch() {
        int end = log.control().batchEndIn(segment.rank());
        if (end > offset && end < segment.limitFor(0)) {
            buffer.setMemory(offset, end - offset, (byte) 0);
        }
        log.control().setBatchEnd(0, 0);
    }

    /** Says whether the entries from now on pass on what the store has, and so may use its margin. */
    public void setDraining(boolean drains) {
        draining = drains;
    }

    boolean isDraining() {
        return draining || log.store().space().isDraining();
    }

    private boolean isBorrowed(Segment entered) {
        return entered.rank() > 0 && entered.rank() == log.control().hints().borrowedSegment();
    }

    /** For new work in a borrowed segment, which may go on once the margin is whole again. */
    private boolean tryRepay() {
        if (log.store().space().room(false) < Segment.SMALLEST_BYTES) {
            bytesLacked = Segment.SMALLEST_BYTES;
            return false;
        }
        log.control().hints().setBorrowedSegment(0);
        borrowed = false;
        updateLimit();
        return true;
    }

    public long nextOrdinal() {
        return nextOrdinal;
    }

    /** The size of the segment for which there was last no room. */
    public long bytesLacked() {
        return bytesLacked;
    }

    public long lastMillis() {
        return lastMillis;
    }

    public long lastSequence() {
        return lastSequence;
    }

    public long committedOrdinal() {
        return (isInBatch() ? batchFirstOrdinal : nextOrdinal) - 1;
    }

    /** As {@link #lastMillis}, leaving out an open batch. */
    public long committedMillis() {
        return isInBatch() ? millisBeforeBatch : lastMillis;
    }

    public long committedSequence() {
        return isInBatch() ? sequenceBeforeBatch : lastSequence;
    }

    boolean needsNewNode(int maxEntries, int maxBytes) {
        return nodeEntries == 0 || nodeEntries >= maxEntries || offset - nodeOffset >= maxBytes;
    }

    /** Closes the open node if none of its entries is live, since Redis would have dropped it. */
    public void closeNodeIfDead() {
        long last = nextOrdinal - 1;
        if (nodeEntries > 0 && LiveEntries.count(log, nextOrdinal - nodeEntries, last) == 0) {
            nodeEntries = 0;
        }
    }

    /** Moves the encoder's record to its place in a segment with room for {@code moreBytes}; false if the disk is full. */
    boolean place(int moreBytes) {
        int recordBytes = encoder.mostBytesWith(moreBytes);
        if (recordBytes > limit - offset) {
            return roll(recordBytes, true);
        }
        encoder.moveTo(buffer, offset, limit, false);
        return true;
    }

    /**
     * Starts to fetch the cache line that readers are polling, by storing what it holds already. Only that line: owning the
     * following ones beforehand moves their cost to other entries, and saves nothing.
     */
    void requestLine() {
        if (offset < usualUntil) {
            UnsafeApi.putInt(address + offset, 0);
        }
    }

    /** Whether the encoder's record is one that {@link #appendNow} takes. */
    boolean isUsual() {
        return offset < usualUntil && encoder.isUsual();
    }

    /** As {@link #append}, under the next ID by the clock. The last ID must {@link IdTime#fits fit} a time. */
    boolean appendNow() {
        long target = address + offset;
        UnsafeApi.putInt(target, 0);
        long nanos = IdTime.next(lastMillis * IdTime.NANOS_PER_MILLI + lastSequence, clock.nanos());
        long millis = IdTime.millisOf(nanos);
        long sequence = IdTime.sequenceOf(nanos);
        int stride = encoder.tryPublishUsual(target, millis, sequence);
        if (stride == 0) {
            encoder.setId(millis, sequence);
            return appendUnusual();
        }
        offset += stride;
        countEntry(millis, sequence);
        return true;
    }

    /** Publishes the encoder's record, or holds it for the batch; false if the disk is full. */
    boolean append() {
        int stride = isUsual() ? encoder.tryPublishUsual(address + offset, encoder.millis(), encoder.sequence()) : 0;
        if (stride == 0) {
            return appendUnusual();
        }
        offset += stride;
        countEntry(encoder.millis(), encoder.sequence());
        return true;
    }

    private boolean appendUnusual() {
        if (borrowed && !isDraining() && !tryRepay()) {
            return false;
        }
        if (encoder.isStaged() && encoder.mostBytesWith(0) > limit - offset && !place(0)) {
            return false;
        }
        int start = offset;
        offset += isInBatch() ? encoder.hold(buffer, start) : encoder.publish(buffer, start);
        countEntry(encoder.millis(), encoder.sequence());
        if (encoder.isMaster()) {
            openNode(start);
        }
        if (offset >= lookAheadOffset) {
            lookAhead();
        }
        return true;
    }

    private void countEntry(long millis, long sequence) {
        lastMillis = millis;
        lastSequence = sequence;
        nodeEntries++;
        nextOrdinal++;
    }

    private void openNode(int start) {
        nodeOffset = start;
        nodeEntries = 1;
        if (isInBatch()) {
            batchNodes++;
        } else {
            segment.addToIndex(lastMillis, lastSequence, nextOrdinal - 1, start);
        }
        updateLimit();
    }

    private void lookAhead() {
        lookAheadOffset = Integer.MAX_VALUE;
        updateLimit();
        log.supply().writerIsIn(segment);
    }

    private void countCramped(Segment entered, int change) {
        log.store().crampedWriters().addAndGet(entered.isSmall() ? change : 0);
    }

    private void updateLimit() {
        limit = (int) Math.max(0, segment.limitFor(batchNodes + 1));
        address = buffer.addressOffset();
        // This is the bounds check of the stores by address, so it does not rely on the index alone.
        usualUntil = isInBatch() || borrowed
                ? 0
                : Math.min(Math.min(limit, buffer.capacity()), lookAheadOffset) - NodeEncoder.STAGING_BYTES;
    }

    /** Starts a segment in which IDs begin again just above this one. False if the disk is full. */
    public boolean restartAt(StreamId id) {
        long millis = lastMillis;
        long sequence = lastSequence;
        lastMillis = id.millis();
        lastSequence = id.sequence();
        long orderedFrom = log.control().orderedFromSegment();
        log.control().setOrderedFromSegment(segment.rank() + 1);
        boolean rolled = false;
        try {
            rolled = roll(0, false);
            return rolled;
        } finally {
            if (!rolled) {
                log.control().setOrderedFromSegment(orderedFrom);
                lastMillis = millis;
                lastSequence = sequence;
            }
        }
    }

    private boolean roll(int recordBytes, boolean moveRecord) {
        int endMarkOffset = isInBatch() ? batchOffset : offset;
        int heldBytes = offset - endMarkOffset;
        long needed = (long) heldBytes + recordBytes + RadixTree.mostBytesFor(batchNodes + 1);
        // Room to spare, or a growing batch would be copied once for each of its entries.
        Segment next =
                startSegmentWith(needed, Math.min(heldBytes, MOST_BATCH_BYTES / 4), segment.logBytesAt(endMarkOffset));
        if (next == null) {
            return false;
        }
        Segment old = segment;
        next.buffer().putBytes(next.recordsOffset(), buffer, endMarkOffset, heldBytes);
        segment = next;
        borrowed = isBorrowed(next);
        buffer = next.buffer();
        offset = next.recordsOffset() + heldBytes;
        nodeOffset += next.recordsOffset() - endMarkOffset;
        nodeEntries = heldBytes == 0 ? 0 : nodeEntries;
        batchOffset = isInBatch() ? next.recordsOffset() : NO_BATCH;
        lookAheadOffset = next.lookAheadOffset();
        updateLimit();
        if (moveRecord) {
            encoder.moveTo(buffer, offset, limit, heldBytes == 0);
        }
        NodeEncoder.publishWord(old.buffer(), endMarkOffset, RecordLayout.END_MARK);
        log.control().raiseTailSegment(next.rank());
        next.loadStart();
        countCramped(old, -1);
        countCramped(next, 1);
        old.close();
        log.upkeep().requestTidying();
        return true;
    }

    /** Segments are never replaced once linked, as readers may have mapped them. One that is too small stays empty. */
    private @Nullable Segment startSegmentWith(long neededBytes, int spareBytes, long bytesBefore) {
        int capacity = segment.capacity();
        for (long rank = segment.rank() + 1; ; rank++) {
            Segment next = log.supply().pinForWriter(rank, capacity, neededBytes + spareBytes);
            if (next == null && isDraining()) {
                next = log.supply().borrow(rank, neededBytes + spareBytes, isLane);
            }
            if (next == null) {
                log.requireNotDeleted();
                bytesLacked = Segment.capacityFor(neededBytes + spareBytes);
                return null;
            }
            next.start(committedOrdinal() + 1, committedMillis(), committedSequence(), bytesBefore);
            if (next.capacity() - next.recordsOffset() >= neededBytes) {
                return next;
            }
            NodeEncoder.publishWord(next.buffer(), next.recordsOffset(), RecordLayout.END_MARK);
            capacity = next.capacity();
            next.close();
        }
    }

    boolean isInBatch() {
        return batchOffset != NO_BATCH;
    }

    /** The space that the batch takes so far, with its index; 0 if there is none. */
    long batchBytes() {
        return isInBatch() ? offset - batchOffset + RadixTree.mostBytesFor(batchNodes) : 0;
    }

    void beginBatch() {
        batchOffset = offset;
        batchFirstOrdinal = nextOrdinal;
        millisBeforeBatch = lastMillis;
        sequenceBeforeBatch = lastSequence;
        usualUntil = 0;
        nodeEntries = 0;
    }

    void commitBatch() {
        if (offset > batchOffset) {
            log.control().setBatchEnd(segment.rank(), offset);
            encoder.publishHeld(buffer, batchOffset, offset, batchFirstOrdinal);
            segment.completeIndex(scanner, offset);
        }
        endBatch();
    }

    void abortBatch() {
        offset = batchOffset;
        nextOrdinal = batchFirstOrdinal;
        lastMillis = millisBeforeBatch;
        lastSequence = sequenceBeforeBatch;
        nodeEntries = 0;
        endBatch();
    }

    private void endBatch() {
        batchOffset = NO_BATCH;
        batchNodes = 0;
        updateLimit();
    }

    /** Records how far the log is known to reach, so that damage at its end is not taken for the end. */
    @Override
    public void close() {
        usualUntil = 0;
        log.control().raiseKnownOrdinal(committedOrdinal());
        log.supply().writerIsIn(null);
        log.setWritesHere(false);
        countCramped(segment, -1);
        segment.close();
    }
}
