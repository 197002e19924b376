package dev.millrace.internal.group.slot;

import org.agrona.concurrent.UnsafeBuffer;

/**
 * An array of words, each a lower bound of the keys beneath it: {@code (key XOR blank) << 16 | change count}.
 *
 * <p>Ordering: whoever adds a key lowers the bounds above it afterwards, from the bottom up, and always counts a change.
 * Whoever raises one does so by CAS from a word that was read before the keys. So no key is hidden once its owner is
 * done. The housekeeper makes up for an owner that dies first.
 */
public final class Bounds {
    private static final int KEY_SHIFT = 16;

    private final UnsafeBuffer words;
    private final int offset;
    private final long blank;

    /** A word of zero has the key {@code blank}. */
    public Bounds(UnsafeBuffer words, int offset, long blank) {
        this.words = words;
        this.offset = offset;
        this.blank = blank;
    }

    public long word(int index) {
        return words.getLongVolatile(offset + index * Long.BYTES);
    }

    public long keyOf(long word) {
        return Math.min((word >>> KEY_SHIFT) ^ blank, DueQueue.NEVER);
    }

    public long key(int index) {
        return keyOf(word(index));
    }

    public void lower(int index, long key) {
        long word;
        do {
            word = word(index);
        } while (!replace(index, word, Math.min(keyOf(word), key)));
    }

    public boolean replace(int index, long word, long key) {
        return words.compareAndSetLong(
                offset + index * Long.BYTES, word, (key ^ blank) << KEY_SHIFT | ((word + 1) & ((1L << KEY_SHIFT) - 1)));
    }

    /** The lowest key from {@code from} up to, but not including, {@code to}. */
    public long lowest(int from, int to) {
        long lowest = DueQueue.NEVER;
        for (int index = from; index < to; index++) {
            lowest = Math.min(lowest, key(index));
        }
        return lowest;
    }

    /** The first of those whose key is at most this; -1 if there is none. */
    public int find(int from, int to, long key) {
        for (int index = from; index < to; index++) {
            if (key(index) <= key) {
                return index;
            }
        }
        return -1;
    }
}
