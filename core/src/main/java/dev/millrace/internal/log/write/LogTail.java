package dev.millrace.internal.log.write;

import dev.millrace.StreamId;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.NodeEncoder;
import dev.millrace.internal.offheap.record.NodeWriter;
import org.jspecify.annotations.Nullable;

/** Where the holder of the writer role puts records: it rolls segments, closes nodes, holds batches and indexes. */
public final class LogTail extends NodeWriter implements AutoCloseable {
    static final int MOST_BATCH_BYTES = 1 << 30;

    private final StreamLog log;
    private final boolean isLane;

    private final NodeCursor scanner = new NodeCursor();
    private Segment segment;

    private int limit;
    private int lookAheadOffset;

    private long bytesLacked;
    private boolean draining;
    // Whether the segment was made in the margin. If new work could fill it, that would use the margin up too.
    private boolean borrowed;

    private int batchNodes;
    private long batchFirstOrdinal;
    private long millisBeforeBatch;
    private long sequenceBeforeBatch;

    /** Takes over from the last writer, however that one ended. */
    LogTail(StreamLog log, boolean isLane) {
        this.isLane = isLane;
        this.log = log;

        try (LogCursor cursor = log.borrowCursor()) {
            LogEnd end = cursor.findEnd();
            segment = cursor.segment();
            resume(cursor.node(), segment.shapesLimit());
            follow(end.lastOrdinal(), end.lastId().millis(), end.lastId().sequence());
            log.control().raiseTailSegment(segment.rank());
            log.control().setOrderedFromSegment(Math.min(log.control().orderedFromSegment(), segment.rank()));
            clearUnpublishedBatch();
            segment.completeIndex(scanner, offset());
            segment.retain();
        }
        log.setWritesHere(true);
        countCramped(segment, 1);
        borrowed = isBorrowed(segment);
        lookAheadOffset = segment.lookAheadOffset();
        updateLimit();
        if (offset() >= lookAheadOffset) {
            lookAhead();
        }
    }

