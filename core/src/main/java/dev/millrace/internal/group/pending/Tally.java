package dev.millrace.internal.group.pending;

import dev.millrace.internal.group.slot.SlotState;
import java.util.function.LongPredicate;
import org.agrona.collections.Long2LongHashMap;

/** Sums up the records in a range of ordinals. Once it has grown, it allocates nothing. */
public final class Tally {
    private static final long NEVER = Long.MAX_VALUE;

    private final Long2LongHashMap bySort = new Long2LongHashMap(0);
    private long firstOpen = NEVER;
    private long lastOpen;
    private long firstToClaim = NEVER;

    /** How many are of this {@link SlotState#sortOf sort}. */
    public long count(long sort) {
        return bySort.get(sort);
    }

    /** The test is given each {@link SlotState#sortOf sort}. */
    public long count(LongPredicate test) {
        long count = 0;
        for (Long2LongHashMap.KeyIterator sorts = bySort.keySet().iterator(); sorts.hasNext(); ) {
            long sort = sorts.nextValue();
            count += test.test(sort) ? count(sort) : 0;
        }
        return count;
    }

    /** The lowest ordinal that is pending or released, if any is. */
    public long firstOpen() {
        return firstOpen;
    }

    public long lastOpen() {
        return lastOpen;
    }

    /** The lowest {@link SlotState#claimOrder} of those. */
    long firstToClaim() {
        return firstToClaim;
    }

    boolean isEmpty() {
        return bySort.isEmpty();
    }

    void clear() {
        bySort.clear();
        clearBounds();
    }

    void clearBounds() {
        firstOpen = firstToClaim = NEVER;
        lastOpen = 0;
    }

    /** Adds records that have one state, from one ordinal to another. */
    void add(long state, int count, long first, long last) {
        addCount(SlotState.sortOf(state), count);
        if (SlotState.isOpen(state)) {
            firstOpen = Math.min(firstOpen, first);
            lastOpen = Math.max(lastOpen, last);
            firstToClaim = Math.min(firstToClaim, SlotState.claimOrder(state));
        }
    }

    /** A {@code sign} of -1 takes them away. */
    void addCounts(Tally other, int sign) {
        for (Long2LongHashMap.KeyIterator sorts = other.bySort.keySet().iterator(); sorts.hasNext(); ) {
            long sort = sorts.nextValue();
            addCount(sort, sign * other.count(sort));
        }
    }

    void addBounds(Tally other) {
        firstOpen = Math.min(firstOpen, other.firstOpen);
        lastOpen = Math.max(lastOpen, other.lastOpen);
        firstToClaim = Math.min(firstToClaim, other.firstToClaim);
    }

    private void addCount(long sort, long count) {
        long sum = count(sort) + count;
        if (sum == 0) {
            bySort.remove(sort);
        } else {
            bySort.put(sort, sum);
        }
    }
}
