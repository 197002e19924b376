package dev.millrace.internal.index;

import dev.millrace.Field;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;

/**
 * Keeps up the file {@code index/heads}: the ordinal of the newest entry of each key that keep-latest names. A late joiner starts from
 * it, so its cost follows the keys and not the stream's length. It stops at the limit on kept keys. For the holder of the index lock.
 */
final class Heads {
    // Writing a key costs about as much as scanning this many entries.
    private static final int ENTRIES_PER_KEY = 4;
    private static final long MOST_SCANNED_AT_ONCE = 1 << 18;

    private final StreamIndex index;
    private final StreamLog log;
    private final Field field;
    private final long keptFrom;
    private final Gatherer gatherer;
    private long saved;
    private long scanned;
    // What the removals and the limit were when a key was one too many.
    private long stoppedAt = -1;

    Heads(StreamIndex index, Field field) {
        this.index = index;
        this.log = index.log();
        this.field = field;
        this.keptFrom = new IndexWords(log).keptFrom();
        this.gatherer = new Gatherer(index, field);
        this.saved = this.scanned = gatherer.addHeads(1);
    }

    boolean areFor(Field wanted) {
        return field.equals(wanted) && keptFrom == new IndexWords(log).keptFrom();
    }

    /** Whether they are this many entries behind, and by enough to be worth writing. */
    boolean areDue(long end, long leastEntries, boolean isQuiet) {
        long keys = gatherer.newest.rows().size();
        return end - saved >= Math.max(leastEntries, isQuiet ? keys / ENTRIES_PER_KEY : keys * ENTRIES_PER_KEY)
                && stoppedAt != circumstances();
    }

    private long circumstances() {
        return log.control().deletions().changes()
                + index.kept().version()
                + log.control().settingsVersion();
    }

    /** Goes a step towards {@code end}, and returns whether more steps are needed. */
    boolean advance(long end, byte[] scratch) {
        long before = circumstances();
        int mostKeys = log.settings().maxKeptKeys();
        long to = Math.min(end, Math.max(scanned, index.floor(true)) + MOST_SCANNED_AT_ONCE);
        try (LogCursor cursor = log.borrowCursor()) {
            scanned = gatherer.add(cursor, true, scanned, to, mostKeys);
            if (scanned >= to && scanned < end && scanned - saved < (long) mostKeys * ENTRIES_PER_KEY) {
                return true;
            }
            gatherer.newest.rows().forEach(row -> gatherer.correct(row, true, 1, scanned, cursor));
        }
        boolean madeRoom = gatherer.newest.rows().removeIf(row -> row.ordinal == Search.NONE);
        stoppedAt = scanned < to && !madeRoom ? before : -1;
        if (scanned > saved) {
            save(scratch);
        }
        return scanned < end && stoppedAt == -1;
    }

    private void save(byte[] scratch) {
        try (NewFile file = new NewFile(log.store().disk(), index.headsFile(), scratch)) {
            KeyTable.Writer table = new KeyTable.Writer(log, file, field, keptFrom, scanned);
            // In order, so that each reader's sort has little to do.
            for (Newest.Row row : gatherer.newest.rows().stream().sorted().toList()) {
                table.beginRow(row);
                table.endRow();
            }
            table.finish();
            // On ext4, a rename that replaces a file starts to flush it.
            log.store().disk().delete(index.headsFile());
            file.publish();
        }
        saved = scanned;
    }
}
