package dev.millrace.internal.index;

import dev.millrace.DamagedStoreException;
import dev.millrace.Field;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.offheap.record.FieldReader;
import dev.millrace.internal.offheap.record.FieldType;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;

/**
 * Looks for one key among the stored entries that are not deleted, trimmed or not. It scans the ordinals that no run covers, and
 * checks what a run suggests against the entry itself. A range includes {@code from} and not {@code to}. For one thread.
 */
final class Search {
    static final long NONE = Run.NONE;

    private static final long DAMAGED = -1;
    // Records have no back pointers, so a search backwards scans stretches that double from this.
    private static final int FIRST_STRETCH = 32;

    private final Runs runs;
    private final NavigableMap<Long, Run> chain;
    private final LogCursor cursor;
    private final Field field;
    private final Key key;
    private final OptionalLong integer;
    private final Key probe = new Key();

    Search(Runs runs, LogCursor cursor, Field field, Key key) {
        this.runs = runs;
        this.chain = runs.of(Key.hashOf(field));
        this.cursor = cursor;
        this.field = field;
        this.key = key;
        this.integer = key.toInteger();
    }

    /** Loads the key's first entry in the range, and returns its ordinal or {@link #NONE}. */
    long first(long from, long to) {
        for (long next = from; next < to; ) {
            Map.Entry<Long, Run> floor = chain.floorEntry(next);
            if (floor == null || floor.getValue().range().end() <= next) {
                Long resumes = chain.higherKey(next);
                long end = resumes == null ? to : Math.min(to, resumes);
                if (scan(next, end) != NONE) {
                    return cursor.ordinal();
                }
                next = end;
            } else {
                long hit = ask(floor.getValue(), next, true);
                if (hit > NONE && hit < to && load(hit)) {
                    return hit;
                }
                next = hit == DAMAGED
                        ? next
                        : hit == NONE ? floor.getValue().range().end() : hit + 1;
            }
        }
        return NONE;
    }

    /** Loads the key's last entry in the range, and returns its ordinal or {@link #NONE}. */
    long last(long from, long to) {
        long stretch = FIRST_STRETCH;
        for (long end = to; end > from; ) {
            Map.Entry<Long, Run> floor = chain.lowerEntry(end);
            long covered = floor == null ? 0 : floor.getValue().range().end();
            long hit;
            long searchedFrom;
            if (floor == null || covered < end) {
                searchedFrom = Math.max(Math.max(from, covered), end - stretch);
                hit = scanForLast(searchedFrom, end);
                stretch *= 2;
            } else {
                hit = ask(floor.getValue(), end - 1, false);
                searchedFrom = hit == DAMAGED ? end : floor.getKey();
            }
            if (hit >= from && load(hit)) {
                return hit;
            }
            end = hit > NONE ? hit : searchedFrom;
        }
        return NONE;
    }

    private long ask(Run run, long ordinal, boolean forwards) {
        try {
            return forwards ? run.atOrAfter(key.hash(), ordinal) : run.atOrBefore(key.hash(), ordinal);
        } catch (DamagedStoreException rebuiltLater) {
            runs.discard(run);
            return DAMAGED;
        }
    }

    private long scanForLast(long from, long to) {
        long last = NONE;
        for (long hit = scan(from, to); hit != NONE; hit = scan(hit + 1, to)) {
            last = hit;
        }
        return last;
    }

    private long scan(long from, long to) {
        for (cursor.seekOrdinal(from); cursor.ordinal() < to && cursor.load(); cursor.advance()) {
            if (cursor.ordinal() < to && matches()) {
                return cursor.ordinal();
            }
        }
        return NONE;
    }

    private boolean load(long ordinal) {
        cursor.seekOrdinal(ordinal);
        return cursor.load() && cursor.ordinal() == ordinal && matches();
    }

    private boolean matches() {
        int index = cursor.view().indexOf(field);
        FieldReader fields = cursor.node().fields();
        // Making each integer's text would triple the time of a scan.
        boolean isEqual = (index >= 0 && fields.shape().type(index) == FieldType.INTEGER)
                ? integer.isPresent() && fields.fixed(index) == integer.getAsLong()
                : probe.load(cursor.view(), field) && probe.equals(key);
        return isEqual && !cursor.isDeleted();
    }
}
