package dev.millrace.internal.log;

import dev.millrace.internal.log.file.Segment;
import org.jspecify.annotations.Nullable;

/** Arithmetic on the ordinals of a log's live entries. It reads bitmaps only where there are tombstones. */
public final class LiveEntries {
    // Fewer are visited, which allocates nothing even just after a delete.
    private static final int LONG_RUN_SEGMENTS = 4;

    private LiveEntries() {}

    /** How many entries are live from {@code from} to {@code last}, which must have been appended. */
    public static long count(StreamLog log, long from, long last) {
        long first = Math.max(from, log.firstLive());
        long live = Math.max(0, last - first + 1);
        long end = Math.min(last, log.control().deletions().highestTombstone()) + 1;
        for (long ordinal = first; ordinal < end; ) {
            try (Segment segment = log.segments().pinHolding(ordinal)) {
                long base = segment.firstOrdinal();
                long next = endOf(log, segment);
                if (base > ordinal) {
                    live -= Math.min(base, last + 1) - ordinal;
                    ordinal = base;
                } else {
                    boolean whole = base == ordinal && (next <= end);
                    live -= whole
                            ? segment.tombstones().countAll()
                            : segment.tombstones().count(ordinal - base, end - base);
                    ordinal = next;
                    Segment closing = next < end ? startAfterLongRun(log, segment, end - 1) : null;
                    long between = closing == null ? 0 : log.census().between(segment.rank() + 1, closing.rank() - 1);
                    if (closing != null && log.firstSegment() <= segment.rank()) {
                        live -= between;
                        ordinal = closing.firstOrdinal();
                    }
                }
            }
        }
        return live;
    }

    public static long count(StreamLog log) {
        return count(log, 0, log.lastOrdinal());
    }

    /** The start of the segment that holds {@code ordinal}; null if it is near {@code from}. */
    private static @Nullable Segment startAfterLongRun(StreamLog log, Segment from, long ordinal) {
        if (log.tailSegment() - from.rank() < LONG_RUN_SEGMENTS || !log.isRecovered()) {
            return null;
        }
        try (Segment holder = log.segments().pinHolding(ordinal)) {
            return holder.rank() - from.rank() < LONG_RUN_SEGMENTS ? null : holder;
        }
    }

    /** The first ordinal from {@code from} on that has no tombstone. It may not have been appended yet. */
    public static long nextUndeleted(StreamLog log, long from) {
        long ordinal = from;
        while (ordinal <= log.control().deletions().highestTombstone()) {
            try (Segment segment = log.segments().pinHolding(ordinal)) {
                long base = segment.firstOrdinal();
                ordinal = base + segment.tombstones().nextClear(Math.max(0, ordinal - base));
                if (ordinal < endOf(log, segment)) {
                    break;
                }
            }
        }
        return ordinal;
    }

    /** The lowest ordinal from which at most {@code kept} entries up to {@code last} are live. */
    public static long keepingNewest(StreamLog log, long kept, long last) {
        long bound = log.firstLive();
        // Counting from the end makes trims that race agree on the bound, where each removing its excess would
        // overshoot.
        while (count(log, bound, last) > kept) {
            bound = nextUndeleted(log, Math.max(bound, log.firstLive()));
            bound += Math.max(0, count(log, bound, last) - kept);
        }
        return bound;
    }

    /** The ordinal after a segment's last; {@link Long#MAX_VALUE} while it may grow. */
    public static long endOf(StreamLog log, Segment segment) {
        if (segment.rank() >= log.tailSegment()) {
            return Long.MAX_VALUE;
        }
        try (Segment next = log.segments().pinFrom(segment.rank() + 1)) {
            return next.firstOrdinal();
        }
    }
}
