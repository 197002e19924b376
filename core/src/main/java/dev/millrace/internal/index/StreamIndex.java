package dev.millrace.internal.index;

import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.trim.Deleter;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.offheap.Disk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Answers questions about a stream's keys, from its {@link Runs}, its log and its {@link KeptEntries}. Thread-safe. */
public final class StreamIndex implements AutoCloseable {
    private static final int MOST_LISTINGS = 4;

    private final StreamLog log;
    private final KeptEntries kept;
    private final AtomicReference<@Nullable RawFields> spareFields = new AtomicReference<>();
    private @Nullable Runs runs;
    private boolean listsAgain;

    public StreamIndex(StreamLog log) {
        this.log = log;
        this.kept = new KeptEntries(log);
    }

    public static boolean isOn(StreamSettings settings) {
        return !settings.index().isEmpty() || settings.keepLatest().isPresent();
    }

    static List<Field> fieldsOf(StreamSettings settings) {
        return Stream.concat(settings.keepLatest().stream(), settings.index().stream())
                .distinct()
                .toList();
    }

    public StreamLog log() {
        return log;
    }

    public KeptEntries kept() {
        return kept;
    }

    Path headsFile() {
        return Runs.directoryOf(log).resolve("heads");
    }

    /** With a reference that the caller must close. */
    synchronized Runs pinRuns() {
        Runs found = runs;
        // A listing during a merge can miss both its inputs and its output.
        for (int i = 0; found == null || listsAgain || (i < MOST_LISTINGS && !found.isCurrent()); i++) {
            listsAgain = false;
            found = Runs.list(log, runs, DamageLog.IGNORED);
            CloseHelper.close(runs);
            runs = found;
        }
        found.retain();
        return found;
    }

    /** Lets go of the files that have been replaced. With {@code thorough}, it notices those that were removed by hand too. */
    public void tidy(boolean thorough) {
        synchronized (this) {
            listsAgain |= thorough;
            if (runs != null && !runs.isCurrent()) {
                pinRuns().close();
            }
        }
        kept.tidy();
    }

    boolean keeps(Field field) {
        return field.equals(log.settings().keepLatest().orElse(null));
    }

    /** The ordinal from which the log has the field's latest entries. Below it, only kept entries count. */
    long floorOf(Field field) {
        return floor(keeps(field));
    }

    long floor(boolean keeps) {
        return keeps ? KeptEntries.floorOf(log) : log.firstLive();
    }

