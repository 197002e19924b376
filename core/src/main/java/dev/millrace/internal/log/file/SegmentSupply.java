package dev.millrace.internal.log.file;

import dev.millrace.StoreFullException;
import dev.millrace.StreamSettings;
import dev.millrace.internal.files.Space;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.threads.ChoreQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Makes segments on the housekeeper's thread, before this process's writer reaches them. */
public final class SegmentSupply {
    // Segments that fill faster than this are made two ahead, so that the housekeeper never waits to be asked.
    private static final long BRISK_NS = TimeUnit.MILLISECONDS.toNanos(250);

    // Segments that fill faster than this can outrun one thread that makes them.
    private static final long RUSHED_NS = TimeUnit.MILLISECONDS.toNanos(30);

    private final Segments segments;
    private final ChoreQueue.Chore making;
    private final ChoreQueue.Chore helping;
    // By a segment's rank, so that a writer that catches up waits for the one being made, and does not make it again.
    private final ReentrantLock[] turns = {new ReentrantLock(), new ReentrantLock()};
    private volatile @Nullable Segment writersSegment;

    // The housekeeper's own.
    private long askedAtNs = System.nanoTime() - BRISK_NS;

    /** {@code owner} keeps the log mapped. */
    public SegmentSupply(Segments segments, RefCounted owner) {
        this.segments = segments;
        making = segments.store().promptChores().chore(owner, this::makeAhead);
        helping = segments.store().slowChores().chore(owner, () -> makeAhead(3));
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
            if (segment != null && !segment.isReadyForWriter()) {
                segment.touchForWriting(segments.store().space());
            }
        }
    }

    /** Pins this segment for the writer, making it if the housekeeper has not; null if there is no room for it. */
    @Nullable
    public Segment pinForWriter(long rank, int previousCapacity, long neededBytes) {
        Segment mapped = segments.pinIfMapped(rank);
        if (mapped != null && mapped.isReadyForWriter()) {
            return mapped;
        }
        CloseHelper.close(mapped);
        turnOf(rank).lock();
        try {
            Segment made = pinReady(rank, previousCapacity, neededBytes);

            if (made != null) {
                segments.countStall();
            }
            return made;
        } finally {
            turnOf(rank).unlock();
        }
    }

    /** Makes a segment in the margin: a small one, since many may need that, and it comes back only once it is all trimmed. */
    public @Nullable Segment borrow(long rank, long neededBytes, boolean forLane) {
        Space space = segments.store().space();
        segments.control().hints().setBorrowedSegment(rank);
        // A lane leaves room for its entries to be sequenced, or it could never be emptied.
        long room = space.room(true) - (forLane ? space.margin() / 4 : 0);
        return make(rank, neededBytes, Math.min(space.margin() / 32, largestSegment()), room);
    }

    private ReentrantLock turnOf(long rank) {
        return turns[(int) rank & 1];
    }

    private boolean makeAhead() {
        Segment current = writersSegment;
        long sinceNs = current == null || current.isSmall() ? Long.MAX_VALUE : System.nanoTime() - askedAtNs;
        askedAtNs = System.nanoTime();
        if (sinceNs < RUSHED_NS) {
            helping.request();
            segments.store().slowChores().wake();
        }
        return makeAhead(sinceNs < BRISK_NS ? 2 : 1);
    }

    /** Passes over one that another thread is making. */
    private boolean makeAhead(int count) {
        Segment current = writersSegment;
        if (current == null || segments.control().isDeleted()) {
            return false;
        }
        int capacity = current.capacity();
        for (long rank = current.rank() + 1; rank <= current.rank() + count; rank++) {
            if (turnOf(rank).tryLock()) {
                try (Segment next = pinReady(rank, capacity, 0)) {
                    if (next == null) {
                        break;
                    }
                    capacity = next.capacity();
                } finally {
                    turnOf(rank).unlock();
                }
            }
        }
        return false;
    }

    private @Nullable Segment pinReady(long rank, int previousCapacity, long neededBytes) {
        Segment segment = pinOrMake(rank, previousCapacity, neededBytes);
        // One that is too small is only passed over.
        if (segment != null
                && !segment.isReadyForWriter()
                && segment.capacity() - segment.recordsOffset() >= neededBytes) {
            // In one sweep this costs a sixth of what the writer's own faults would.
            segment.touchForWriting(segments.store().space());
        }
        return segment;
    }

    private @Nullable Segment pinOrMake(long rank, int previousCapacity, long neededBytes) {
        Segment present = segments.pinFile(rank);
        if (present != null || rank < segments.tail()) {
            return present;
        }
        long usual = Math.min(2L * previousCapacity, largestSegment());
        return make(rank, neededBytes, usual, segments.store().space().room(false));
    }

    private @Nullable Segment make(long rank, long neededBytes, long usual, long room) {
        long least = Segment.capacityFor(neededBytes);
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
