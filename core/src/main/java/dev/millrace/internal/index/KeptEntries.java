package dev.millrace.internal.index;

import dev.millrace.Field;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * What keep-latest keeps: of each key, the newest entry that was trimmed and not deleted. That follows from the stream's history alone,
 * so a cluster's members agree, whenever each does its housekeeping.
 *
 * <p>A trim only hides entries, and those from {@link #floorOf} on stay in their segments. To let a segment go, its keys are
 * <i>set aside</i> in the file {@code latest}, a {@link KeyTable}. Only the holder of the sync lock changes that. Thread-safe.
 */
public final class KeptEntries implements AutoCloseable {
    public static final String FILE_NAME = "latest";

    private static final long MOST_BYTES = 1 << 30;
    // The sync lock is held for each step.
    private static final long STEP_ENTRIES = 1 << 20;

    /** The file as of one version, with its keys on the heap. */
    static final class Shelf extends RefCounted {
        final Newest newest = new Newest();
        private final long version;
        private final @Nullable KeyTable table;
        final long below;

        private Shelf(long version, @Nullable KeyTable table, long below) {
            this.version = version;
            this.table = table;
            this.below = below;
        }

        /** Its ID, and then its {@link RawFields}. */
        PacketReader entryOf(Newest.Row row) {
            return Objects.requireNonNull(table).entryOf(row);
        }

        @Override
        protected void free() {
            CloseHelper.close(table);
        }
    }

    private final StreamLog log;
    private final Disk disk;
    private final IndexWords words;
    private @Nullable Shelf shelf;
    private long roomBytes;
    private long roomVersion;

    public KeptEntries(StreamLog log) {
        this.log = log;
        this.disk = log.store().disk();
        this.words = new IndexWords(log);
    }

    /** Under the settings lock, before the settings that turn it on are written. */
    public static void start(StreamLog log) {
        new IndexWords(log).startKeeping(log.firstLive());
        log.store().flusher().flush(log.control().region());
    }

    /** Whether setting aside has stopped at a limit. */
    public static boolean isFull(StreamLog log) {
        StreamSettings settings = log.settings();
        return settings.keepLatest().isPresent() && new IndexWords(log).refusedAt() >= settings.maxKeptKeys();
    }

    /** The first ordinal that is live, or has yet to be set aside. */
    public static long floorOf(StreamLog log) {
        long firstLive = log.firstLive();
        return log.settings().keepLatest().isEmpty()
                ? firstLive
                : Math.min(firstLive, Math.max(1, IndexWords.keptBelow(log)));
    }

    /** Whether setting aside would free a segment, and at least as much as it writes. */
    public static boolean isDue(StreamLog log) {
        long needed = floorOf(log);
        if (needed >= log.firstLive() || isFull(log)) {
            return false;
        }
        long freed = bytesBefore(log, log.firstLive()) - bytesBefore(log, needed);
        return freed > 0
                && (freed >= log.store().disk().size(fileOf(log))
                        || log.store().space().isShort());
    }

    private static long bytesBefore(StreamLog log, long ordinal) {
        try (Segment segment = log.segments().pinHolding(ordinal)) {
            return segment.logBytesAt(segment.recordsOffset());
        }
    }

    private static Path fileOf(StreamLog log) {
        return log.directory().resolve(FILE_NAME);
    }

    /** Changes whenever the file does. */
    public long version() {
        return words.keptVersion();
    }

    /** With a reference that the caller must close. */
    synchronized Shelf pin(Field field) {
        // An odd version proves nothing: whoever was replacing the file may have died at any point.
        if (shelf == null || shelf.version != words.keptVersion() || shelf.version % 2 != 0) {
            dropShelf();
            shelf = load(field);
        }
        shelf.retain();
        return shelf;
    }

    private Shelf load(Field field) {
        // Before the file, which is replaced before they change.
        long version = words.keptVersion();
        long below = words.keptBelow();
        KeyTable table = KeyTable.map(log, fileOf(log), field);
        Shelf loaded = new Shelf(version, table, table == null ? below : table.below());
        try {
            if (table != null) {
                table.addTo(loaded.newest, 0);
            }
            if ((table == null ? words.keptFrom() : table.below()) < below && !isOff()) {
                log.requireNotDeleted();
                throw Failures.missing(fileOf(log));
            }
            return loaded;
        } catch (RuntimeException | Error e) {
            loaded.close();
            throw e;
        }
    }

    /** Under the sync lock: goes a step towards {@code bound}, below which every entry's removal has been synced. */
    public void setAside(long bound) {
        long keptFrom = words.keptFrom();
        StreamSettings settings = log.settings();
        Field field = settings.keepLatest().orElse(null);
        if (field == null) {
            return;
        }
        try (Shelf old = load(field);
                LogCursor cursor = log.borrowCursor()) {
            long from = Math.max(1, old.below);
            long to = Math.min(
                    bound, from + Math.max(STEP_ENTRIES, 4L * old.newest.rows().size()));
            cursor.seekOrdinal(from);
            // With little room, each segment that goes makes room for the next one's keys.
            long nextRank = cursor.segment().rank() + 1;
            Segment next = nextRank <= log.tailSegment() && log.store().space().isShort()
                    ? log.segments().startOf(nextRank)
                    : null;
            to = next == null ? to : Math.min(to, next.firstOrdinal());
            long reached = old.newest.scan(cursor, field, to, settings.maxKeptKeys());
            boolean fits = (reached == from && words.keptBelow() >= from) || replace(old, field, keptFrom, reached);
            words.setRefusedAt(reached < to || !fits ? settings.maxKeptKeys() : 0);
        }
    }

    /** Under the sync lock. */
    void remove(Field field, Key key) {
        long keptFrom = words.keptFrom();
        try (Shelf old = load(field)) {
            if (old.newest.rows().remove(old.newest.get(key))) {
                replace(old, field, keptFrom, old.below);
            }
            words.setRefusedAt(0);
        }
    }

    /** Writes the rows of {@code old}, which has been changed. False if they take too much. */
    private boolean replace(Shelf old, Field field, long keptFrom, long below) {
        List<Newest.Row> rows = old.newest.rows().stream().sorted().toList();
        try (NewFile file = new NewFile(disk, fileOf(log), new byte[NewFile.PIECE_BYTES]);
                LogCursor cursor = log.borrowCursor()) {
            KeyTable.Writer table = new KeyTable.Writer(log, file, field, keptFrom, below);
            for (Newest.Row row : rows) {
                putEntry(table.beginRow(row), old, row, cursor);
                table.endRow();
                if (file.length() > MOST_BYTES) {
                    return false;
                }
            }
            log.store().flusher().flush(table.finish());
            words.beginKeptChange();
            file.publish();
        }
        log.store().flusher().flush(log.directory());
        words.endKeptChange(below);
        followFile();
        return true;
    }

    private void putEntry(PacketWriter packet, Shelf old, Newest.Row row, LogCursor cursor) {
        if (row.ordinal < old.below) {
            PacketReader entry = old.entryOf(row);
            packet.append(entry.buffer(), entry.offset(), entry.remaining());
            return;
        }
        cursor.seekOrdinal(row.ordinal);
        if (!cursor.load() || cursor.ordinal() != row.ordinal) {
            throw Failures.missing(log.segments().fileOf(log.firstSegment() - 1));
        }
        RawFields.write(cursor.node(), packet.put(cursor.view().id()));
    }

    /** The ordinal of the entry with this ID that has been set aside, or 0. */
    long ordinalOf(Field field, StreamId id) {
        try (Shelf kept = pin(field)) {
            return kept.newest.rows().stream()
                    .filter(row -> kept.entryOf(row).id().equals(id))
                    .mapToLong(row -> row.ordinal)
                    .max()
                    .orElse(Search.NONE);
        }
    }

    /** Lets go of a file that has been replaced, and deletes the one that keep-latest left when it was turned off. */
    public void tidy() {
        if (words.keptVersion() % 2 != 0 && !log.store().isReadOnly()) {
            log.syncLock().tryRun(this::endAbandonedChange);
        }
        followFile();
        if (words.keptVersion() != 0 && isOff() && !log.store().isReadOnly() && Files.exists(fileOf(log))) {
            log.syncLock().tryRun(() -> {
                if (isOff()) {
                    log.store().flusher().flush(log.control().region());
                    disk.delete(fileOf(log));
                }
            });
        }
    }

    /** Or every look-up would go on reading the whole file. */
    private void endAbandonedChange() {
        if (words.keptVersion() % 2 != 0) {
            words.endKeptChange(0);
        }
    }

    /** Unmaps an earlier file, and has the store keep room for a copy of this one. */
    private synchronized void followFile() {
        long version = isOff() ? 0 : words.keptVersion();
        if (shelf != null && (shelf.version != version || isOff())) {
            dropShelf();
        }
        if (version != roomVersion) {
            roomVersion = version;
            keepRoom(version == 0 ? 0 : disk.size(fileOf(log)));
        }
    }

    private void keepRoom(long bytes) {
        log.store().space().keepForLatest(bytes - roomBytes);
        roomBytes = bytes;
    }

    private boolean isOff() {
        return log.settings().keepLatest().isEmpty();
    }

    /** Returns whether the file is sound. */
    boolean check(DamageLog damage) {
        Field field = log.settings().keepLatest().orElse(null);
        return field == null || damage.passes(fileOf(log), () -> load(field).close());
    }

    /** For recovery. Only in a store that nobody syncs can an entry be set aside and then cut. */
    void recover(long lastOrdinal) {
        if (words.keptBelow() > lastOrdinal + 1) {
            words.lowerKeptTo(lastOrdinal + 1);
            repair();
        }
    }

    /** For salvage: writes the file again from its sound rows, whatever its header says. Returns how many those are. */
    int repair() {
        Field field = log.settings().keepLatest().orElse(null);
        MappedRegion region = disk.map(fileOf(log));
        KeyTable table = region == null ? null : new KeyTable(region);
        try (Shelf sound = new Shelf(0, table, Long.MAX_VALUE)) {
            if (table != null && words.keptBelow() > words.keptFrom()) {
                table.addTo(sound.newest, words.keptFrom(), DamageLog.IGNORED);
            }
            sound.newest.rows().removeIf(row -> row.ordinal >= log.firstLive());
            if (field != null) {
                long last = sound.newest.rows().stream()
                        .mapToLong(row -> row.ordinal)
                        .max()
                        .orElse(0);
                replace(sound, field, words.keptFrom(), Math.max(words.keptBelow(), last + 1));
            }
            return sound.newest.rows().size();
        }
    }

    @Override
    public synchronized void close() {
        keepRoom(0);
        dropShelf();
    }

    private void dropShelf() {
        CloseHelper.close(shelf);
        shelf = null;
    }
}