    // Its inner records are valid, and a power loss could otherwise make one look like the next entry.
    private void clearUnpublishedBatch() {
        int end = log.control().batchEndIn(segment.rank());
        if (end > offset() && end < segment.limitFor(0)) {
            segment.buffer().setMemory(offset(), end - offset(), (byte) 0);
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

    /** The size of the segment for which there was last no room. */
    public long bytesLacked() {
        return bytesLacked;
    }

    public long committedOrdinal() {
        return (isInBatch() ? batchFirstOrdinal : nextOrdinal()) - 1;
    }

    /** As {@link #lastMillis}, leaving out an open batch. */
    public long committedMillis() {
        return isInBatch() ? millisBeforeBatch : lastMillis();
    }

    public long committedSequence() {
        return isInBatch() ? sequenceBeforeBatch : lastSequence();
    }

    /** Closes the open node if none of its entries is live, since Redis would have dropped it. */
    public void closeNodeIfDead() {
        if (nodeEntries() > 0 && LiveEntries.count(log, nextOrdinal() - nodeEntries(), nextOrdinal() - 1) == 0) {
            closeNode();
        }
    }

    /** Moves the encoder's record to its place in a segment with room for {@code moreBytes}; false if the disk is full. */
    boolean place(NodeEncoder encoder, int moreBytes) {
        int recordBytes = encoder.mostBytesWith(moreBytes);
        if (recordBytes > limit - offset()) {
            return roll(recordBytes, encoder);
        }
        moveHere(encoder);
        return true;
    }

    private void moveHere(NodeEncoder encoder) {
        markDirty();
        encoder.moveTo(segment.buffer(), offset(), limit);
    }

    /** Publishes the encoder's record under its ID, or holds it for the batch; false if the disk is full. */
    boolean add(NodeEncoder encoder) {
        if (borrowed && !isDraining() && !tryRepay()) {
            return false;
        }
        int recordBytes = encoder.mostBytesWith(0);
        boolean staysStaged = encoder.isStaged() && encoder.hasRoomFor(0);
        if (recordBytes > limit - offset() && !roll(recordBytes, staysStaged ? null : encoder)) {
            return false;
        }
        if (encoder.isStaged() && !staysStaged) {
            moveHere(encoder);
        }
        int start = offset();
        if (append(encoder, encoder.millis(), encoder.sequence())) {
            if (isInBatch()) {
                batchNodes++;
            } else {
                segment.addToIndex(lastMillis(), lastSequence(), nextOrdinal() - 1, start);
            }
            updateLimit();
        }
        if (offset() >= lookAheadOffset) {
            lookAhead();
        }
        return true;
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
        allowShortWayUntil(borrowed ? 0 : Math.min(limit - SHORT_WAY_BYTES, lookAheadOffset));
    }

    /** Starts a segment in which IDs begin again just above this one. False if the disk is full. */
    public boolean restartAt(StreamId id) {
        long millis = lastMillis();
        long sequence = lastSequence();
        follow(nextOrdinal() - 1, id.millis(), id.sequence());
        long orderedFrom = log.control().orderedFromSegment();
        log.control().setOrderedFromSegment(segment.rank() + 1);
        boolean rolled = false;
        try {
            rolled = roll(0, null);
            return rolled;
        } finally {
            if (!rolled) {
                log.control().setOrderedFromSegment(orderedFrom);
                follow(nextOrdinal() - 1, millis, sequence);
            }
        }
    }

    /** A record that is {@code inPlace}, or is to be, goes along. */
    private boolean roll(int recordBytes, @Nullable NodeEncoder inPlace) {
        int endMarkOffset = publishedOffset();
        int heldBytes = offset() - endMarkOffset;
        long needed = Math.max(
                (long) heldBytes + recordBytes + RadixTree.mostBytesFor(batchNodes + 1),
                heldBytes == 0 ? 0 : Segment.bytesForShapes(shapeBytes()));
        // Room to spare, or a growing batch would be copied once for each of its entries.
        Segment next =
                startSegmentWith(needed, Math.min(heldBytes, MOST_BATCH_BYTES / 4), segment.logBytesAt(endMarkOffset));
        if (next == null) {
            return false;
        }
        Segment old = segment;
        int lastChecksum = lastChecksum();
        segment = next;
        borrowed = isBorrowed(next);
        start(next.buffer(), next.shapesLimit(), next.recordsOffset());
        lookAheadOffset = next.lookAheadOffset();
        updateLimit();
        if (inPlace != null) {
            moveHere(inPlace);
        }
        publishEndMark(old.buffer(), endMarkOffset, lastChecksum);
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
            try {
                next.clearIfBegun(log.store().flusher());
            } catch (RuntimeException e) {
                next.close();
                throw e;
            }
            next.start(committedOrdinal() + 1, committedMillis(), committedSequence(), bytesBefore);
            if (next.capacity() - next.recordsOffset() >= neededBytes) {
                return next;
            }
            publishEndMark(next.buffer(), next.recordsOffset(), 0);
            capacity = next.capacity();
            next.close();
        }
    }

    /** The space that the batch takes so far, with its index; 0 if there is none. */
    long batchBytes() {
        return isInBatch() ? offset() - publishedOffset() + RadixTree.mostBytesFor(batchNodes) : 0;
    }

    void beginBatch() {
        batchFirstOrdinal = nextOrdinal();
        millisBeforeBatch = lastMillis();
        sequenceBeforeBatch = lastSequence();
        beginHolding();
    }

    void commitBatch() {
        if (offset() > publishedOffset()) {
            log.control().setBatchEnd(segment.rank(), offset());
        }
        publishHeld();
        if (batchNodes > 0) {
            segment.completeIndex(scanner, offset());
        }
        endBatch();
    }

    void abortBatch() {
        dropHeld();
        follow(batchFirstOrdinal - 1, millisBeforeBatch, sequenceBeforeBatch);
        endBatch();
    }

    private void endBatch() {
        batchNodes = 0;
        updateLimit();
    }

    /** Records how far the log is known to reach, so that damage at its end is not taken for the end. */
    @Override
    public void close() {
        allowShortWayUntil(0);
        log.control().raiseKnownOrdinal(committedOrdinal());
        log.supply().writerIsIn(null);
        log.setWritesHere(false);
        countCramped(segment, -1);
        segment.close();
    }
}
