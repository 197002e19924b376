package dev.millrace.internal.log;

import dev.millrace.StreamId;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.platform.Failures;
import dev.millrace.internal.platform.FileHeader;
import dev.millrace.internal.platform.MappedFiles;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Finds and maps a log's segments. Thread-safe. */
public final class Segments {
    private static final int REMEMBERED = 1024;

    private final StreamLog log;
    private final MappedFiles<Segment> mapped = new MappedFiles<>();

    // Segments by rank modulo the length, kept for their starts even after they are unmapped.
    private volatile @Nullable Segment[] remembered = new Segment[4];

    Segments(StreamLog log) {
        this.log = log;
    }

    public Path fileOf(long rank) {
        return log.directory().resolve(rank + Segment.SUFFIX);
    }

    /** Pins a segment that the log has reached; null if it has been trimmed away. */
    public @Nullable Segment pin(long rank) {
        Segment segment = pinFile(rank);
        // A writer that stalled while making this segment can link it after it was unlinked, so check afterwards.
        if (rank < log.firstSegment()) {
            if (segment != null) {
                segment.close();
            }
            return null;
        }
        if (segment == null) {
            log.requireNotDeleted();
            throw Failures.missing(fileOf(rank));
        }
        try {
            if (!segment.isStartLoaded()) {
                if (log.control().get(LogControl.HIGHEST_TOMBSTONE) > 0 && log.isRecovered()) {
                    segment.tombstones().verify();
                }
                segment.loadStart();
            }
            return segment;
        } catch (RuntimeException e) {
            segment.close();
            throw e;
        }
    }

    /** Pins this segment, or the first that is left if it has been trimmed away. */
    public Segment pinFrom(long rank) {
        Segment segment = pin(rank);
        while (segment == null) {
            segment = pin(log.firstSegment());
        }
        return segment;
    }

    /** Pins a segment's file, whether or not the log has reached it; null if there is none. */
    public @Nullable Segment pinFile(long rank) {
        Segment segment = mapped.pin(rank);
        if (segment != null) {
            return segment;
        }
        MappedRegion region = FileHeader.SEGMENT.map(log.store().disk(), fileOf(rank), log.serial(), rank);
        return region == null ? null : mapped.addAndPin(new Segment(rank, region));
    }

    @Nullable
    Segment pinIfMapped(long rank) {
        return mapped.pin(rank);
    }

    /** Pins the segment that holds this ordinal, or the first or last if none does. */
    public Segment pinHolding(long ordinal) {
        long lowest = log.firstSegment();
        long highest = log.tailSegment();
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
    Segment pinHolding(long millis, long sequence) {
        long highest = log.tailSegment();
        long lowest =
                Math.max(log.firstSegment(), Math.min(highest, log.control().get(LogControl.ORDERED_FROM_SEGMENT)));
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
        if (known.length < REMEMBERED && known.length <= log.tailSegment() - log.firstSegment()) {
            known = remembered = new Segment[REMEMBERED];
        }
        try (Segment pinned = pin(rank)) {
            known[(int) rank & (known.length - 1)] = pinned;
            return pinned;
        }
    }

    /** Unmaps trimmed segments as soon as nobody here reads them, so that the kernel can free their space. */
    public void forgetTrimmed() {
        long first = log.firstSegment();
        mapped.forget(segment -> segment.rank() < first);
    }

    /** Keeps the segments that were made ready ahead, however long they wait. */
    public void closeIdle() {
        mapped.closeIdle(log.tailSegment());
    }

    /** Forgets every mapping. */
    public void closeAll() {
        mapped.closeAll();
        remembered = new Segment[4];
    }
}
