package dev.millrace.internal.log.file;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.threads.ChoreQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Has the housekeeper map segments ahead of this process's readers. */
public final class ReadAhead {
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(1);

    // A reader replays this much while the housekeeper does one round.
    private static final int BACKLOG_AHEAD_BYTES = 32 << 20;

    private final Segments segments;
    private final ChoreQueue.Chore mapping;
    private final AtomicLong wanted = new AtomicLong(-1);

    // The housekeeper's own.
    private long awaited = -1;
    private long awaitedSinceNs;

    /** {@code owner} keeps the log mapped. */
    public ReadAhead(Segments segments, RefCounted owner) {
        this.segments = segments;
        mapping = segments.store().promptChores().chore(owner, this::mapAhead);
    }

    public void readerIsIn(Segment segment) {
        if (wanted.get() != segment.rank() + 1) {
            wanted.set(segment.rank() + 1);
            mapping.request();
        }
    }

    private boolean mapAhead() {
        long rank = wanted.get();
        long nowNs = System.nanoTime();

        if (rank != awaited) {
            awaited = rank;
            awaitedSinceNs = nowNs;
            // Before anything can end this round: a reader that trimming has overtaken holds the most.
            segments.forgetTrimmed();
        }
        if (segments.control().isDeleted() || rank < segments.first()) {
            return false;
        }
        try {
            int size = map(rank);
            if (size == 0) {
                return nowNs - awaitedSinceNs < PATIENCE_NS;
            }
            for (long bytes = size; size > 0 && bytes < BACKLOG_AHEAD_BYTES && rank < segments.tail(); bytes += size) {
                size = map(++rank);
            }

        } catch (DamagedStoreException theReadersToReport) {
            return false;
        }
        return false;
    }

    /** Maps a segment and takes the faults of reading it. Returns its size, or 0 if there is none to be had. */
    public int map(long rank) {
        // Recovery replaces the segments beyond the tail, so a mapping made before it could be of the wrong file.
        if (rank > segments.tail() && !(segments.isRecovered() && segments.exists(rank))) {
            return 0;
        }
        try (Segment segment = segments.pinFile(rank)) {
            if (segment == null) {
                return 0;
            }
            segment.touchOnce();
            return segment.capacity();
        }
    }
}
