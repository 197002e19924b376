package dev.millrace.internal.log;

import dev.millrace.DamagedStoreException;
import dev.millrace.StreamId;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.file.Segments;
import dev.millrace.internal.log.file.StepWords;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.record.NodeChecksums;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds where a log ends after a power loss or a copy, when any page written since the checkpoint may be missing. It
 * trusts nothing from the checkpoint's segment on, not even the index, and changes nothing.
 */
public final class SoundPrefix {
    private final Segments segments;
    private final Consumer<NodeCursor> visitor;
    private final NodeChecksums checksums = new NodeChecksums();
    private final NodeCursor node = new NodeCursor();
    private LogEnd end;

    private SoundPrefix(Segments segments, Segment first, Consumer<NodeCursor> visitor) {
        this.segments = segments;
        this.visitor = visitor;
        this.end = startOf(first);
    }

    /** The segment from which pages may be missing. */
    public static long firstDoubtfulSegment(Segments segments) {
        return Math.max(
                segments.first(), segments.control().checkpoints().latest().segment());
    }

    /**
     * Returns the end of the last whole entry or batch. {@code visitor} sees each sound entry in the doubtful segments,
     * and may see those of a last batch that is not whole.
     *
     * @throws DamagedStoreException if the log ends before its checkpoint
     */
    public static LogEnd find(Segments segments, Consumer<NodeCursor> visitor) {
        Segment segment = segments.pinFrom(firstDoubtfulSegment(segments));
        SoundPrefix prefix = new SoundPrefix(segments, segment, visitor);
        while (true) {
            Segment next;
            try (Segment current = segment) {
                boolean goesOn = prefix.scan(current);
                next = goesOn ? prefix.pinSuccessor(current) : null;
                if (next == null) {
                    prefix.requireCheckpoint(current, goesOn);
                    return prefix.end;
                }
            }
            segment = next;
            prefix.end = startOf(next);
        }
    }

    private static LogEnd startOf(Segment segment) {
        int offset = segment.recordsOffset();
        return new LogEnd(
                segment.rank(),
                offset,
                offset,
                segment.firstOrdinal() - 1,
                segment.precedingId(),
                segment.logBytesAt(offset));
    }

    /** Returns whether the segment is sound up to its end mark. */
    private boolean scan(Segment segment) {
        segment.moveToNode(node, RadixTree.NONE);
        int endNode = end.nodeOffset();
        int endOffset = end.offset();
        long endOrdinal = end.lastOrdinal();
        long endMillis = end.lastId().millis();
        long endSequence = end.lastId().sequence();
        int soundUntil = node.offset();
        int word;
        while (true) {
            word = node.peek();
            if (node.offset() == soundUntil && RecordLayout.isMaster(word)) {
                soundUntil = provenEndOfNode();
            }
            if (node.offset() >= soundUntil || !node.load(word) || isLost()) {
                break;
            }
            visitor.accept(node);
            node.advance();
            if ((word & RecordLayout.MORE) == 0) {
                endNode = node.masterOffset();
                endOffset = node.offset();
                endOrdinal = node.ordinal() - 1;
                endMillis = node.millis();
                endSequence = node.sequence();
            }
        }
        end = new LogEnd(
                segment.rank(),
                endNode,
                endOffset,
                endOrdinal,
                new StreamId(endMillis, endSequence),
                segment.logBytesAt(endOffset));
        return word == RecordLayout.END_MARK && endOffset == node.offset();
    }

    /** A sound node with another ordinal was written for some other place, and readers would refuse it. */
    private int provenEndOfNode() {
        int master = node.offset();
        int proven = checksums.provenEndOf(node.buffer(), master);
        return proven > master && RecordLayout.ordinalAt(node.buffer(), master) == node.ordinal() ? proven : master;
    }

    /** Whether the loaded entry is a step of a transaction that the power loss took. */
    private boolean isLost() {
        return node.tagsLength() > 0
                && segments.store().journal().isLost(StepWords.stepOf(node))
                && node.ordinal() > segments.control().checkpoints().latest().ordinal();
    }

    private @Nullable Segment pinSuccessor(Segment full) {
        try (Segment next = segments.pinFile(full.rank() + 1)) {
            if (next == null || !next.startsAt(node.ordinal())) {
                return null;
            }
            next.loadStart();
            next.retain();
            return next;
        } catch (DamagedStoreException neverReachedTheDevice) {
            return null;
        }
    }

    private void requireCheckpoint(Segment last, boolean goesOn) {
        long synced = segments.control().checkpoints().latest().ordinal();
        if (end.lastOrdinal() < synced) {
            String problem = "entries up to number %d were synced, but the last sound one is %s, number %d"
                    .formatted(synced, end.lastId(), end.lastOrdinal());
            throw goesOn
                    ? new DamagedStoreException(segments.fileOf(last.rank() + 1), 0, problem)
                    : last.damage(node.offset(), problem);
        }
    }
}
