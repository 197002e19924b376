package dev.millrace.internal.log.trim;

import dev.millrace.References;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/**
 * What a trim or a delete has decided, by ordinals. Carrying it out again changes nothing.
 *
 * @param below the entries below this are trimmed
 * @param holes these are deleted, in rising order
 * @param byId whether the holes count for the highest deleted ID
 */
@SuppressWarnings("ArrayRecordComponent")
public record Removal(long below, long[] holes, boolean byId, References references) {
    /** Returns how many entries were live. */
    public long applyTo(StreamLog log, Supplier<GroupReferences> groups) {
        try (LogCursor cursor = log.borrowCursor()) {
            if (references == References.DELETE) {
                GroupReferences pending = groups.get();
                LongStream.concat(LongStream.range(log.firstLive(), below), Arrays.stream(holes))
                        .filter(cursor::loadLive)
                        .forEach(ordinal -> pending.drop(cursor.view().id()));
            }
            long removed = trimBelow(log, below);
            for (long ordinal : holes) {
                removed += cursor.loadLive(ordinal)
                                && (byId ? Deleter.deleteById(log, cursor) : Deleter.tombstone(log, cursor))
                        ? 1
                        : 0;
            }
            return removed;
        }
    }

    /** Trims every entry below an ordinal that is at most one past the last. Returns how many were live. */
    public static long trimBelow(StreamLog log, long ordinal) {
        while (true) {
            long before = log.trimmedBelow();
            long live = ordinal <= before ? 0 : LiveEntries.count(log, before, ordinal - 1);
            if (live == 0) {
                return 0;
            }
            if (log.control().tryTrim(before, ordinal)) {
                Deleter.stepOverLeadingTombstones(log);
                Deleter.tidyIfSegmentIsFree(log);
                return live;
            }
        }
    }
}
