package dev.millrace.internal.log;

import dev.millrace.RoleHolder;
import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.platform.ChoreQueue;
import dev.millrace.internal.platform.Failures;
import dev.millrace.internal.platform.FileHeader;
import dev.millrace.internal.platform.Role;
import dev.millrace.internal.platform.StoreContext;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The mapped files of one log, a stream's or a lane's, shared by this process's handles. Thread-safe. */
public final class StreamLog extends RefCounted {
    private static final int WRITER_ROLE_INDEX = 0;
    private static final int SETTINGS_LOCK_INDEX = 1;
    private static final int SYNC_LOCK_INDEX = 2;

    private record VersionedSettings(long version, StreamSettings settings) {}

    private final StoreContext store;
    private final Path directory;
    private final long serial;
    private final Supplier<String> description;
    private final LogControl control;
    private final Segments segments;
    private final SegmentSupply supply;
    private final Role writerRole;
    private final Role settingsLock;
    private final Role syncLock;
    private final AtomicReference<@Nullable LogCursor> spareCursor = new AtomicReference<>();
    private final ChoreQueue.Chore tidying;
    private volatile @Nullable VersionedSettings settings;
    private volatile @Nullable LogEnd unrecoveredEnd;
    private volatile long checkpointedFirstSegment;
    private volatile boolean writesHere;

    private StreamLog(
            StoreContext store,
            Path directory,
            long serial,
            Supplier<String> description,
            MappedRegion region,
            Runnable tidy) {
        store.retain();
        this.store = store;
        this.directory = directory;
        this.serial = serial;
        this.description = description;
        control = new LogControl(region);
        segments = new Segments(this);
        supply = new SegmentSupply(this);
        writerRole = role(WRITER_ROLE_INDEX, LogControl.WRITER_ROLE, "writer role");
        settingsLock = role(SETTINGS_LOCK_INDEX, LogControl.SETTINGS_LOCK, "settings lock");
        syncLock = role(SYNC_LOCK_INDEX, LogControl.SYNC_LOCK, "sync lock");
        tidying = store.slowChores().chore(this, () -> {
            tidy.run();
            return false;
        });
    }

    private Role role(int index, int offset, String name) {
        return store.role(serial, index, control.region().buffer(), offset, () -> name + " of " + description.get());
    }

    /** Writes an empty log's files, which nobody can find before the catalogue names them. */
    public static void create(StoreContext store, Path directory, long serial, StreamSettings settings) {
        if (store.space().roomForEntries() < 2L * Segment.SMALLEST_BYTES) {
            throw new StoreFullException(store.directory());
        }
        Path controlFile = directory.resolve(LogControl.FILE_NAME);
        Path firstSegment = directory.resolve(0 + Segment.SUFFIX);
        Disk disk = store.disk();
        disk.deleteTree(directory);
        disk.createDirectory(directory);
        disk.create(controlFile, LogControl.newFile(serial, store.incarnation(), settings), MappedRegion.PAGE_BYTES);
        disk.create(firstSegment, Segment.newHead(serial, 0, Segment.SMALLEST_BYTES, true), Segment.SMALLEST_BYTES);
        List.of(controlFile, firstSegment, directory, directory.resolve("..")).forEach(store::flush);
    }

    /**
     * Maps a log; null if its control file is not there.
     *
     * @param description such as "stream 'orders'"
     * @param tidy what the housekeeper runs after {@link #requestTidying}
     */
    public static @Nullable StreamLog open(
            StoreContext store, Path directory, long serial, Supplier<String> description, Runnable tidy) {
        MappedRegion region = FileHeader.STREAM.map(store.disk(), directory.resolve(LogControl.FILE_NAME), serial);
        return region == null ? null : new StreamLog(store, directory, serial, description, region, tidy);
    }

    public StoreContext store() {
        return store;
    }

    public Path directory() {
        return directory;
    }

    public long serial() {
        return serial;
    }

    public String description() {
        return description.get();
    }

    public LogControl control() {
        return control;
    }

    public Segments segments() {
        return segments;
    }

    SegmentSupply supply() {
        return supply;
    }

    void setWritesHere(boolean writes) {
        writesHere = writes;
    }

