package dev.millrace.internal.durability;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.log.SoundPrefix;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.record.NodeChecksums;
import dev.millrace.internal.offheap.record.NodeCursor;
import java.util.function.Consumer;

/**
 * Cuts one log to its sound prefix. Nobody else may be using it, and a crash half-way only makes it start again.
 *
 * <pre>
 * what a power loss can leave                       what is done
 * a torn node, or entries beyond a lost page        zeroed, from the last checksum that holds
 * later segments, whole or not                      unlinked
 * an index that is stale or ahead                   rebuilt, from the checkpoint's segment on
 * tombstones without their count, or the reverse    counted again; those of cut entries are cleared
 * control words from before the checkpoint          raised to it
 * control words about entries that were cut         lowered to the end
 * </pre>
 */
final class LogRecovery {
    private static final int MOST_EMPTY_SEGMENTS_READ = 4;

    private final StreamLog log;
    private final StoreContext store;
    private final LogControl control;
    private final LogEnd end;
    private long cutBytes;

    /** Finds the end, showing {@code visitor} the entries that the checkpoint may not cover. */
    LogRecovery(StreamLog log, Consumer<NodeCursor> visitor) {
        this.log = log;
        this.store = log.store();
        this.control = log.control();
        control.catchUpWithCheckpoint();
        end = SoundPrefix.find(log.segments(), visitor);
    }

    LogEnd end() {
        return end;
    }

    /** Returns how many bytes it cut. */
    long cut() {
        long last = end.lastOrdinal();
        control.cutTo(end);
        cutBytes = unlinkBeyondTail(log);
        long highestTombstone = 0;
        long firstDoubtful = SoundPrefix.firstDoubtfulSegment(log.segments());
        for (long rank = log.firstSegment(); rank <= end.segment(); rank++) {
            try (Segment segment = log.segments().pinFrom(rank)) {
                if (rank == log.firstSegment()) {
                    control.raiseDeletedBelow(segment.firstOrdinal());
                }
                if (rank >= firstDoubtful) {
                    rebuild(segment);
                }
                long highest = segment.tombstones().keepOnly(last + 1 - segment.firstOrdinal());
                highestTombstone = highest < 0 ? highestTombstone : segment.firstOrdinal() + highest;
                store.flusher().flush(segment.region());
            }
        }
        control.deletions().recover(highestTombstone);
        store.flusher().flush(log.directory());
        return cutBytes;
    }

    /** Segments that were made ahead were never flushed. Returns the bytes of the records in them. */
    static long unlinkBeyondTail(StreamLog log) {
        Disk disk = log.store().disk();
        long bytes = 0;
        int empty = 0;
        for (long rank : RankedFiles.list(disk, log.directory(), Segment.SUFFIX)) {
            if (rank > log.tailSegment()) {
                // A reserve can be gigabytes of zeros.
                try (Segment segment =
                        empty < MOST_EMPTY_SEGMENTS_READ ? log.segments().pinFile(rank) : null) {
                    int used = segment == null ? 0 : usedBytes(segment, segment.recordsOffset());
                    bytes += used;
                    empty = used == 0 ? empty + 1 : 0;
                } catch (DamagedStoreException neverReachedTheDevice) {
                    // There is nothing in it to count.
                }
                disk.delete(log.segments().fileOf(rank));
            }
        }
        log.segments().closeAll();
        RankedFiles.deleteTemporary(disk, log.directory());
        return bytes;
    }

    private void rebuild(Segment segment) {
        NodeCursor cursor = new NodeCursor();
        boolean isLast = segment.rank() == end.segment();
        int recordsEnd = end.offset();
        if (isLast) {
            cutBytes += usedBytes(segment, recordsEnd);
            // First, since the last node's checksum may be among what is cut.
            new NodeChecksums().cutMarks(segment.buffer(), end.nodeOffset(), recordsEnd);
            store.flusher().flushStart(segment.region(), recordsEnd);
            // Through the file, since pages that never reached the device are holes now, and the disk may be full.
            store.disk().writeZeros(segment.region().path(), recordsEnd, segment.capacity());
        } else {
            segment.moveToNode(cursor, RadixTree.NONE);
            while (cursor.peek() > 0 && cursor.loadId(cursor.peek())) {
                cursor.advance();
            }
            recordsEnd = cursor.offset();
        }
        segment.index().clear();
        segment.completeIndex(cursor, recordsEnd);
    }

    /** From {@code offset} to the last byte below the index that is not zero. */
    private static int usedBytes(Segment segment, int offset) {
        int lowest;
        try {
            lowest = segment.index().lowestOffset();
        } catch (IndexOutOfBoundsException torn) {
            lowest = 0;
        }
        int used = (lowest > offset ? lowest : segment.capacity()) & -Integer.BYTES;
        while (used > offset && segment.buffer().getInt(used - Integer.BYTES) == 0) {
            used -= Integer.BYTES;
        }
        return used - offset;
    }
}
