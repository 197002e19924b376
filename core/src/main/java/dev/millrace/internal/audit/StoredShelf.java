package dev.millrace.internal.audit;

import dev.millrace.EntryView;
import dev.millrace.MappedStream;
import dev.millrace.ScheduledEntry;
import dev.millrace.internal.copy.Restoration;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.group.inspect.StoredGroup;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.inspect.StoredLog;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.schedule.Shelf;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** One shelf as its files have it, for verify and salvage. */
final class StoredShelf {
    private final Path directory;
    private final long serial;
    private final boolean unrecovered;
    private final DamageLog damage;
    private final StoredGroup slots;
    private final StoredLog log;
    // For salvage, by ticket.
    private final NavigableMap<Long, ScheduledEntry> entries = new TreeMap<>();
    private final Map<Long, Long> takenFor = new HashMap<>();

    StoredShelf(Disk disk, Path stream, long serial, boolean unrecovered, DamageLog damage) {
        this.directory = Shelf.directoryOf(stream, serial);
        this.serial = serial;
        this.unrecovered = unrecovered;
        this.damage = damage;
        this.slots = new StoredGroup(disk, directory, serial, unrecovered, damage);
        this.log = new StoredLog(disk, directory, serial, unrecovered, damage);
    }

    private interface Visitor {
        void visit(long ticket, long dueMillis, long state, EntryView entry);
    }

    /** Reports what is wrong. */
    void check() {
        scan((ticket, due, state, entry) -> {});
    }

    /** An entry whose slot is lost is left out: it may have been cancelled. */
    private void scan(Visitor visitor) {
        Map<Long, StoredGroup.Pending> records = new HashMap<>();
        slots.scan(record -> records.put(record.ordinal(), record));
        long unfiled = slots.settings() == null || !unrecovered ? Long.MAX_VALUE : slots.nextOrdinal();
        log.scan(true, (node, entry, live) -> {
            StoredGroup.Pending record = records.remove(node.ordinal());
            long[] due = EntryTags.varints(node, EntryTags.DUE);
            if (due.length != 1) {
                damage.report(directory, node.ordinal(), "a scheduled entry has no due time");
            } else if (record != null && !agree(record, entry, due[0])) {
                damage.report(
                        record.file(),
                        record.offset(),
                        "a scheduled entry's record does not have its ticket and due time");
                visitor.visit(node.sequence(), due[0], record.state(), entry);
            } else if (record != null || node.ordinal() >= unfiled) {
                visitor.visit(node.sequence(), due[0], record == null ? SlotState.FREE : record.state(), entry);
            }
        });
        records.values()
                .removeIf(record -> (unrecovered && record.ordinal() > log.lastOrdinal())
                        || slots.readKept(
                                serial,
                                record,
                                entry -> visitor.visit(
                                        entry.idSequence(),
                                        record.dead() ? 0 : SlotState.millis(record.state()),
                                        record.state(),
                                        entry)));
        if (!records.isEmpty()) {
            // Unless it has been settled since.
            slots.scan(record -> {
                if (records.containsKey(record.ordinal())) {
                    damage.report(record.file(), record.offset(), "the entry that was scheduled here is gone");
                }
            });
        }
    }

    private static boolean agree(StoredGroup.Pending record, EntryView entry, long dueMillis) {
        return record.id().equals(entry.id())
                && (record.dead()
                        || (SlotState.kind(record.state()) == SlotState.RELEASED
                                && SlotState.millis(record.state()) == dueMillis));
    }

    /** Before the stream's entries are read: one that is appended meanwhile is then in the copy, or still here. */
    void collect() {
        scan((ticket, due, state, entry) -> {
            entries.put(
                    ticket,
                    new ScheduledEntry(
                            ticket, Instant.ofEpochMilli(due), entry.toEntry().fields()));
            if (SlotState.kind(state) == SlotState.DEAD) {
                takenFor.put(ticket, SlotState.millis(state));
            }
        });
    }

    void sawAppended(long ticket) {
        entries.remove(ticket);
    }

    /** Those that were taken for an ordinal up to {@code appendedUpTo} are not scheduled again. */
    void copyTo(MappedStream copy, long appendedUpTo) {
        entries.keySet().removeIf(ticket -> takenFor.getOrDefault(ticket, Long.MAX_VALUE) <= appendedUpTo);
        Restoration.reschedule(copy, List.copyOf(entries.values()));
    }
}
