package dev.millrace.internal.log.file;

import dev.millrace.DamagedStoreException;
import dev.millrace.StoreFullException;
import dev.millrace.StreamSettings;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.platform.ChoreQueue;
import dev.millrace.internal.platform.Space;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Gets segments ready on the housekeeper's thread before hot threads reach them: it makes them for this process's writer,
 * and maps them for its readers.
 */
public final class SegmentSupply {
    // Segments that fill faster than this are made two ahead, so that the housekeeper never waits to be asked.
    private static final long BRISK_NS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long READER_PATIENCE_NS = TimeUnit.SECONDS.toNanos(1);
    // A reader replays this much in about the longest time that the housekeeper sleeps.
    private static final int BACKLOG_AHEAD_BYTES = 32 << 20;

    private final Segments segments;
    private final ChoreQueue.Chore making;
    private final ChoreQueue.Chore mapping;
    private final AtomicLong wantedByReaders = new AtomicLong(-1);
    private volatile @Nullable Segment writersSegment;
    private volatile long lastMade = -1;

    // The housekeeper's own.
    private long askedAtNs = System.nanoTime() - BRISK_NS;
    private long awaited = -1;
    private long awaitedSinceNs;

    /** {@code owner} keeps the log mapped. */
    public SegmentSupply(Segments segments, RefCounted owner) {
        this.segments = segments;
        making = segments.store().promptChores().chore(owner, this::makeAhead);
        mapping = segments.store().promptChores().chore(owner, this::mapAhead);
    }

    /** Asks for the segments after the writer's; null when there is no writer any more. */
    public void writerIsIn(@Nullable Segment segment) {
        writersSegment = segment;
        if (segment != null) {
            making.request();
        }
    }

    public void readerIsIn(Segment segment) {
        if (wantedByReaders.get() != segment.rank() + 1) {
            wantedByReaders.set(segment.rank() + 1);
            mapping.request();
        }
    }

    /** Pins this segment for the writer, making it if the housekeeper has not; null if there is no room for it. */
    @Nullable
    public Segment pinForWriter(long rank, int previousCapacity, long neededBytes) {
        Segment ready = rank <= lastMade ? segments.pinIfMapped(rank) : null;
        if (ready != null) {
            return ready;
        }
        Segment made = pinReady(rank, previousCapacity, neededBytes);
        if (made != null) {
            segments.countStall();
        }
        return made;
    }

    private boolean makeAhead() {
        Segment current = writersSegment;
        if (current == null || segments.control().isDeleted()) {
            return false;
        }
        long now = System.nanoTime();
        int ahead = now - askedAtNs < BRISK_NS && current.lookAheadOffset() == current.recordsOffset() ? 2 : 1;
        askedAtNs = now;
        int capacity = current.capacity();
        for (long rank = current.rank() + 1; rank <= current.rank() + ahead; rank++) {
            try (Segment next = pinReady(rank, capacity, 0)) {
                if (next == null) {
                    break;
                }

                capacity = next.capacity();
            }
        }
        return false;
    }

    // Synchronized so that a writer that catches up waits for the segment being made, and does not make it again.
    private synchronized @Nullable Segment pinReady(long rank, int previousCapacity, long neededBytes) {
        Segment segment = pinOrMake(rank, previousCapacity, neededBytes);
        if (segment != null && rank > lastMade) {
            // In one sweep this costs a sixth of what the writer's own faults would.
            segments.store().space().touchForWriting(segment.region());
            lastMade = rank;
        }
        return segment;
    }

    private @Nullable Segment pinOrMake(long rank, int previousCapacity, long neededBytes) {
        Segment present = segments.pinFile(rank);
        if (present != null || rank < segments.tail()) {
            return present;
        }
        Space space = segments.store().space();
        long least = Segment.capacityFor(neededBytes);
        long usual = Math.min(2L * previousCapacity, largestSegment());
        long room = space.roomForEntries();
        if (room < least) {
            return null;
        }
        int capacity = (int) Math.max(least, Math.min(usual, room) & -MappedRegion.PAGE_BYTES);
        try {
            segments.create(rank, capacity);
        } catch (StoreFullException takenMeanwhile) {
            return null;
        }
        return segments.pinFile(rank);
    }

    private long largestSegment() {
        StreamSettings settings = segments.control().settings();
        long largest =
                Math.min(settings.maxSegmentBytes(), segments.store().space().largestUsefulSegment());
        return settings.retainBytes() == 0 ? largest : Math.min(largest, settings.retainBytes() / 4);
    }

    private boolean mapAhead() {
        long rank = wantedByReaders.get();
        if (rank != awaited) {
            awaited = rank;
            awaitedSinceNs = System.nanoTime();
        }
        // Recovery replaces the segments beyond the tail, so a mapping made before it could be of the wrong file.
        if (segments.control().isDeleted()
                || rank < segments.first()
                || (rank > segments.tail() && !segments.isRecovered())) {
            return false;
        }
        try {
            int size = mapForReaders(rank);
            if (size == 0) {
                return System.nanoTime() - awaitedSinceNs < READER_PATIENCE_NS;
            }
            for (long bytes = size; size > 0 && bytes < BACKLOG_AHEAD_BYTES && rank < segments.tail(); bytes += size) {
                size = mapForReaders(++rank);
            }
        } catch (DamagedStoreException theReadersToReport) {
            return false;
        }
        segments.forgetTrimmed();
        return false;
    }

    /** Returns the segment's size, or 0 if there is no such file. */
    private int mapForReaders(long rank) {
        try (Segment segment = segments.pinFile(rank)) {
            if (segment == null) {
                return 0;
            }
            if (rank > lastMade || rank < segments.tail()) {
                segment.touchOnce();
            }
            return segment.capacity();
        }
    }
}
