package dev.millrace.internal.log.trim;

import dev.millrace.References;
import dev.millrace.StreamId;
import dev.millrace.Trim;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Removes old entries as XTRIM does. Any thread of any process may, without a lock. */
public final class Trimmer {
    private static final int NODES_IN_DEFAULT_LIMIT = 100;
    private static final long FALLBACK_LIMIT = 10_000;

    private final StreamLog log;
    private final Trim trim;
    private final @Nullable StreamId minId;
    private final long last;
    private long length;
    private long removed;

    private Trimmer(StreamLog log, Trim trim) {
        this.log = log;
        this.trim = trim;
        this.minId = trim.minId().orElse(null);
        this.last = log.lastOrdinal();
        this.length = LiveEntries.count(log, 0, last);
    }

    /** Returns how many entries it removed. */
    public static long trim(StreamLog log, Trim trim, Supplier<GroupReferences> groups) {
        Trimmer trimmer = new Trimmer(log, trim);
        if (trimmer.isDone()) {
            return 0;
        }
        if (!trim.isApproximate() && trim.references() == References.KEEP) {
            return trimBelow(log, trimmer.exactBound());
        }
        try (LogCursor cursor = log.borrowCursor()) {
            return trimmer.trimNodes(cursor, groups);
        }
    }

    /** Trims every entry below an ordinal that is at most one past the last. Returns how many were live. */
    public static long trimBelow(StreamLog log, long ordinal) {
        LogControl control = log.control();
        while (true) {
            long before = log.trimmedBelow();
            long live = LiveEntries.count(log, before, ordinal - 1);
            if (live == 0) {
                return 0;
            }
            if (control.tryTrim(before, ordinal)) {
                Deleter.stepOverLeadingTombstones(log);
                Deleter.tidyIfSegmentIsFree(log);
                return live;
            }
        }
    }

    private boolean isDone() {
        return minId == null ? length <= trim.maxLength() : length == 0;
    }

    private long exactBound() {
        if (minId == null) {
            return LiveEntries.keepingNewest(log, trim.maxLength(), last);
        }
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekId(minId.millis(), minId.sequence());
            return cursor.ordinal();
        }
    }

    private long trimNodes(LogCursor cursor, Supplier<GroupReferences> groups) {
        long limit = limit();
        long first = log.firstLive();
        while (first <= last && !isDone()) {
            cursor.seekOrdinal(first);
            StreamId lastInNode = cursor.skipNode(last);
            long end = cursor.ordinal();
            long live = LiveEntries.count(log, first, end - 1);
            if (lastInNode == null || removed + live > limit) {
                break;
            }
            boolean whollyDue = minId == null ? length - live >= trim.maxLength() : lastInNode.compareTo(minId) < 0;
            if (trim.references() != References.KEEP) {
                trimEntries(cursor, first, end, groups.get());
            } else if (whollyDue) {
                removed += trimBelow(log, end);
                length -= live;
            }
            if (!whollyDue && live > 0) {
                break;
            }
            first = Math.max(end, log.firstLive());
        }
        return removed;
    }

    private void trimEntries(LogCursor cursor, long first, long end, GroupReferences groups) {
        for (long ordinal = first; ordinal < end && !isDone(); ordinal++) {
            if (!cursor.loadLive(ordinal)) {
                continue;
            }
            if (minId != null && cursor.compareTo(minId.millis(), minId.sequence()) >= 0) {
                return;
            }
            if (trim.references() == References.DELETE) {
                groups.drop(cursor.view().id());
            } else if (groups.isReferenced(cursor.view().id())) {
                continue;
            }
            // Behind an entry that had to stay, trimming can only punch a hole.
            boolean gone =
                    ordinal == log.firstLive() ? trimBelow(log, ordinal + 1) > 0 : Deleter.tombstone(log, cursor);
            removed += gone ? 1 : 0;
            length--;
        }
    }

    private long limit() {
        if (!trim.isApproximate()) {
            return Long.MAX_VALUE;
        }
        long nodeEntries = log.settings().nodeMaxEntries();
        long limit = trim.limit().orElse(nodeEntries == 0 ? FALLBACK_LIMIT : NODES_IN_DEFAULT_LIMIT * nodeEntries);
        return limit == 0 ? Long.MAX_VALUE : limit;
    }
}
