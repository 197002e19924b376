package dev.millrace.internal.log.inspect;

import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.RecordChecksum;
import dev.millrace.internal.offheap.RecordLayout;
import java.nio.file.Path;
import org.agrona.concurrent.UnsafeBuffer;

/** Reads every sound record of one segment file, whatever else in it is damaged, and changes nothing. */
final class SegmentScan {

    /** How a segment's records ended. */
    enum End {
        MARKED,
        /** The log ends here. */
        OPEN,
        /** In damage, so only the next file can tell whether the log goes on. */
        LOST
    }

    /** The pass over the whole log, which this scan is a part of. */
    interface Pass {
        long lastOrdinal();

        boolean isUnrecovered();

        /** Whether a segment that ends before this entry has lost something. */
        boolean mustHold(long segment, long ordinal);

        void visit(NodeCursor record, EntryWindow entry, boolean deleted);

        void report(Path file, long offset, String problem);
    }

    private static final int NONE = -1;

    private final Pass log;
    private final Segment segment;
    private final UnsafeBuffer buffer;
    private final boolean unsynced;
    private final RecordChecksum checksum = new RecordChecksum();
    private final NodeCursor node = new NodeCursor();
    private final EntryWindow view = new EntryWindow(node, Upkeep.NONE);
    private long firstOrdinal;
    private boolean inNode;
    private boolean inBatch;
    private boolean honoursTombstones;

    /** With {@code unsynced}, the segment may have lost pages to a power loss or a copy, which is not damage. */
    SegmentScan(Pass log, Segment segment, boolean unsynced) {
        this.log = log;
        this.segment = segment;
        this.buffer = segment.buffer();
        this.unsynced = unsynced;
    }

    /** Without a sound header and start, it looks for the first node. */
    End run(boolean headSound) {
        if (headSound) {
            segment.moveToNode(node, RadixTree.NONE);
        } else if (!moveToNextNode(Segment.BITMAP_OFFSET, log.lastOrdinal() + 1)) {
            return End.LOST;
        }
        firstOrdinal = node.ordinal();
        honoursTombstones = segment.isStartLoaded()
                && segment.firstOrdinal() == firstOrdinal
                && (!headSound || log.isUnrecovered() || hasSoundTombstones());
        IndexCheck index = new IndexCheck(segment, headSound && !unsynced);
        End end = walk(index);
        index.finish(
                end == End.MARKED, node.offset(), (file, offset, problem, id) -> log.report(file, offset, problem));
        return end;
    }

    private boolean hasSoundTombstones() {
        DamageLog ignoring = (file, offset, problem, id) ->
                log.report(file, offset, problem + ", so every entry in this file counts as live");
        return ignoring.passes(segment.region().path(), segment.tombstones()::verify);
    }

    private End walk(IndexCheck index) {
        while (true) {
            int word = wordAt(node.offset());
            if (word == RecordLayout.END_MARK) {
                return End.MARKED;
            }
            if (isSound(node.offset(), word, node.ordinal()) && (inBatch || !isInTornBatch())) {
                node.load(word);
                inNode = true;
                inBatch = (word & RecordLayout.MORE) != 0;
                index.see(node);
                boolean deleted = honoursTombstones && segment.tombstones().contains(node.ordinal() - firstOrdinal);
                log.visit(node, view, deleted);
                node.advance(word);
                continue;
            }
            if (!log.mustHold(segment.rank(), node.ordinal()) && (word == 0 || unsynced)) {
                return End.OPEN;
            }
            log.report(
                    segment.region().path(),
                    node.offset(),
                    "entry number %d %s".formatted(node.ordinal(), word == 0 ? "is missing" : "fails its checksum"));
            index.giveUp();
            if (!stepOverOneRecord(word) && !moveToNextNode(node.offset(), node.ordinal() + 1)) {
                return End.LOST;
            }
        }
    }

    private boolean isInTornBatch() {
        if (!unsynced || log.mustHold(segment.rank(), node.ordinal())) {
            return false;
        }
        int offset = node.offset();
        for (long ordinal = node.ordinal() + 1; (wordAt(offset) & RecordLayout.MORE) != 0; ordinal++) {
            offset += RecordLayout.strideOf(wordAt(offset));
            if (!isSound(offset, wordAt(offset), ordinal)) {
                return true;
            }
        }
        return false;
    }

    // Records take their IDs and names from their master, so the rest of a node is readable only if that was not hit.
    private boolean stepOverOneRecord(int word) {
        int next = node.offset() + RecordLayout.strideOf(word);
        if (!inNode
                || word <= 0
                || (word & RecordLayout.MASTER) != 0
                || !isSound(next, wordAt(next), node.ordinal() + 1)
                || masterOrdinalAt(node.offset()) == node.ordinal()) {
            return false;
        }
        node.advance(word);
        return true;
    }

    private boolean moveToNextNode(int from, long leastOrdinal) {
        for (int offset = from; offset < buffer.capacity(); offset += RecordLayout.ALIGNMENT) {
            int word = wordAt(offset);
            if ((word & RecordLayout.MASTER) != 0
                    && masterOrdinalAt(offset) >= leastOrdinal
                    && masterOrdinalAt(offset) >>> 48 == 0
                    && isSound(offset, word, masterOrdinalAt(offset))) {
                node.moveTo(buffer, offset, masterOrdinalAt(offset));
                return true;
            }
        }
        return false;
    }

    private boolean isSound(int offset, int word, long ordinal) {
        return checksum.matches(buffer, offset, word, ordinal);
    }

    private long masterOrdinalAt(int offset) {
        return offset <= buffer.capacity() - RecordLayout.MASTER_ORDINAL_OFFSET - Long.BYTES
                ? buffer.getLong(offset + RecordLayout.MASTER_ORDINAL_OFFSET)
                : NONE;
    }

    private int wordAt(int offset) {
        // Acquire: pairs with the releases in NodeEncoder.publishStaged and NodeEncoder.publishWord.
        return offset <= buffer.capacity() - Integer.BYTES ? buffer.getIntAcquire(offset) : 0;
    }
}