    /** Shows up to {@code count} live entries of a key between two IDs, and returns how many. */
    public int find(
            Field field, byte[] value, StreamId low, StreamId high, boolean reverse, int count, EntryHandler handler) {
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekAfter(high.millis(), high.sequence());
            long to = cursor.ordinal();
            long from = log.firstLive();
            if (!low.equals(StreamId.MIN)) {
                cursor.seekId(low.millis(), low.sequence());
                from = cursor.ordinal();
            }
            try (Runs pinned = pinRuns()) {
                Search search = new Search(pinned, cursor, field, Key.of(value));
                int handled = 0;
                while (handled < count) {
                    from = Math.max(from, log.firstLive());
                    long hit = reverse ? search.last(from, to) : search.first(from, to);
                    if (hit == Search.NONE) {
                        break;
                    }
                    if (cursor.isLive()) {
                        handler.onEntry(cursor.view());
                        handled++;
                    }
                    to = reverse ? hit : to;
                    from = reverse ? from : hit + 1;
                }
                return handled;
            }
        }
    }

    public Optional<Entry> latest(Field field, byte[] value) {
        RawFields spare = spareFields.getAndSet(null);
        RawFields fields = spare == null ? new RawFields() : spare;
        Entry[] found = new Entry[1];
        try (LogCursor cursor = log.borrowCursor()) {
            showLatest(field, Key.of(value), 1, true, cursor, fields, entry -> found[0] = entry.toEntry());
        }
        spareFields.set(fields);
        return Optional.ofNullable(found[0]);
    }

    /** Shows a key's newest entry, kept or live, unless that is below {@code from}. With {@code mayRevise}, newer ones can follow. */
    void showLatest(
            Field field,
            Key key,
            long from,
            boolean mayRevise,
            LogCursor cursor,
            RawFields fields,
            EntryHandler handler) {
        // The latest can be removed during a search, just after its successor has come beyond the search's end.
        for (long start = from, to = log.lastOrdinal() + 1; start < to; start = to, to = log.lastOrdinal() + 1) {
            boolean shown = showLatest(field, key, start, to, cursor, fields, handler) != Search.NONE;
            if ((shown && !mayRevise) || !isAnyRemovedFrom(start)) {
                return;
            }
        }
    }

    private boolean isAnyRemovedFrom(long ordinal) {
        return ordinal < log.firstLive() || ordinal <= log.control().deletions().highestTombstone();
    }

    /** The ordinal of a key's newest entry in a range, kept or live, or {@link Search#NONE}. */
    long latestOrdinal(Field field, Key key, long from, long to, LogCursor cursor) {
        return showLatest(field, key, from, to, cursor, null, entry -> {});
    }

    /** As {@link #latestOrdinal}, and shows the entry. One that has been set aside is shown only through {@code fields}. */
    private long showLatest(
            Field field,
            Key key,
            long from,
            long to,
            LogCursor cursor,
            @Nullable RawFields fields,
            EntryHandler handler) {
        boolean keeps = keeps(field);
        long start = Math.max(from, floor(keeps));
        if (start < to) {
            try (Runs pinned = pinRuns()) {
                long hit = new Search(pinned, cursor, field, key).last(start, to);
                // Below the floor, which may have risen, a later entry can have gone with its segment.
                if (hit >= floor(keeps)) {
                    handler.onEntry(cursor.view());
                    return hit;
                }
            }
        }
        return keeps && from < floor(true) ? showKept(field, key, from, to, fields, handler) : Search.NONE;
    }

    /** As {@link #showLatest}, among the entries that have been set aside. */
    long showKept(Field field, Key key, long from, long to, @Nullable RawFields fields, EntryHandler handler) {
        try (KeptEntries.Shelf shelf = kept.pin(field)) {
            Newest.Row row = shelf.newest.get(key);
            if (row == null || row.ordinal < from || row.ordinal >= to) {
                return Search.NONE;
            }
            if (fields != null) {
                handler.onEntry(viewOf(shelf.entryOf(row), row.ordinal, fields));
            }
            return row.ordinal;
        }
    }

    private static EntryView viewOf(PacketReader entry, long ordinal, RawFields fields) {
        long millis = entry.number();
        long sequence = entry.number();
        return fields.read(entry).view(ordinal, millis, sequence);
    }

    /** The ordinal of the trimmed entry with this ID, if it may be kept; otherwise 0. */
    public long keptOrdinalOf(StreamId id) {
        Field field = log.settings().keepLatest().orElse(null);
        try (LogCursor cursor = log.borrowCursor()) {
            return field == null
                    ? Search.NONE
                    : cursor.loadStored(id) && cursor.ordinal() >= floor(true)
                            ? (cursor.isDeleted() ? Search.NONE : cursor.ordinal())
                            : kept.ordinalOf(field, id);
        }
    }

    /**
     * Deletes a trimmed entry if it is kept, and says whether it was. The older trimmed entries of its key go too, so that the outcome
     * does not depend on what has been set aside so far. They go oldest first, so a death on the way brings none of them back.
     */
    public boolean deleteKept(long ordinal) {
        Field field = log.settings().keepLatest().orElse(null);
        return field != null && ordinal < log.trimmedBelow() && log.syncLock().call(() -> deleteKept(field, ordinal));
    }

    private boolean deleteKept(Field field, long ordinal) {
        try (LogCursor cursor = log.borrowCursor();
                Runs pinned = pinRuns()) {
            Key key = keyOf(field, ordinal, cursor);
            if (key == null || latestOrdinal(field, key, 1, log.trimmedBelow(), cursor) != ordinal) {
                return false;
            }
            kept.remove(field, key);
            Search search = new Search(pinned, cursor, field, key);
            for (long hit = floor(true) - 1; (hit = search.first(hit + 1, ordinal + 1)) != Search.NONE; ) {
                Deleter.tombstone(log, cursor);
            }
            return true;
        }
    }

    private @Nullable Key keyOf(Field field, long ordinal, LogCursor cursor) {
        if (ordinal >= floor(true)) {
            Key key = new Key();
            cursor.seekOrdinal(ordinal);
            return cursor.load() && cursor.ordinal() == ordinal && key.load(cursor.view(), field) ? key : null;
        }
        try (KeptEntries.Shelf shelf = kept.pin(field)) {
            return shelf.newest.rows().stream()
                    .filter(row -> row.ordinal == ordinal)
                    .map(row -> row.key)
                    .findAny()
                    .orElse(null);
        }
    }

    /** The most entries that a look-up by an indexed field has to scan. */
    public long lag() {
        long end = log.lastOrdinal() + 1;
        try (Runs pinned = pinRuns()) {
            long most = 0;
            for (Field field : fieldsOf(log.settings())) {
                long floor = floorOf(field);
                long covered = pinned.of(Key.hashOf(field)).values().stream()
                        .map(Run::range)
                        .mapToLong(range -> Math.max(0, Math.min(end, range.end()) - Math.max(floor, range.first())))
                        .sum();
                most = Math.max(most, end - floor - covered);
            }
            return most;
        }
    }

    /** For verify. Runs are never flushed, so those from before a reboot may be torn, and are left to their own checks. */
    public void check(DamageLog damage, DamageLog notes) {
        kept.check(damage);
        DamageLog rebuilt = (file, offset, problem, id) ->
                notes.report(file, offset, problem + ", so look-ups are slower until it has been rebuilt");
        try (Runs listed = Runs.list(log, null, DamageLog.IGNORED)) {
            listed.all().stream()
                    .filter(run -> run.isOf(log.store().incarnation()))
                    .forEach(run -> rebuilt.passes(run.region().path(), run::checkAll));
        }
    }

    /** For recovery, before anything is appended: forgets the entries that were cut, and the deletions that may have been undone. */
    public void recover(long lastOrdinal) {
        Disk disk = log.store().disk();
        Path directory = Runs.directoryOf(log);
        if (Files.isDirectory(directory)) {
            disk.delete(headsFile());
            Runs.rangesOf(log).stream()
                    .filter(range -> range.end() > lastOrdinal + 1)
                    .forEach(range -> disk.delete(directory.resolve(range.fileName())));
            // Whatever the sync mode, or the next power loss could bring them back.
            disk.flush(directory);
            new IndexWords(log).countIndexChange();
        }
        kept.recover(lastOrdinal);
    }

    /** For salvage. The runs go, since it may have changed any entry. Returns whether the kept entries needed repair. */
    public boolean repair(DamageLog notes) {
        log.store().disk().deleteTree(Runs.directoryOf(log));
        boolean isDamaged = !kept.check(DamageLog.IGNORED);
        if (isDamaged) {
            notes.report(
                    log.directory().resolve(KeptEntries.FILE_NAME),
                    0,
                    "%d kept entries could be read, and any others are not in the copy".formatted(kept.repair()));
        }
        return isDamaged;
    }

    @Override
    public synchronized void close() {
        CloseHelper.closeAll(runs, kept);
        runs = null;
    }
}
