package dev.millrace.internal.log;

import dev.millrace.StreamId;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.ReadAhead;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.file.Segments;
import dev.millrace.internal.offheap.RadixTree;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A position in a log, for one thread: a {@link LogWalk} that can seek. */
public final class LogCursor extends LogWalk implements AutoCloseable {
    // Up to this far ahead, stepping over records beats the index.
    private static final int NEAR_ENTRIES = 64;

    private final @Nullable AtomicReference<@Nullable LogCursor> home;

    /** Seek before anything else. A cursor that is borrowed goes {@code home} when it is closed. */
    LogCursor(
            Segments segments,
            Upkeep stream,
            @Nullable ReadAhead readAhead,
            @Nullable AtomicReference<@Nullable LogCursor> home) {
        super(segments, stream, readAhead);
        this.home = home;
    }

    /** Loads the entry with this ordinal, if it is live. */
    public boolean loadLive(long ordinal) {
        if (ordinal < control.firstLive()) {
            return false;
        }
        seekOrdinal(ordinal);
        return load() && ordinal() == ordinal && !isDeleted();
    }

    /** Loads the entry with this ID, if it is still stored: it may be trimmed or deleted. */
    public boolean loadStored(StreamId id) {
        seekId(id.millis(), id.sequence());
        return load() && compareTo(id.millis(), id.sequence()) == 0;
    }

    /** Moves to this ordinal; to the first stored one above it if its segment is gone; or to the end. */
    public void seekOrdinal(long ordinal) {
        long distance = ordinal - node.ordinal();
        if (isPinned() && distance == 0) {
            return;
        }
        if (!isPinned() || distance < 0 || distance > NEAR_ENTRIES) {
            // A cursor that was at the live end is still among fresh entries, if it stays in its segment.
            Segment holder = segments.pinHolding(ordinal);
            enter(
                    holder,
                    !isPinned()
                            || isVerifying()
                            || distance < 0
                            || holder.rank() != segment().rank());
            long place = ordinal - segment().firstOrdinal();
            if (place > 0 && hasUsableIndex()) {
                segment().moveToNode(node, segment().findNode(place));
                if (node.ordinal() > ordinal) {
                    throw segment().indexDamage();
                }
            }
        }
        skip(ordinal, false, -1, -1);
    }

    /** Moves to the first stored entry whose ID is at or above this one, or to the end. */
    public void seekId(long millis, long sequence) {
        enter(segments.pinHolding(millis, sequence), true);
        if (hasUsableIndex()) {
            long found = segment().findNode(millis, sequence);
            segment().moveToNode(node, found);
            if (found != RadixTree.NONE && load() && compareTo(millis, sequence) > 0) {
                throw segment().indexDamage();
            }
        }
        skip(Long.MAX_VALUE, true, millis, sequence);
        if (segment().rank() < segments.tail()) {
            // Whoever seeks for one old entry has no use for the segments after it.
            deferLookAhead();
        }
    }

    /** Moves to the first stored entry whose ID is above this one, or to the end. */
    public void seekAfter(long millis, long sequence) {
        seekId(millis, sequence);
        if (load() && compareTo(millis, sequence) == 0) {
            advance();
        }
    }

    /**
     * As {@link #seekAfter}, and returns the ordinal there. If entries above the ID have been trimmed and unlinked, it returns the last of those instead, so that the caller meets a gap.
     */
    public long firstOrdinalAfter(long millis, long sequence) {
        seekAfter(millis, sequence);
        if (compareUnlinkedTo(millis, sequence) <= 0) {
            return node.ordinal();
        }
        long lastTrimmed = control.trimmedBelow() - 1;
        if (lastTrimmed >= node.ordinal() - 1) {
            return node.ordinal() - 1;
        }
        // The last that were unlinked had been deleted, which is no gap.
        return control.idMarks().lastTrimmed().compareTo(new StreamId(millis, sequence)) > 0
                ? lastTrimmed
                : node.ordinal();
    }

    /** After a seek for this ID: whether entries at or above it may have been in segments that are gone. */
    public boolean mayFollowUnlinked(long millis, long sequence) {
        return compareUnlinkedTo(millis, sequence) >= 0;
    }

    private int compareUnlinkedTo(long millis, long sequence) {
        Segment found = segment();
        return node.ordinal() == found.firstOrdinal() && found.rank() > control.orderedFromSegment()
                ? StreamId.compare(found.precedingMillis(), found.precedingSequence(), millis, sequence)
                : -1;
    }

    public void seekEnd() {
        enter(segments.pinFrom(segments.tail()), true);
        if (hasUsableIndex()) {
            segment().moveToNode(node, segment().findNode(Long.MAX_VALUE));
        }
        skip(Long.MAX_VALUE, false, -1, -1);
    }

    public LogEnd findEnd() {
        seekEnd();
        Segment last = segment();
        StreamId id = node.offset() == last.recordsOffset() ? last.precedingId() : view().id();
        return new LogEnd(
                last.rank(),
                node.masterOffset(),
                node.offset(),
                node.ordinal() - 1,
                id,
                last.logBytesAt(node.offset()));
    }

    /** Steps forward to an ordinal or an ID. The other is given as the highest that there is. */
    private void skip(long ordinal, boolean byId, long millis, long sequence) {
        while (node.ordinal() < ordinal
                && loadId()
                && node.ordinal() < ordinal
                && (!byId || compareTo(millis, sequence) < 0)) {
            node.advance();
            node.skipShort(soundUntil(), ordinal, millis, sequence);
        }
    }

    private boolean hasUsableIndex() {
        return segments.unrecoveredEnd() == null
                || segment().rank() < control.checkpoints().latest().segment();
    }

    /** Unpins, and hands a borrowed cursor back. */
    @Override
    public void close() {
        unpin();
        if (home != null) {
            // Release: pairs with the getAndSet in StreamLog.borrowCursor.
            home.setRelease(this);
        }
    }
}
