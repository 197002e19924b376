package dev.millrace.internal.index;

import dev.millrace.Field;
import dev.millrace.internal.log.LogCursor;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The newest ordinal that has been seen of each key, on the heap. It allocates only for a new key. For one thread. */
final class Newest {
    /** They sort oldest first. */
    static final class Row implements Comparable<Row> {
        final Key key;
        /** {@link Search#NONE} once the key has turned out to have no entry left. */
        long ordinal;
        /** The ordinal that a reader was last given of this key. */
        long shown;
        /** Where a {@link KeyTable} has the entry. */
        int offset;

        private Row(Key key) {
            this.key = key;
        }

        @Override
        public int compareTo(Row other) {
            return Long.compare(ordinal, other.ordinal);
        }
    }

    private final List<Row> risen = new ArrayList<>();
    private final Key probe = new Key();
    private Map<Key, Row> rows = new HashMap<>();
    private long risenFrom;

    /** Spares an empty one from growing step by step. */
    void expect(long keys) {
        if (rows.isEmpty()) {
            rows = new HashMap<>((int) (2 * keys));
        }
    }

    @Nullable
    Row get(Key key) {
        return rows.get(key);
    }

    Collection<Row> rows() {
        return rows.values();
    }

    /** Starts afresh the list of the rows that reach this ordinal, which is above any seen so far. */
    List<Row> listFrom(long ordinal) {
        risen.clear();
        risenFrom = ordinal;
        return risen;
    }

    Row offer(Key key, long ordinal) {
        Row row = rows.get(key);
        if (row == null) {
            row = new Row(key.copy());
            rows.put(row.key, row);
        }
        if (row.ordinal < risenFrom && ordinal >= risenFrom) {
            risen.add(row);
        }
        row.ordinal = Math.max(row.ordinal, ordinal);
        return row;
    }

    /**
     * Offers the entries from the cursor on that are not deleted, and returns the ordinal at which it stopped: {@code to}, the
     * end of the log, an entry whose segment has gone, or one whose key would be one too many.
     */
    long scan(LogCursor cursor, Field field, long to, int mostKeys) {
        long ordinal = cursor.ordinal();
        for (; ordinal < to && cursor.load() && cursor.ordinal() == ordinal; ordinal++) {
            if (!cursor.isDeleted() && probe.load(cursor.view(), field)) {
                if (rows.size() >= mostKeys && !rows.containsKey(probe)) {
                    break;
                }
                offer(probe, ordinal);
            }
            cursor.advance();
        }
        return ordinal;
    }
}
