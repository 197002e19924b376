package dev.millrace.internal.group;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.group.control.Filter;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.control.Seats;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.delivery.UnreadMatches;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.PendingCount;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.pending.Tally;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.agrona.CloseHelper;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/** The mapped files of one group, shared by this process's handles. Thread-safe. */
public final class GroupFiles extends RefCounted {

    private final StreamLog log;
    private final Catalogue catalogue;
    private final long serial;
    private final Path directory;
    private final GroupControl control;
    private final Chunks chunks;
    private final Consumers consumers;
    private final Role lock;
    private final AtomicReference<@Nullable GroupSteps> spareSteps = new AtomicReference<>();

    private final PendingCount writersCount;
    private final PendingCount sharedCount;
    private final UnreadMatches writersMatches;
    private final UnreadMatches sharedMatches;
    private volatile long repairFrom;
    private volatile long shortenedBelow;

    // Guarded by sharedCount.
    private long countedDeaths;

    private GroupFiles(StreamLog log, Catalogue catalogue, long serial, MappedRegion region) {
        this.log = log;
        this.catalogue = catalogue;
        this.serial = serial;
        this.directory = directoryOf(log.directory(), serial);
        this.control =
                new GroupControl(log.store().disk(), region, log.segments().unrecoveredEnd() != null);
        this.chunks = new Chunks(log, directory, serial, control, this);
        this.consumers = new Consumers(chunks, catalogue, serial, this::description);
        this.writersCount = new PendingCount(chunks);
        this.sharedCount = new PendingCount(chunks);
        this.writersMatches = new UnreadMatches(log);
        this.sharedMatches = new UnreadMatches(log);
        this.lock = control.lock(log.store(), serial, () -> "lock of " + description());
        log.retain();
    }

    public static Path directoryOf(Path stream, long serial) {
        return stream.resolve("g" + serial);
    }

    /** Writes a new group's files, which nobody can find before the catalogue names them. The catalogue flushes them. */
    public static void create(StreamLog log, long serial, StreamId after) {
        StoreContext store = log.store();
        Path directory = directoryOf(log.directory(), serial);
        Path file = directory.resolve(GroupControl.FILE_NAME);
        store.disk().deleteTree(directory);
        store.disk().createDirectory(directory);
        store.disk().createUnseen(file, GroupControl.newHead(serial, startAfter(log, after)), Seats.GROUP_FILE_BYTES);
    }

    public static GroupControl.Start startAfter(StreamLog log, StreamId id) {
        if (id.equals(StreamId.MIN)) {
            return new GroupControl.Start(log.firstLive(), id);
        }
        try (LogCursor cursor = log.borrowCursor()) {
            return new GroupControl.Start(cursor.firstOrdinalAfter(id.millis(), id.sequence()), id);
        }
    }

    /** Null if the group's file is not there. */
    public static @Nullable GroupFiles open(StreamLog log, Catalogue catalogue, long serial) {
        Path file = directoryOf(log.directory(), serial).resolve(GroupControl.FILE_NAME);
        MappedRegion region = FileHeader.GROUP.map(log.store().disk(), file, serial);
        try {
            return region == null ? null : new GroupFiles(log, catalogue, serial, region);
        } catch (RuntimeException | Error e) {
            CloseHelper.close(region);
            throw e;
        }
    }

    public StreamLog log() {
        return log;
    }

    public StoreContext store() {
        return log.store();
    }

    public long serial() {
        return serial;
    }

    public Path directory() {
        return directory;
    }

    public GroupControl control() {
        return control;
    }

    public Chunks chunks() {
        return chunks;
    }

    /** Whether a cluster's log decides where the group stands. */
    public boolean isShared() {
        return chunks.territory() instanceof Shares;
    }

    /** Of a group in a cluster. */
    public Shares shares() {
        return (Shares) chunks.territory();
    }

    public Consumers consumers() {
        return consumers;
    }

    /** Held to move, pack or flush chunks, to set the cursor, and to change settings. Delivery never takes it. */
    public Role lock() {
        return lock;
    }

    public @Nullable Name name() {
        return catalogue.nameOf(Scope.groupsOf(log.serial()), serial);
    }

    public String description() {
        Name name = name();
        return (name == null ? "group" : "group '" + name + "'") + " of " + log.description();
    }

    public boolean isDeleted() {
        return chunks.isDeleted();
    }

    public void requireNotDeleted() {
        if (isDeleted()) {
            throw Failures.deleted(description());
        }
    }

