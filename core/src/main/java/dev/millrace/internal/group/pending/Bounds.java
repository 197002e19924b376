package dev.millrace.internal.group.pending;

import org.agrona.concurrent.UnsafeBuffer;

/**
 * An array of words, each a lower bound of the keys beneath it: {@code (key XOR blank) << 16 | change count}.
 *
 * <p>Ordering: whoever adds a key lowers the bounds above it afterwards, from the bottom up, and always counts a change.
 * Whoever raises one does so by CAS from a word that was read before the keys. So no key is hidden once its owner is
 * done. The housekeeper makes up for an owner that dies first.
 */
final class Bounds {
    private static final int KEY_SHIFT = 16;

    private final UnsafeBuffer words;
    private final int offset;
    private final long blank;

    /** A word of zero has the key {@code blank}. */
    Bounds(UnsafeBuffer words, int offset, long blank) {
        this.words = words;
        this.offset = offset;
        this.blank = blank;
    }

    long word(int index) {
        return words.getLongVolatile(offset + index * Long.BYTES);
    }

    long keyOf(long word) {
        return Math.min((word >>> KEY_SHIFT) ^ blank, DueQueue.NEVER);
    }

    long key(int index) {
        return keyOf(word(index));
    }

    void lower(int index, long key) {
        long word;
        do {
            word = word(index);
        } while (!replace(index, word, Math.min(keyOf(word), key)));
    }

    boolean replace(int index, long word, long key) {
        return words.compareAndSetLong(
                offset + index * Long.BYTES, word, (key ^ blank) << KEY_SHIFT | ((word + 1) & ((1L << KEY_SHIFT) - 1)));
    }

    /** The lowest key from {@code from} up to, but not including, {@code to}. */
    long lowest(int from, int to) {
        long lowest = DueQueue.NEVER;
        for (int index = from; index < to; index++) {
            lowest = Math.min(lowest, key(index));
        }
        return lowest;
    }

    /** The first of those whose key is at most this; -1 if there is none. */
    int find(int from, int to, long key) {
        for (int index = from; index < to; index++) {
            if (key(index) <= key) {
                return index;
            }
        }
        return -1;
    }
}
