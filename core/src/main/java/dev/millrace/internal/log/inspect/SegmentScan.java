package dev.millrace.internal.log.inspect;

import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.record.NodeChecksums;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.offheap.record.ShapeTable;
import java.nio.file.Path;
import org.agrona.collections.IntHashSet;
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

        /** Whether a record that is being committed counts, although no checksum covers it yet. */
        boolean trustsFresh();

        /** Whether a segment that ends before this entry has lost something. */
        boolean mustHold(long segment, long ordinal);

        void visit(NodeCursor record, EntryWindow entry, boolean deleted);

        void report(Path file, long offset, String problem);
    }

    private final Pass log;
    private final Segment segment;
    private final UnsafeBuffer buffer;
    private final boolean unsynced;
    private final NodeChecksums checksums = new NodeChecksums();
    private final NodeCursor node = new NodeCursor();
    private final EntryWindow view = new EntryWindow(node, Upkeep.NONE);
    private final NodeCursor ahead = new NodeCursor();
    private final IntHashSet damagedShapes = new IntHashSet();
    private long firstOrdinal;
    private int soundUntil;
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
        } else if (!moveToNextNode(Segment.HEAD_BYTES, log.lastOrdinal() + 1)) {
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
            boolean isChecked = word > 0 && (node.offset() < soundUntil || check(word));
            if (isChecked && node.load(word) && (inBatch || !isInTornBatch())) {
                inBatch = (word & RecordLayout.MORE) != 0;
                index.see(node);
                boolean deleted = honoursTombstones && segment.tombstones().contains(node.ordinal() - firstOrdinal);
                log.visit(node, view, deleted);
                node.advance();
                continue;
            }
            if (!log.mustHold(segment.rank(), node.ordinal()) && (word == 0 || unsynced)) {
                return End.OPEN;
            }
            if (isChecked && node.loadId(word)) {
                int shape = ShapeTable.placeOfShape(buffer, node.offset());
                if (damagedShapes.add(shape)) {
                    report(shape, "has a damaged shape, and so do any later ones like it in this file");
                }
                index.see(node);
                node.advance();
                continue;
            }
            report(node.offset(), word == 0 ? "is missing" : "is in a node that fails its checksum");
            index.giveUp();
            if (!moveToNextNode(node.offset() + RecordLayout.ALIGNMENT, node.ordinal())) {
                return End.LOST;
            }
        }
    }

    private void report(int offset, String problem) {
        log.report(segment.region().path(), offset, "entry number %d %s".formatted(node.ordinal(), problem));
    }

    private boolean check(int word) {
        int master = RecordLayout.isMaster(word) ? node.offset() : node.masterOffset();
        soundUntil = log.trustsFresh() && !unsynced ? checksums.endOf(buffer, master) : NodeChecksums.DAMAGED;
        soundUntil = soundUntil == NodeChecksums.DAMAGED ? checksums.provenEndOf(buffer, master) : soundUntil;
        return soundUntil > node.offset()
                && (master < node.offset() || RecordLayout.ordinalAt(buffer, master) == node.ordinal());
    }

    private boolean isInTornBatch() {
        if (!unsynced || (node.word() & RecordLayout.MORE) == 0 || log.mustHold(segment.rank(), node.ordinal())) {
            return false;
        }
        ahead.moveTo(buffer, node.offset(), node.ordinal());
        for (int proven = soundUntil; ; ahead.advance()) {
            proven = ahead.offset() < proven ? proven : checksums.provenEndOf(buffer, ahead.offset());
            if (ahead.offset() >= proven || !ahead.load(ahead.peek())) {
                return true;
            }
            if ((ahead.word() & RecordLayout.MORE) == 0) {
                return false;
            }
        }
    }

    private boolean moveToNextNode(int from, long leastOrdinal) {
        for (int offset = from;
                offset < buffer.capacity() - RecordLayout.LONG_HEAD_BYTES;
                offset += RecordLayout.ALIGNMENT) {
            if (RecordLayout.isMaster(wordAt(offset))
                    && RecordLayout.ordinalAt(buffer, offset) >= leastOrdinal
                    && checksums.provenEndOf(buffer, offset) > offset) {
                node.moveTo(buffer, offset, RecordLayout.ordinalAt(buffer, offset));
                soundUntil = 0;
                return true;
            }
        }
        return false;
    }

    private int wordAt(int offset) {
        // Acquire: pairs with the release in NodeWriter.publish.
        return offset <= buffer.capacity() - Integer.BYTES ? buffer.getIntAcquire(offset) : 0;
    }
}