    public long now() {
        return store().now();
    }

    public GroupSettings settings() {
        return control.settings();
    }

    /** For the holder of the stream's writer role. */
    public PendingCount writersCount() {
        return writersCount;
    }

    /** Takes what it needs from a tally of all the records. */
    public <T> T tally(Function<Tally, T> reader) {
        synchronized (sharedCount) {
            long deaths = consumers.deaths();
            if (deaths != countedDeaths) {
                // One may have died between changing a record and saying so.
                countedDeaths = deaths;
                sharedCount.forget();
            }
            // A writer that counts must not find its bits gone, or it would have whole chunks to look at.
            return reader.apply(
                    sharedCount.count(!store().isReadOnly() && log.settings().maxBacklog() == 0));
        }
    }

    public long count(LongPredicate sorts) {
        return tally(all -> all.count(sorts));
    }

    /** As {@link PendingCount#longestIdle}. */
    public LongArrayList longestIdle(long most, long millis, LongPredicate sorts) {
        return tally(all -> sharedCount.longestIdle(most, millis, sorts));
    }

    /** For the housekeeper: makes up for whoever died between changing a record and saying so. */
    public void recountSome() {
        synchronized (sharedCount) {
            if (sharedCount.hasCounted()) {
                tally(all -> all);
                sharedCount.recountNextChunk();
            }
        }
    }

    /** How many live entries from {@code from} to {@code last} are for this group. The writer's count takes no lock. */
    public long countUnread(long from, long last, boolean forWriter) {
        Filter filter = control.filter();
        if (filter == null) {
            return LiveEntries.count(log, from, last);
        }
        if (forWriter) {
            return writersMatches.count(filter, from, last);
        }
        synchronized (sharedMatches) {
            return sharedMatches.count(filter, from, last);
        }
    }

    /** No entry from {@code from} up to the ordinal that this returns is for the group. */
    public long firstUnread(long from) {
        Filter filter = control.filter();
        if (filter == null) {
            return from;
        }
        synchronized (sharedMatches) {
            sharedMatches.count(filter, from, log.lastOrdinal());
            return sharedMatches.first();
        }
    }

    /**
     * Looks at up to {@code most} more records, in rotation. It puts released ones back into the index, and wakes those that
     * wait for nothing. Returns when the earliest is due.
     */
    public long repairIndex(long most) {
        try (GroupSteps steps = borrowSteps()) {
            SlotCursor slots = steps.slots();
            long earliest = Long.MAX_VALUE;
            long ordinal = slots.nextNearReleased(most == Long.MAX_VALUE ? 0 : repairFrom);
            for (long seen = 0; seen < most && ordinal != SlotCursor.NONE; seen++) {
                slots.repairIndex();
                if (SlotState.kind(slots.state()) == SlotState.RELEASED) {
                    earliest = Math.min(earliest, SlotState.dueMillis(slots.state()));
                } else if (SlotState.isAt(slots.state(), SlotState.NEXT)) {
                    earliest = 0;
                }
                steps.chains().repair();
                ordinal = slots.nextNearReleased(ordinal + 1);
            }
            repairFrom = Math.max(0, ordinal);
            return earliest;
        }
    }

    /** For the housekeeper: frees the slots of entries that have been trimmed, and wait behind a key that is stuck. */
    public void shortenLines() {
        long end = Math.min(log.trimmedBelow(), CursorWord.ordinal(control.cursor()));
        if (end <= shortenedBelow || !control.isOrdered()) {
            return;
        }
        try (GroupSteps steps = borrowSteps()) {
            if (steps.slots().nextBelow(shortenedBelow, end) == SlotCursor.NONE) {
                shortenedBelow = end;
            } else {
                lock.tryRun(() -> shortenedBelow = steps.shortenLines(shortenedBelow, end) ? end : 0);
            }
        }
    }

    /** Steps for the length of one call. Closing them hands them back. */
    public GroupSteps borrowSteps() {
        GroupSteps spare = spareSteps.getAndSet(null);
        return spare != null ? spare : new GroupSteps(chunks, spareSteps);
    }

    /** Unmaps the chunks that are gone and, with {@code idleToo}, those that nobody has used since the last such call. */
    public void unmapChunks(boolean idleToo) {
        chunks.forgetSuperseded();
        if (idleToo) {
            chunks.closeIdle();
        }
    }

    @Override
    protected void free() {
        chunks.closeAll();
        consumers.close();
        control.region().close();
        log.close();
    }
}