    /** Whether the writer role is held by a live process, and not through this opening of the store. */
    public boolean isWrittenElsewhere() {
        RoleHolder holder = writesHere ? null : writerRole.holder();
        return holder != null && holder.alive();
    }

    public Role writerRole() {
        return writerRole;
    }

    public Role settingsLock() {
        return settingsLock;
    }

    public Role syncLock() {
        return syncLock;
    }

    public StreamSettings settings() {
        long version = control.settingsVersion();
        VersionedSettings known = settings;
        if (known == null || known.version != version) {
            known = settings = new VersionedSettings(version, control.readSettings());
        }
        return known.settings;
    }

    public boolean isDeleted() {
        return control.get(LogControl.DELETED) != 0;
    }

    public void requireNotDeleted() {
        if (isDeleted()) {
            throw Failures.deleted(description());
        }
    }

    public boolean isRecovered() {
        return control.get(LogControl.INCARNATION) == store.incarnation();
    }

    /** Makes a read-only view end where recovery would cut, until some writable opening has recovered the log. */
    public void showOnlySoundPrefix() {
        checkpointedFirstSegment = control.checkpoint().firstSegment();
        unrecoveredEnd = SoundPrefix.find(this, entry -> {});
        segments.closeAll();
    }

    @Nullable
    LogEnd unrecoveredEnd() {
        LogEnd end = unrecoveredEnd;
        return end == null || isRecovered() ? null : end;
    }

    public long firstSegment() {
        return Math.max(checkpointedFirstSegment, control.get(LogControl.FIRST_SEGMENT));
    }

    /** The last segment, or one before it if its writer died while rolling. */
    public long tailSegment() {
        LogEnd end = unrecoveredEnd();
        return end != null ? end.segment() : control.get(LogControl.TAIL_SEGMENT);
    }

    public long trimmedBelow() {
        return control.get(LogControl.TRIMMED_BELOW);
    }

    /** No entry below this ordinal is live. */
    public long firstLive() {
        return Math.max(trimmedBelow(), control.get(LogControl.DELETED_BELOW));
    }

    /** A cursor for the length of one call. Closing it hands it back. */
    public LogCursor borrowCursor() {
        LogCursor spare = spareCursor.getAndSet(null);
        return spare != null ? spare : new LogCursor(this, false);
    }

    void handBack(LogCursor cursor) {
        // Release: pairs with the getAndSet in borrowCursor.
        spareCursor.setRelease(cursor);
    }

    public long lastOrdinal() {
        try (LogCursor cursor = borrowCursor()) {
            cursor.seekEnd();
            return cursor.ordinal() - 1;
        }
    }

    /** The ID that the next entry must exceed. */
    public StreamId lastId() {
        return IdMarks.max(end().lastId(), control.idMarks().floor());
    }

    /** The ID of an entry, live or not; null if its segment is gone. */
    public @Nullable StreamId storedIdOf(long ordinal) {
        try (LogCursor cursor = borrowCursor()) {
            cursor.seekOrdinal(ordinal);
            return cursor.ordinal() == ordinal && cursor.load() && cursor.ordinal() == ordinal
                    ? cursor.view().id()
                    : null;
        }
    }

    public LogEnd end() {
        try (LogCursor cursor = borrowCursor()) {
            return cursor.findEnd();
        }
    }

    /** Whether it is certain that nothing has been appended since {@link #end} said this. Far cheaper than asking again. */
    public boolean stillEndsAt(LogEnd end) {
        try (Segment last = segments.pinIfMapped(end.segment())) {
            // Acquire: pairs with the releases in NodeEncoder.publishStaged and NodeEncoder.publishWord.
            return last != null && last.buffer().getIntAcquire(end.offset()) == 0;
        }
    }

    /** Asks the housekeeper to look for files that can go. */
    public void requestTidying() {
        tidying.request();
    }

    /** Notes that a hot thread did the housekeeper's work. */
    public void countStall() {
        if (!store.isReadOnly()) {
            control.counter(LogControl.Counter.HOT_THREAD_STALLS).increment();
        }
    }

    @Override
    protected void free() {
        segments.closeAll();
        control.region().close();
        store.close();
    }
}
