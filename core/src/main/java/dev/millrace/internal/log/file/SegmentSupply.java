package dev.millrace.internal.log.file;

import dev.millrace.StoreFullException;
import dev.millrace.StreamSettings;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.platform.ChoreQueue;
import dev.millrace.internal.platform.Space;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Makes segments on the housekeeper's thread, before this process's writer reaches them. */
public final class SegmentSupply {
    // Segments that fill faster than this are made two ahead, so that the housekeeper never waits to be asked.
    private static final long BRISK_NS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Segments segments;
    private final ChoreQueue.Chore making;
    private volatile @Nullable Segment writersSegment;
    private volatile long lastMade = -1;

    // The housekeeper's own.
    private long askedAtNs = System.nanoTime() - BRISK_NS;

    /** {@code owner} keeps the log mapped. */
    public SegmentSupply(Segments segments, RefCounted owner) {
        this.segments = segments;
        making = segments.store().promptChores().chore(owner, this::makeAhead);
    }

    /** Asks for the segments after the writer's; null when there is no writer any more. */
    public void writerIsIn(@Nullable Segment segment) {
        writersSegment = segment;
        if (segment != null) {
            making.request();
        }
    }

    /** Makes a segment for the reserve, unless the log has reached it. Any process may. */
    public void reserve(long rank, int capacity) {
        if (rank > segments.tail() && !segments.exists(rank)) {
            segments.create(rank, capacity);
            segments.control().hints().countReservation();
            try (Segment made = segments.pinFile(rank)) {
                if (made != null) {
                    // Now, and not in the middle of the day.
                    segments.store().flusher().flush(made.region());
                }
            }
        }
    }

    /** Takes the writer's faults for a segment that is mapped. On a disk, write-back would undo that. */
    public void touchIfLasting(long rank) {
        try (Segment segment = segments.store().space().isInMemory() ? segments.pinIfMapped(rank) : null) {
            if (segment != null) {
                segment.touchForWriting(segments.store().space());
            }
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
        int ahead = now - askedAtNs < BRISK_NS && !current.isSmall() ? 2 : 1;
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
        // One that is too small is only passed over.
        if (segment != null && rank > lastMade && segment.capacity() - segment.recordsOffset() >= neededBytes) {
            // In one sweep this costs a sixth of what the writer's own faults would.
            segment.touchForWriting(segments.store().space());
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

    public long largestSegment() {
        StreamSettings settings = segments.control().settings();
        long largest =
                Math.min(settings.maxSegmentBytes(), segments.store().space().largestUsefulSegment());
        return settings.retainBytes() == 0 ? largest : Math.min(largest, settings.retainBytes() / 4);
    }
}
