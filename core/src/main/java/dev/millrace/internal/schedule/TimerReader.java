package dev.millrace.internal.schedule;

import dev.millrace.ScheduledEntry;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordChecksum;
import java.time.Instant;

/** Checks scheduled entries, and copies them to the heap. For one thread. */
final class TimerReader {
    private final NodeCursor cursor = new NodeCursor();
    private final RecordChecksum checksum = new RecordChecksum();
    private final EntryWindow window = new EntryWindow(cursor, Upkeep.NONE);

    long dueMillis(TimerPage page, int slot) {
        page.load(slot, cursor, checksum);
        return cursor.millis();
    }

    ScheduledEntry read(TimerPage page, int slot) {
        Instant due = Instant.ofEpochMilli(dueMillis(page, slot));
        return new ScheduledEntry(page.ticket(slot), due, window.toFields());
    }
}
