package dev.millrace.internal.upgrade;

import dev.millrace.DamagedStoreException;
import dev.millrace.ScheduledEntry;
import dev.millrace.StreamId;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.MappedFiles;
import dev.millrace.internal.group.pending.KeptSegments;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.record.NodeCursor;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Walks the timers that wait on one shelf: a log whose IDs are {@code 0-<ticket>}, and a pending list with each entry's fate.
 *
 * <pre>
 * slot                                     the timer
 * released, or free                        waits
 * dead, with an ordinal as its time        was appended, if the stream has reached that ordinal
 * done, or left out of a packed chunk      was cancelled or appended
 * in no chunk                              waits, unless the last sync had passed it
 * </pre>
 */
final class OldShelf implements AutoCloseable {
    private static final int DUE_TAG = 6;

    private final Disk disk;
    private final Path group;
    private final long serial;
    private final boolean unrecovered;
    private final long firstUnsynced;
    private final StreamLog log;
    private final long lastOrdinal;
    private final KeptSegments kept;
    private final MappedFiles<PendingChunk> chunks = new MappedFiles<>();
    private final MappedFiles<PendingChunk> successors = new MappedFiles<>();
    private long ordinal;
    private @Nullable ScheduledEntry timer;

    /** Its log and kept segments are read from {@code converted}, where they are in today's layout. */
    OldShelf(StoreContext readOnly, Path directory, Path converted, long serial, boolean unrecovered) {
        this.disk = readOnly.disk();
        this.group = directory.resolve("g" + serial);
        this.serial = serial;
        this.unrecovered = unrecovered;
        this.kept = new KeptSegments(disk, converted.resolve("g" + serial), serial);
        this.firstUnsynced =
                CursorWord.ordinal(checkpointOf(disk, group.resolve("group"), FileHeader.GROUP, 512, 8)[0]);
        StreamLog opened = StreamLog.open(readOnly, converted, serial, () -> "shelf", Upkeep.NONE);
        if (opened == null) {
            throw Failures.missing(directory.resolve("stream"));
        }
        this.log = opened;
        try {
            if (unrecovered) {
                log.showOnlySoundPrefix();
            }
            this.lastOrdinal = log.lastOrdinal();
        } catch (RuntimeException e) {
            log.close();
            throw e;
        }
    }

    static long[] checkpointOf(Disk disk, Path file, FileHeader kind, int offset, int words) {
        try (MappedRegion region = kind.mapExisting(disk, file)) {
            return Failures.intact(new TwinRecord(region.buffer(), offset, words), region);
        }
    }

    ScheduledEntry timer() {
        return Objects.requireNonNull(timer);
    }

    /** Moves to the next timer that waits, given the stream's entries up to {@code appendedUpTo}; false if there is none. */
    boolean advance(long appendedUpTo) {
        while (++ordinal <= lastOrdinal) {
            try (PendingChunk chunk = pin(chunks, PendingChunk.SUFFIX)) {
                if (chunk == null && ordinal < firstUnsynced) {
                    ordinal =
                            Math.min(firstUnsynced, PendingChunk.firstOrdinalOf(PendingChunk.rankOf(ordinal) + 1)) - 1;
                } else if (chunk == null ? load(null) : loadIfWaiting(chunk, appendedUpTo)) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean loadIfWaiting(PendingChunk chunk, long appendedUpTo) {
        int slot = chunk.slotOf(ordinal);
        long state = slot < 0 ? SlotState.DONE : chunk.state(slot);
        if (state == SlotState.FROZEN) {
            try (PendingChunk successor = pin(successors, PendingChunk.SUCCESSOR_SUFFIX)) {
                return successor != null && !successor.equals(chunk) && loadIfWaiting(successor, appendedUpTo);
            }
        }
        return switch (SlotState.kind(state)) {
            case SlotState.FREE -> ordinal >= firstUnsynced && load(null);
            case SlotState.RELEASED -> load(new StreamId(0, chunk.idSequence(slot)));
            case SlotState.DEAD ->
                SlotState.millis(state) > appendedUpTo && load(new StreamId(0, chunk.idSequence(slot)));
            default -> false;
        };
    }

    /** Null if there is no such chunk, or a power loss took one that had never been synced. */
    private @Nullable PendingChunk pin(MappedFiles<PendingChunk> mapped, String suffix) {
        long rank = PendingChunk.rankOf(ordinal);
        PendingChunk chunk = mapped.pin(rank);
        if (chunk != null) {
            return chunk;
        }
        mapped.closeAll();
        Path file = group.resolve(rank + suffix);
        boolean mayBeTorn = unrecovered && (ordinal >= firstUnsynced || suffix.equals(PendingChunk.SUCCESSOR_SUFFIX));
        MappedRegion region = mayBeTorn
                ? Staging.mapIfSound(disk, FileHeader.PENDING, file, serial, rank)
                : FileHeader.PENDING.map(disk, file, serial, rank);
        return region == null ? null : mapped.addAndPin(new PendingChunk(rank, region));
    }

    /** With the slot's {@code id}, it also looks in the kept segments. */
    private boolean load(@Nullable StreamId id) {
        try (LogCursor cursor = log.borrowCursor()) {
            if (cursor.loadLive(ordinal)) {
                return take(cursor.node());
            }
        }
        NodeCursor node = new NodeCursor();
        try (Segment segment = id == null ? null : kept.load(node, ordinal, id)) {
            if (segment == null && id != null) {
                throw new DamagedStoreException(group, ordinal, "an entry that was scheduled here is gone");
            }
            return segment != null && take(node);
        }
    }

    private boolean take(NodeCursor entry) {
        Instant due = Instant.ofEpochMilli(EntryTags.varints(entry, DUE_TAG)[0]);
        timer = new ScheduledEntry(entry.sequence(), due, new EntryWindow(entry, Upkeep.NONE).toFields());
        return true;
    }

    @Override
    public void close() {
        chunks.closeAll();
        successors.closeAll();
        kept.unmap();
        log.close();
    }
}
