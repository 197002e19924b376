package dev.millrace.internal.log.file;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.WatchedWord;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLongArray;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * A segment's deleted entries: one bit each, by ordinal from the segment's first. Anyone may set one.
 *
 * <p>A word beside the bitmap holds {@code deletes under way << 32 | bits set}. While it is zero, readers skip the
 * bitmap. A deleter that dies leaves the upper half raised, and the bits are then counted instead.
 */
public final class Tombstones {
    private static final long ONE_UNDER_WAY = 1L << Integer.SIZE;

    private static final int LONG_RANGE = 1024;
    private static final int FINGER_BITS = 21;
    private static final long FINGER_MASK = (1 << FINGER_BITS) - 1;

    // For each end of a long range, 21 bits each: the summary, a word of the bitmap, and the bits set before that word.
    private final AtomicLongArray fingers = new AtomicLongArray(2);

    private final MappedRegion region;
    private final UnsafeBuffer buffer;
    private final int summaryOffset;
    private final int bitmapOffset;
    private final int capacity;
    private final WatchedWord summaryWord;

    Tombstones(MappedRegion region, int summaryOffset, int bitmapOffset, int bitmapEnd) {
        this.summaryOffset = summaryOffset;
        this.bitmapOffset = bitmapOffset;
        this.region = region;
        this.buffer = region.buffer();
        this.summaryWord = new WatchedWord(buffer, summaryOffset);
        this.capacity = (bitmapEnd - bitmapOffset) * Byte.SIZE;
    }

    public boolean isEmpty() {
        return summary() == 0;
    }

    /** A word that is zero while it {@link #isEmpty}. */
    public WatchedWord summaryWord() {
        return summaryWord;
    }

    public boolean contains(long index) {
        return !isEmpty() && (word(index) >>> index & 1) != 0;
    }

    /** Says that an {@link #add} is under way. */
    public void announce() {
        buffer.getAndAddLong(summaryOffset, ONE_UNDER_WAY);
    }

    boolean isChanging() {
        return summary() >= ONE_UNDER_WAY;
    }

    /** After {@link #announce}. False if it was set already. */
    public boolean add(long index) {
        long old;
        do {
            old = word(index);
        } while (!buffer.compareAndSetLong(offsetOf(index), old, old | 1L << index));
        long added = ~old >>> index & 1;
        buffer.getAndAddLong(summaryOffset, added - ONE_UNDER_WAY);
        return added == 1;
    }

    /** How many are set from {@code from} up to, but not including, {@code to}. */
    public long count(long from, long to) {
        long end = isEmpty() ? 0 : Math.min(to, capacity);
        long summary = summary();
        if (end - from >= LONG_RANGE && summary <= FINGER_MASK) {
            long count = countBelow(end, 0, summary) - countBelow(from, 1, summary);
            if (summary() == summary) {
                return count;
            }
        }
        return countBits(from, end);
    }

    /** Goes on from the last answer that this finger gave, unless there has been a delete since. */
    private long countBelow(long index, int finger, long summary) {
        long known = fingers.get(finger);
        known = known >>> (2 * FINGER_BITS) == summary ? known : 0;
        long from = (known >>> FINGER_BITS & FINGER_MASK) * Long.SIZE;
        long start = index & -Long.SIZE;
        long count = (known & FINGER_MASK) + countBits(from, start) - countBits(start, from);
        if (start != from && start / Long.SIZE <= FINGER_MASK && summary() == summary) {
            fingers.set(finger, summary << (2 * FINGER_BITS) | (start / Long.SIZE) << FINGER_BITS | count);
        }
        return count + countBits(start, index);
    }

    private long countBits(long from, long end) {
        long count = 0;
        for (long index = from; index < end; index = (index | 63) + 1) {
            long bits = word(index) >>> index;
            count += Long.bitCount(end - index < Long.SIZE ? bits & ((1L << (end - index)) - 1) : bits);
        }
        return count;
    }

    /** As {@link #count} over the whole segment, without reading the bitmap if it can. */
    public long countAll() {
        long summary = summary();
        return summary < ONE_UNDER_WAY ? summary : countBits(0, capacity);
    }

    /** The first index from {@code from} on that is not set. */
    public long nextClear(long from) {
        long index = from;
        while (index < capacity && !isEmpty()) {
            int run = Long.numberOfTrailingZeros(~(word(index) >>> index));
            if (run == 0) {
                break;
            }
            index += run;
        }
        return index;
    }

    /** The first index from {@code from} on that is set; {@code end} or more if there is none below that. */
    public long nextSet(long from, long end) {
        for (long index = from; index < Math.min(end, capacity); index = (index | 63) + 1) {
            long bits = word(index) >>> index;
            if (bits != 0) {
                return index + Long.numberOfTrailingZeros(bits);
            }
        }
        return end;
    }

    /** Throws if bitmap and count disagree while no delete is under way. */
    public void verify() {
        long summary = summary();
        if (summary >>> Integer.SIZE == 0 && bitsSet() != summary && summary() == summary) {
            throw new DamagedStoreException(
                    region.path(), summaryOffset, "the deleted entries do not match their count");
        }
    }

    /** For recovery: clears the bits from {@code from} on and counts the rest afresh. Returns the highest, or -1. */
    public long keepOnly(long from) {
        for (long index = from; index < capacity; index = (index | 63) + 1) {
            if (word(index) >>> index != 0) {
                buffer.putLong(offsetOf(index), word(index) & ((1L << index) - 1));
            }
        }
        long count = bitsSet();
        if (summary() != count) {
            buffer.putLongVolatile(summaryOffset, count);
        }
        for (long index = (long) capacity - Long.SIZE; index >= 0; index -= Long.SIZE) {
            if (word(index) != 0) {
                return index + Long.SIZE - 1 - Long.numberOfLeadingZeros(word(index));
            }
        }
        return -1;
    }

    private long bitsSet() {
        long count = 0;
        for (long index = 0; index < capacity; index += Long.SIZE) {
            count += Long.bitCount(word(index));
        }
        return count;
    }

    private long summary() {
        return summaryWord.get();
    }

    private long word(long index) {
        return buffer.getLongVolatile(offsetOf(index));
    }

    private int offsetOf(long index) {
        return bitmapOffset + (int) (Objects.checkIndex(index, capacity) / Long.SIZE) * Long.BYTES;
    }
}
