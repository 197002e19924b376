package dev.millrace.internal.log.inspect;

import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Segment;

/**
 * How many nodes a log has.
 *
 * @param live listpack nodes that hold a live entry
 * @param inIndexes nodes of the radix trees, or 1 if nothing is live
 */
public record NodeCounts(long live, long inIndexes) {
    /** Walks the indexes, and reads no records. */
    public static NodeCounts of(StreamLog log, long lastOrdinal) {
        long live = 0;
        long inIndexes = 0;
        long first = log.firstLive();
        for (long last = lastOrdinal; last >= first; ) {
            try (Segment segment = log.segments().pinHolding(last)) {
                long base = segment.firstOrdinal();
                if (base > last) {
                    break;
                }
                inIndexes += segment.index().nodeCount();
                while (last >= Math.max(first, base)) {
                    long node = Math.max(0, segment.findNode(last - base));
                    long start = Math.min(last, base + (node >>> Integer.SIZE));
                    live += LiveEntries.count(log, start, last) > 0 ? 1 : 0;
                    last = start - 1;
                }
            }
        }
        return new NodeCounts(live, live == 0 ? 1 : inIndexes);
    }
}
