package dev.millrace.internal.log.trim;

import dev.millrace.References;
import dev.millrace.StreamId;
import dev.millrace.Trim;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/** Removes old entries as XTRIM does. Any thread of any process may, without a lock. */
public final class Trimmer {
    private static final int NODES_IN_DEFAULT_LIMIT = 100;
    private static final long FALLBACK_LIMIT = 10_000;
    private static final int MOST_HOLES_AT_ONCE = 1 << 16;

    private final StreamLog log;
    private final Trim trim;
    private final @Nullable StreamId minId;
    private final long last;
    private long length;
    private long chosen;
    private long below;
    private final LongArrayList holes = new LongArrayList();
    private boolean anyStays;

    private Trimmer(StreamLog log, Trim trim) {
        this.log = log;
        this.trim = trim;
        this.minId = trim.minId().orElse(null);
        this.last = log.lastOrdinal();
        this.length = LiveEntries.count(log, 0, last);
    }

    /** Has {@code remover} carry out what it decides, and returns how many entries that removed. */
    public static long trim(
            StreamLog log, Trim trim, Supplier<GroupReferences> groups, ToLongFunction<Removal> remover) {
        Trimmer trimmer = new Trimmer(log, trim);
        if (trimmer.isDone()) {
            return 0;
        }
        if (!trim.isApproximate() && trim.references() != References.ACKED) {
            trimmer.below = trimmer.exactBound();
            return trimmer.carryOut(remover);
        }
        try (LogCursor cursor = log.borrowCursor()) {
            return trimmer.trimNodes(cursor, groups, remover);
        }
    }

    private long carryOut(ToLongFunction<Removal> remover) {
        Removal removal = new Removal(below, holes.toLongArray(), false, trim.references());
        holes.clear();
        return removal.holes().length == 0 && below <= log.firstLive() ? 0 : remover.applyAsLong(removal);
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

    private long trimNodes(LogCursor cursor, Supplier<GroupReferences> groups, ToLongFunction<Removal> remover) {
        long removed = 0;
        long limit = limit();
        long first = log.firstLive();
        while (first <= last && !isDone()) {
            cursor.seekOrdinal(first);
            StreamId lastInNode = cursor.skipNode(last);
            long end = cursor.ordinal();
            long live = LiveEntries.count(log, first, end - 1);
            if (lastInNode == null || chosen + live > limit) {
                break;
            }
            boolean whollyDue = minId == null ? length - live >= trim.maxLength() : lastInNode.compareTo(minId) < 0;
            if (trim.references() != References.KEEP) {
                trimEntries(cursor, first, end, groups.get());
            } else if (whollyDue) {
                below = live > 0 ? end : below;
                chosen += live;
                length -= live;
            }
            if (!whollyDue && live > 0) {
                break;
            }
            removed += holes.size() >= MOST_HOLES_AT_ONCE ? carryOut(remover) : 0;
            first = Math.max(end, log.firstLive());
        }
        return removed + carryOut(remover);
    }

    private void trimEntries(LogCursor cursor, long first, long end, GroupReferences groups) {
        for (long ordinal = first; ordinal < end && !isDone(); ordinal++) {
            if (!cursor.loadLive(ordinal)) {
                continue;
            }
            if (minId != null && cursor.compareTo(minId.millis(), minId.sequence()) >= 0) {
                return;
            }
            if (trim.references() == References.ACKED
                    && groups.isReferenced(cursor.view().id())) {
                anyStays = true;
                continue;
            }
            // Behind an entry that had to stay, trimming can only punch a hole, which would lose a key's latest entry.
            if (anyStays && log.settings().keepLatest().isPresent()) {
                return;
            }
            if (anyStays) {
                holes.addLong(ordinal);
            } else {
                below = ordinal + 1;
            }
            chosen++;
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
