package dev.millrace.internal.log.trim;

import dev.millrace.StreamId;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.IdMarks;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.Segment;
import java.util.Objects;

/** Deletes single entries. Any thread of any process may, without a lock. */
public final class Deleter {
    private Deleter() {}

    /** Deletes the loaded entry because it was named; false if it is not live. */
    public static boolean deleteById(StreamLog log, LogCursor cursor) {
        if (!cursor.isLive()) {
            return false;
        }
        log.control().deletions().raiseHighestDeleted(cursor.ordinal());
        return tombstone(log, cursor);
    }

    /** Sets the loaded entry's tombstone; false if it had one. */
    public static boolean tombstone(StreamLog log, LogCursor cursor) {
        LogControl control = log.control();
        Segment segment = cursor.segment();
        // Counting finds segments through this word, and a writer that died while rolling has left it behind.
        control.raiseTailSegment(segment.rank());
        control.deletions().raiseHighestTombstone(cursor.ordinal());
        segment.tombstones().announce();
        // Before too, or a death in between would hide the tombstone from every census.
        control.deletions().countChange(segment.rank());
        boolean added = segment.tombstones().add(cursor.ordinal() - segment.firstOrdinal());
        control.deletions().countChange(segment.rank());
        stepOverLeadingTombstones(log);
        return added;
    }

    /** Lets the space of a stream that is emptied by deletes alone come back too. */
    public static void stepOverLeadingTombstones(StreamLog log) {
        long first = log.firstLive();
        long undeleted = LiveEntries.nextUndeleted(log, first);
        if (undeleted > first) {
            log.control().raiseDeletedBelow(undeleted);
            tidyIfSegmentIsFree(log);
        }
    }

    static void tidyIfSegmentIsFree(StreamLog log) {
        long second = log.firstSegment() + 1;
        Segment start = second <= log.tailSegment() ? log.segments().startOf(second) : null;
        if (start != null && start.firstOrdinal() <= log.firstLive()) {
            log.upkeep().requestTidying();
        }
    }

    /** The highest ID that was deleted by name. */
    public static StreamId maxDeletedId(StreamLog log) {
        long ordinal = log.control().deletions().highestDeleted();
        StreamId stored = Objects.requireNonNullElse(ordinal > 0 ? log.storedIdOf(ordinal) : null, StreamId.MIN);
        // Read second: the mark is saved before the entry's segment is unlinked.
        return IdMarks.max(stored, log.control().idMarks().maxDeleted());
    }
}
