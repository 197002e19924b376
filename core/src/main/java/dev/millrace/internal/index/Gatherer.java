package dev.millrace.internal.index;

import dev.millrace.DamagedStoreException;
import dev.millrace.Field;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;

/**
 * Finds the newest entry of every key in a range of ordinals, by the shortest way: the heads, the kept entries, and then the log.
 * For one thread.
 */
final class Gatherer {
    final Newest newest = new Newest();

    private final StreamIndex index;
    private final StreamLog log;
    private final Field field;

    Gatherer(StreamIndex index, Field field) {
        this.index = index;
        this.log = index.log();
        this.field = field;
    }

    /** Takes from the heads what they have from this ordinal on, if that is less work than a scan. Returns where to go on. */
    long addHeads(long from) {
        // A power loss can have undone the deletions that they allow for.
        boolean areUsable = index.keeps(field) && log.segments().unrecoveredEnd() == null;
        try (KeyTable heads = areUsable ? KeyTable.map(log, index.headsFile(), field) : null) {
            if (heads == null || heads.below() - from < heads.rows()) {
                return from;
            }
            newest.expect(heads.rows());
            heads.addTo(newest, from);
            return heads.below();
        } catch (DamagedStoreException rebuiltLater) {
            if (!log.store().isReadOnly() && log.store().disk().delete(index.headsFile())) {
                new IndexWords(log).countIndexChange();
            }
            return from;
        }
    }

    /** Returns the ordinal that it has reached. That is short of {@code to} at the end of the log, or at {@code mostKeys}. */
    long add(LogCursor cursor, boolean keeps, long from, long to, int mostKeys) {
        long next = from;
        do {
            if (next < index.floor(keeps)) {
                next = keeps ? addKept(next) : index.floor(keeps);
            }
            cursor.seekOrdinal(next);
            // If the cursor has jumped and the floor is not the reason, the entries in between were never to be kept.
            if (cursor.ordinal() == next || next >= index.floor(keeps)) {
                next = newest.scan(cursor, field, to, mostKeys);
            }
        } while (next < to && (next < index.floor(keeps) || next < cursor.ordinal()));
        return next;
    }

    private long addKept(long from) {
        long floor = index.floor(true);
        try (KeptEntries.Shelf shelf = index.kept().pin(field)) {
            for (Newest.Row row : shelf.newest.rows()) {
                if (row.ordinal >= from) {
                    newest.offer(row.key, row.ordinal);
                }
            }
            return Math.max(floor, shelf.below);
        }
    }

    /** If the row's entry may have been deleted since it was noted, gives it its key's newest in this range, or none. */
    void correct(Newest.Row row, boolean keeps, long from, long to, LogCursor cursor) {
        if (row.ordinal < index.floor(keeps) || LiveEntries.nextUndeleted(log, row.ordinal) != row.ordinal) {
            row.ordinal = index.latestOrdinal(field, row.key, from, Math.min(to, row.ordinal + 1), cursor);
        }
    }
}
