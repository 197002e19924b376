package dev.millrace.internal.log;

import dev.millrace.RoleHolder;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.log.file.IdMarks;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.ReadAhead;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.file.SegmentSupply;
import dev.millrace.internal.log.file.Segments;
import dev.millrace.internal.log.file.TombstoneCensus;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The mapped files of one log, a stream's or a lane's, shared by this process's handles. Thread-safe. */
public final class StreamLog extends RefCounted {

    private final StoreContext store;
    private final Path directory;
    private final long serial;

    private final LogControl control;
    private final Segments segments;
    private final SegmentSupply supply;
    private final ReadAhead readAhead;
    private final TombstoneCensus census;
    private final Role writerRole;
    private final Role settingsLock;
    private final Role syncLock;
    private final AtomicReference<@Nullable LogCursor> spareCursor = new AtomicReference<>();

    private volatile boolean writesHere;
    private volatile boolean inUse;
    private volatile long uncheckedBelow;
    private volatile @Nullable LogEnd knownEnd;

    private final Upkeep upkeep;

    private StreamLog(StoreContext store, Path directory, long serial, LogControl control, Upkeep upkeep) {
        store.retain();
        this.store = store;
        this.directory = directory;
        this.serial = serial;
        this.control = control;
        this.upkeep = upkeep;
        segments = new Segments(store, directory, serial, control);
        supply = new SegmentSupply(segments, this);
        readAhead = new ReadAhead(segments, this);
        census = new TombstoneCensus(segments);
        writerRole = control.writerRole(store, serial);
        settingsLock = control.settingsLock(store, serial);
        syncLock = control.syncLock(store, serial);
    }

    /** Writes an empty log's files, which nobody can find before the catalogue names them. */
    public static void create(StoreContext store, Path directory, long serial, StreamSettings settings) {
        create(
                store,
                directory,
                serial,
                settings,
                identityFrom(ThreadLocalRandom.current().nextLong()));
    }

    public static void create(StoreContext store, Path directory, long serial, StreamSettings settings, long identity) {
        createUnflushed(store, directory, serial, settings, identity);
        List.of(
                        directory.resolve(LogControl.FILE_NAME),
                        directory.resolve(0 + Segment.SUFFIX),
                        directory,
                        directory.resolve(".."))
                .forEach(store.flusher()::flush);
    }

    public static void createUnflushed(
            StoreContext store, Path directory, long serial, StreamSettings settings, long identity) {
        if (store.space().roomForEntries() < 2L * Segment.SMALLEST_BYTES) {
            throw store.space().full(2L * Segment.SMALLEST_BYTES);
        }
        Path controlFile = directory.resolve(LogControl.FILE_NAME);
        Path firstSegment = directory.resolve(0 + Segment.SUFFIX);
        Disk disk = store.disk();
        disk.deleteTree(directory);
        disk.createDirectory(directory);
        disk.createUnseen(controlFile, LogControl.newFile(store, serial, settings, identity), MappedRegion.PAGE_BYTES);
        disk.createUnseen(
                firstSegment, Segment.newHead(serial, 0, Segment.SMALLEST_BYTES, true), Segment.SMALLEST_BYTES);
    }

    /** From 2^48 up, which is above any serial. */
    public static long identityFrom(long random) {
        return random >>> 1 | 1L << 48;
    }

    /**
     * Maps a log; null if its control file is not there.
     *
     * @param description such as "stream 'orders'"
     */
    public static @Nullable StreamLog open(
            StoreContext store, Path directory, long serial, Supplier<String> description, Upkeep upkeep) {
        MappedRegion region = FileHeader.STREAM.map(store.disk(), directory.resolve(LogControl.FILE_NAME), serial);
        return region == null
                ? null
                : new StreamLog(store, directory, serial, new LogControl(region, description), upkeep);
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
        return control.description();
    }

    public LogControl control() {
        return control;
    }

    public Segments segments() {
        return segments;
    }

    public SegmentSupply supply() {
        return supply;
    }

    public TombstoneCensus census() {
        return census;
    }

    /** After a change that may give a sleeping reader or consumer something to do. */
    public void wakeSleepers() {
        store.bells().ring(control.hints().takeSleepers());
    }

    /** After a change that gives the holder of the writer role something to do. */
    public void wakeDrainers() {
        store.bells().ring(control.hints().takeDrainers());
    }

