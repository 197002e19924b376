package dev.millrace.internal.schedule;

import dev.millrace.internal.files.Failures;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.trim.Removal;
import org.agrona.collections.LongArrayList;

/**
 * What a shelf's log can do without. It is worked out before the slots are flushed and applied after, so a power loss cannot
 * bring back a record whose entry has gone. An entry that is due in a year holds on to its own segment, and no other.
 */
public final class ShelfTrim {
    private final Shelf shelf;
    // A record in each segment below the bound that has any.
    private final LongArrayList kept = new LongArrayList();
    private long bound;

    public ShelfTrim(Shelf shelf) {
        this.shelf = shelf;
        StreamLog log = shelf.log();
        long filed = shelf.nextToFile();
        int keptBelowBound = 0;
        try (GroupSteps steps = shelf.group().borrowSteps()) {
            long first = log.trimmedBelow();
            for (long rank = log.firstSegment() + 1; rank <= log.tailSegment(); rank++) {
                long end = firstOrdinalOf(log, rank);
                if (end > filed) {
                    break;
                }
                long record = end <= first ? SlotCursor.NONE : steps.slots().nextBelow(first, end);
                if (record == SlotCursor.NONE) {
                    bound = end;
                    keptBelowBound = kept.size();
                } else {
                    kept.addLong(record);
                }
                first = Math.max(first, end);
            }
        }
        while (kept.size() > keptBelowBound) {
            kept.removeAt(kept.size() - 1);
        }
    }

    private static long firstOrdinalOf(StreamLog log, long rank) {
        try (Segment segment = log.segments().pinFrom(rank)) {
            return segment.firstOrdinal();
        }
    }

    /** Needs the group's lock. */
    public void apply() {
        GroupFiles group = shelf.group();
        if (!kept.isEmpty()) {
            group.control().setKeepsEntries(true);
            try (LogCursor cursor = shelf.log().borrowCursor()) {
                for (long record : kept) {
                    if (!cursor.loadLive(record) || !group.chunks().kept().keep(cursor)) {
                        throw Failures.missing(
                                shelf.log().segments().fileOf(shelf.log().firstSegment()));
                    }
                }
            }
            group.store().flusher().flush(group.directory());
        }
        Removal.trimBelow(shelf.log(), bound);
    }
}
