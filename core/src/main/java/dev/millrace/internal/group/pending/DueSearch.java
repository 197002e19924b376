package dev.millrace.internal.group.pending;

import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.slot.Bounds;
import dev.millrace.internal.group.slot.DueQueue;
import org.jspecify.annotations.Nullable;

/**
 * Searches a pending list by due time, for one thread. Above the chunks' own indexes are 32 {@link Bounds} in the group's
 * file, each for the chunks of one rank modulo 32. A chunk that is being moved is scanned.
 */
public final class DueSearch {

    private final Chunks chunks;
    private final GroupControl control;
    private final SlotCursor slots;
    private boolean scanned;

    public DueSearch(Chunks chunks, SlotCursor slots) {
        this.chunks = chunks;
        this.control = chunks.control();
        this.slots = slots;
    }

    /** Whether the last {@link #earliest} had to scan, so that asking again for each due time would be slow. */
    public boolean hasScanned() {
        return scanned;
    }

    /** The lowest key in the queue, or {@link DueQueue#NEVER}. */
    public long earliest(DueQueue queue) {
        scanned = false;
        Bounds buckets = control.dueBounds(queue);
        while (true) {
            long bound = buckets.lowest(0, GroupControl.BUCKETS);
            if (bound == DueQueue.NEVER) {
                return bound;
            }
            int bucket = buckets.find(0, GroupControl.BUCKETS, bound);
            if (bucket >= 0) {
                long word = buckets.word(bucket);
                long found = earliestIn(queue, 1 << bucket, bound);
                if (found <= bound) {
                    return found;
                }
                buckets.replace(bucket, word, found);
            }
        }
    }

    private long earliestIn(DueQueue queue, int buckets, long upTo) {
        long earliest = DueQueue.NEVER;
        for (long rank = nextRank(0, buckets); rank != Chunks.NONE; rank = nextRank(rank + 1, buckets)) {
            PendingChunk chunk = enter(rank);
            long found = chunk == null ? DueQueue.NEVER : chunk.index().earliest(queue, upTo);
            // Asked afterwards: a slot that has been frozen is in no queue.
            if (chunk != null && chunk.isSuperseded()) {
                found = DueQueue.NEVER;
                long end = PendingChunk.firstOrdinalOf(rank + 1);
                for (long ordinal = slots.nextBelow(chunk.firstOrdinal(), end);
                        ordinal != SlotCursor.NONE;
                        ordinal = slots.nextBelow(ordinal + 1, end)) {
                    found = Math.min(found, queue.keyOf(slots.state()));
                }
                scanned |= found != DueQueue.NEVER;
            }
            earliest = Math.min(earliest, found);
        }
        return earliest;
    }

    private @Nullable PendingChunk enter(long rank) {
        PendingChunk chunk = slots.enter(rank);
        if (chunk == null || !chunk.isSuperseded() || chunks.stillHasName(chunk)) {
            return chunk;
        }
        slots.unpin();
        return slots.enter(rank);
    }

    /** Finds the queue's first record from {@code from} on whose key is at most {@code upTo}, as {@link SlotCursor#next} does. */
    public long next(DueQueue queue, long from, long upTo) {
        int buckets = 0;
        for (int bucket = 0; bucket < GroupControl.BUCKETS; bucket++) {
            buckets |= control.dueBounds(queue).key(bucket) <= upTo ? 1 << bucket : 0;
        }
        for (long rank = nextRank(PendingChunk.rankOf(from), buckets);
                rank != Chunks.NONE;
                rank = nextRank(rank + 1, buckets)) {
            long end = PendingChunk.firstOrdinalOf(rank + 1);
            for (long ordinal = candidate(queue, rank, from, upTo);
                    ordinal != SlotCursor.NONE;
                    ordinal = ordinal + 1 < end ? candidate(queue, rank, ordinal + 1, upTo) : SlotCursor.NONE) {
                if (queue.keyOf(slots.state()) <= upTo) {
                    return ordinal;
                }
            }
        }
        return SlotCursor.NONE;
    }

    private long candidate(DueQueue queue, long rank, long from, long upTo) {
        PendingChunk chunk = enter(rank);
        if (chunk == null) {
            return SlotCursor.NONE;
        }
        int slot = chunk.index().next(queue, chunk.slotFrom(from), upTo);
        if (chunk.isSuperseded()) {
            return slots.nextBelow(Math.max(from, chunk.firstOrdinal()), chunk.endOrdinal());
        }
        if (slot == DueIndex.NONE) {
            return SlotCursor.NONE;
        }
        long ordinal = chunk.ordinalOf(slot);
        slots.locate(ordinal);
        return ordinal;
    }

    /** The first chunk from this one on that is in one of these buckets, or {@link Chunks#NONE}. */
    private long nextRank(long from, int buckets) {
        long last = buckets == 0 ? -1 : PendingChunk.rankOf(control.recordsEnd() - 1);
        for (long rank = from; rank != Chunks.NONE; ) {
            long wanted =
                    rank + Integer.numberOfTrailingZeros(Integer.rotateRight(buckets, GroupControl.bucketOf(rank)));
            rank = wanted > last ? Chunks.NONE : chunks.firstFrom(wanted);
            if (rank == wanted) {
                return rank;
            }
        }
        return Chunks.NONE;
    }
}
