package dev.millrace.internal.log.file;

import dev.millrace.StreamId;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.MappedFiles;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Finds and maps a log's segments. Thread-safe. */
public final class Segments {
    private static final int REMEMBERED = 1024;

    private final StoreContext store;
    private final Path directory;
    private final long serial;
    private final LogControl control;
    private final MappedFiles<Segment> mapped = new MappedFiles<>();

    // Segments by rank modulo the length, kept for their starts even after they are unmapped.
    private volatile @Nullable Segment[] remembered = new Segment[4];

    // For a read-only view of a log that nobody has recovered yet.
    private volatile long checkpointedFirst;
    private volatile @Nullable LogEnd unrecoveredEnd;

    public Segments(StoreContext store, Path directory, long serial, LogControl control) {
        this.store = store;
        this.directory = directory;
        this.serial = serial;
        this.control = control;
    }

    public StoreContext store() {
        return store;
    }

    public LogControl control() {
        return control;
    }

    public boolean isRecovered() {
        return control.incarnation() == store.incarnation();
    }

    public long first() {
        return Math.max(checkpointedFirst, control.firstSegment());
    }

    /** The last segment, or one before it if its writer died while rolling. */
    public long tail() {
        LogEnd end = unrecoveredEnd();
        return end != null ? end.segment() : control.tailSegment();
    }

    /** Hides the segments that recovery would unlink. */
    public void startAtCheckpoint() {
        checkpointedFirst = control.checkpoints().latest().firstSegment();
    }

    /** Hides what follows {@code end}, until some writable opening has recovered the log. */
    public void endAt(LogEnd end) {
        unrecoveredEnd = end;
        closeAll();
    }

    public @Nullable LogEnd unrecoveredEnd() {
        LogEnd end = unrecoveredEnd;
        return end == null || isRecovered() ? null : end;
    }

    /** Notes that a hot thread did the housekeeper's work, and wakes that, so that it does not have to again. */
    public void countStall() {
        store.promptChores().hurry();
        if (!store.isReadOnly()) {
            control.counter(LogControl.Counter.HOT_THREAD_STALLS).increment();
        }
    }

    /** Makes the file of a segment that the log has yet to reach, unless it is there. */
    void create(long rank, int capacity) {
        store.disk().create(fileOf(rank), Segment.newHead(serial, rank, capacity, false), capacity);
    }

    public Path fileOf(long rank) {
        return directory.resolve(rank + Segment.SUFFIX);
    }

    /** Whether a segment has been made. Far cheaper than failing to map it. */
    boolean exists(long rank) {
        return mapped.contains(rank) || Files.exists(fileOf(rank));
    }

    /** Pins a segment that the log has reached; null if it has been trimmed away. */
    public @Nullable Segment pin(long rank) {
        Segment segment = pinFile(rank);
        // A writer that stalled while making this segment can link it after it was unlinked, so check afterwards.
        if (rank < first()) {
            if (segment != null) {
                segment.close();
            }
            return null;
        }
        if (segment == null) {
            control.requireNotDeleted();
            throw Failures.missing(fileOf(rank));
        }
        try {
            if (!segment.isStartLoaded()) {
                if (control.deletions().highestTombstone() > 0 && isRecovered()) {
                    segment.tombstones().verify();
                }
                segment.loadStart();
            }
            return segment;
        } catch (RuntimeException | Error e) {
            segment.close();
            throw e;
        }
    }

    /** Pins this segment, or the first that is left if it has been trimmed away. */
    public Segment pinFrom(long rank) {
        Segment segment = pin(rank);
        while (segment == null) {
            segment = pin(first());
        }
        return segment;
    }

    /** Pins a segment's file, whether or not the log has reached it; null if there is none. */
    public @Nullable Segment pinFile(long rank) {
        Segment segment = mapped.pin(rank);
        if (segment != null) {
            return segment;
        }
        MappedRegion region = FileHeader.SEGMENT.map(store.disk(), fileOf(rank), serial, rank);
        return region == null ? null : mapped.addAndPin(new Segment(rank, region));
    }

    @Nullable
    public Segment pinIfMapped(long rank) {
        return mapped.pin(rank);
    }

    /** Pins the segment that holds this ordinal, or the first or last if none does. */
    public Segment pinHolding(long ordinal) {
        long lowest = first();
        long highest = tail();
        while (lowest < highest) {
            long middle = (lowest + highest + 1) >>> 1;
            Segment start = startOf(middle);
            if (start == null || start.firstOrdinal() <= ordinal) {
                lowest = middle;
            } else {
                highest = middle - 1;
            }
        }
        return pinFrom(lowest);
    }

    /** Pins the segment that holds, or will hold, the first entry at or above this ID. */
    public Segment pinHolding(long millis, long sequence) {
        long highest = tail();
        long lowest = Math.max(first(), Math.min(highest, control.orderedFromSegment()));
        while (lowest < highest) {
            long middle = (lowest + highest + 1) >>> 1;
            Segment start = startOf(middle);
            if (start == null
                    || StreamId.compare(start.precedingMillis(), start.precedingSequence(), millis, sequence) < 0) {
                lowest = middle;
            } else {
                highest = middle - 1;
            }
        }
        return pinFrom(lowest);
    }

    /** A segment that is not pinned, of which only the start may be read; null if it has been trimmed away. */
    public @Nullable Segment startOf(long rank) {
        @Nullable Segment[] known = remembered;
        Segment segment = known[(int) rank & (known.length - 1)];
        if (segment != null && segment.rank() == rank && segment.firstOrdinal() != 0) {
            return segment;
        }
        if (known.length < REMEMBERED && known.length <= tail() - first()) {
            known = remembered = new Segment[REMEMBERED];
        }
        try (Segment pinned = pin(rank)) {
            known[(int) rank & (known.length - 1)] = pinned;
            return pinned;
        }
    }

    /** Unmaps trimmed segments as soon as nobody here reads them, so that the kernel can free their space. */
    public void forgetTrimmed() {
        long first = first();
        mapped.forget(segment -> segment.rank() < first);
    }

    /** As {@link #forgetTrimmed} and, with {@code idleToo}, for idle ones. Those made ready ahead stay, however long they wait. */
    public void unmap(boolean idleToo) {
        forgetTrimmed();
        if (idleToo) {
            mapped.closeIdle(tail());
        }
    }

    /** Forgets every mapping. */
    public void closeAll() {
        mapped.closeAll();
        remembered = new Segment[4];
    }
}
