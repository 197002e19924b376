package dev.millrace.internal.log.file;

import java.util.Arrays;
import java.util.stream.LongStream;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/** Knows which segments have tombstones, and how many, so that counting entries need not visit the rest. Thread-safe. */
public final class TombstoneCensus {
    /**
     * Never changed once it is shared.
     *
     * @param sums the tombstones in the segments before each rank, and last in all
     * @param unsettled segments in which a delete was under way, which must be read each time
     */
    @SuppressWarnings("ArrayRecordComponent")
    private record Tally(long changes, long[] ranks, long[] sums, long[] unsettled) {
        int placeOf(long rank) {
            int found = Arrays.binarySearch(ranks, rank);
            return found < 0 ? -1 - found : found;
        }

        long between(long first, long last) {
            return sums[placeOf(last + 1)] - sums[placeOf(first)];
        }
    }

    private static final Tally NONE = new Tally(0, new long[0], new long[1], new long[0]);

    private final Segments segments;
    private final Deletions deletions;
    private volatile Tally known = NONE;

    public TombstoneCensus(Segments segments) {
        this.segments = segments;
        this.deletions = segments.control().deletions();
    }

    /** The tombstones in these segments, both included. It allocates only if there has been a delete since the last call. */
    public long between(long first, long last) {
        return current().between(first, last);
    }

    /** The segments that may have tombstones, in order. */
    public LongStream ranks() {
        return Arrays.stream(current().ranks);
    }

    private Tally current() {
        long changes = deletions.changes();
        Tally tally = known;
        if (tally.changes != changes || hasUnsettledChanged(tally)) {
            long[] changed = changedSince(tally, changes);
            tally = known = changed == null ? recount(NONE, changes, everySegment()) : recount(tally, changes, changed);
        }
        return tally;
    }

    private boolean hasUnsettledChanged(Tally tally) {
        for (long rank : tally.unsettled) {
            try (Segment segment = segments.pin(rank)) {
                if (segment == null || segment.tombstones().countAll() != tally.between(rank, rank)) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Null if the trail does not reach that far back. */
    private long @Nullable [] changedSince(Tally tally, long changes) {
        if (Long.compareUnsigned(changes - tally.changes, Deletions.TRAIL_LENGTH) > 0) {
            return null;
        }
        long[] changed = LongStream.concat(
                        Arrays.stream(tally.unsettled),
                        LongStream.rangeClosed(tally.changes + 1, changes).map(deletions::segmentOf))
                .sorted()
                .distinct()
                .toArray();
        return changed.length > 0 && (changed[0] == Deletions.UNKNOWN || changed[changed.length - 1] > segments.tail())
                ? null
                : changed;
    }

    private long[] everySegment() {
        try (Segment last = segments.pinHolding(deletions.highestTombstone())) {
            return LongStream.rangeClosed(segments.first(), last.rank()).toArray();
        }
    }

    private Tally recount(Tally earlier, long changes, long[] changed) {
        LongArrayList unsettled = new LongArrayList();
        long[] ranks = new long[earlier.ranks.length + changed.length];
        long[] sums = new long[ranks.length + 1];
        int size = 0;
        int old = earlier.placeOf(segments.first());
        for (int next = 0; next < changed.length || old < earlier.ranks.length; ) {
            boolean reads =
                    old == earlier.ranks.length || (next < changed.length && changed[next] <= earlier.ranks[old]);
            long rank = reads ? changed[next++] : earlier.ranks[old];
            long count = reads ? read(rank, unsettled) : earlier.sums[old + 1] - earlier.sums[old];
            old += old < earlier.ranks.length && earlier.ranks[old] == rank ? 1 : 0;
            if (count > 0) {
                ranks[size] = rank;
                sums[size + 1] = sums[size] + count;
                size++;
            }
        }
        return new Tally(changes, Arrays.copyOf(ranks, size), Arrays.copyOf(sums, size + 1), unsettled.toLongArray());
    }

    private long read(long rank, LongArrayList unsettled) {
        try (Segment segment = segments.pin(rank)) {
            if (segment != null && segment.tombstones().isChanging()) {
                unsettled.addLong(rank);
            }
            return segment == null ? 0 : segment.tombstones().countAll();
        }
    }
}