    public ReadAhead readAhead() {
        return readAhead;
    }

    /** Whether this opening has written or followed the log, so that what is reserved is worth mapping. */
    public boolean isInUse() {
        return inUse;
    }

    public boolean writesHere() {
        return writesHere;
    }

    private void markInUse() {
        if (!inUse) {
            inUse = true;
            if (control.hints().reservations() != 0) {
                upkeep.requestTidying();
            }
        }
    }

    public void setWritesHere(boolean writes) {
        writesHere = writes;
        markInUse();
    }

    /** Whether the writer role is held by a live process, and not through this opening of the store. */
    public boolean isWrittenElsewhere() {
        RoleHolder holder = writesHere ? null : writerRole.holder();
        return holder != null && holder.alive();
    }

    /** In segments below this rank, the writer need not ask what is being held back. */
    public long uncheckedBelow() {
        return uncheckedBelow;
    }

    public void setUncheckedBelow(long rank) {
        uncheckedBelow = rank;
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
        return control.settings();
    }

    public boolean isDeleted() {
        return control.isDeleted();
    }

    public void requireNotDeleted() {
        control.requireNotDeleted();
    }

    public boolean isRecovered() {
        return segments.isRecovered();
    }

    /** Makes a read-only view end where recovery would cut, until some writable opening has recovered the log. */
    public void showOnlySoundPrefix() {
        segments.startAtCheckpoint();
        segments.endAt(SoundPrefix.find(segments, entry -> {}));
    }

    public long firstSegment() {
        return segments.first();
    }

    public long tailSegment() {
        return segments.tail();
    }

    public long trimmedBelow() {
        return control.trimmedBelow();
    }

    public long firstLive() {
        return control.firstLive();
    }

    /** A cursor for the length of one call. Closing it hands it back. */
    public LogCursor borrowCursor() {
        LogCursor spare = spareCursor.getAndSet(null);
        return spare != null ? spare : new LogCursor(segments, upkeep, null, spareCursor);
    }

    /** A cursor for its caller to keep. One that {@code follows} the log has segments mapped ahead of it. */
    public LogCursor newCursor(boolean follows) {
        if (follows) {
            markInUse();
        }
        return new LogCursor(segments, upkeep, follows ? readAhead : null, null);
    }

    /** Like a reader at the live end, it does not check the entries that have just arrived. {@link #end} does. */
    public long lastOrdinal() {
        long known = control.knownOrdinal();
        try (Segment tail = segments.pinIfMapped(segments.tail())) {
            long last = tail == null ? -1 : tail.lastOrdinalIfNear();
            if (last >= known) {
                return last;
            }
        }
        try (LogCursor cursor = borrowCursor()) {
            cursor.seekEnd();
            if (isRecovered()) {
                cursor.segment().noteEnd(cursor.ordinal(), cursor.node().offset());
            }
            return cursor.ordinal() - 1;
        }
    }

    /** The ID that the next entry must exceed. */
    public StreamId lastId() {
        LogEnd end = knownEnd;
        if (end == null || !stillEndsAt(end)) {
            // Recovery may yet cut the log, and another entry come to end in the same place.
            boolean lasts = isRecovered();
            end = end();
            knownEnd = lasts ? end : null;
        }
        return IdMarks.max(end.lastId(), control.idMarks().floor());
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

    /** The ID before this ordinal or, if that entry's segment is gone, before the first that is stored. */
    public StreamId idBefore(long ordinal) {
        try (LogCursor cursor = borrowCursor()) {
            cursor.seekOrdinal(Math.max(1, ordinal - 1));
            return cursor.ordinal() < ordinal && cursor.load()
                    ? cursor.view().id()
                    : cursor.segment().precedingId();
        }
    }

    /** Where a reader that has seen this ID goes on. From {@link StreamId#MIN}, that is the oldest entry that is left. */
    public long ordinalAfter(StreamId id) {
        try (LogCursor cursor = borrowCursor()) {
            return id.equals(StreamId.MIN) ? firstLive() : cursor.firstOrdinalAfter(id.millis(), id.sequence());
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
            // Acquire: pairs with the release in NodeWriter.publish.
            return last != null && last.buffer().getIntAcquire(end.offset()) == 0;
        }
    }

    public Upkeep upkeep() {
        return upkeep;
    }

    @Override
    protected void free() {
        segments.closeAll();
        control.region().close();
        store.close();
    }
}
