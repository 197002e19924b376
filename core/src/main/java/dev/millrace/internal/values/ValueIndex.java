package dev.millrace.internal.values;

import java.util.function.IntPredicate;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Where each key's last record is in a {@link ValueFile}: a hash table with linear probing. A larger hash has a later home, so
 * a walk can stop in one table and go on in another of any size. For one thread at a time.
 *
 * <pre>
 *  0 progress   the last record that was taken in, and the bytes that are stored up to it, each divided by 8
 *  8 latest     the place of the record with the highest stamp, divided by 8; 0 for none
 * 16 slots      a key's hash, and its record's place divided by 8; all ones if free
 *
 * 63           35           7        0
 * +------------+------------+--------+
 * | first      | second     | parity |
 * +------------+------------+--------+
 * </pre>
 *
 * <p>Owner: anyone, by CAS. Every record before the one in the progress has its slot, and whoever wants to move on gives that one its
 * slot first. So all make the same changes in the same order, and one who comes late fails its CAS.
 *
 * <p>Crash: it is never flushed, and counts only in the incarnation that made its file.
 */
final class ValueIndex {
    static final int HASH_BITS = 28;
    static final int HASHES = 1 << HASH_BITS;

    private static final int PROGRESS = 0;
    private static final int LATEST = 8;
    private static final int SLOTS = 16;
    private static final long FREE = -1;
    // Not zero, so that a word that has been wiped is noticed.
    private static final int PARITY = 0x5A;
    private static final int MOST_SLOTS_PER_STRIDE = 1 << 14;

    /** The table is damaged, or a record that it leads to is. */
    static final class Unsound extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final UnsafeBuffer words;
    private final int slots;
    // Where the last search ended, and what it saw there.
    private int foundOffset;
    private long foundWord;

    ValueIndex(UnsafeBuffer words) {
        this.words = words;
        this.slots = (words.capacity() - SLOTS) / Long.BYTES;
    }

    /** Before anyone else can see it. */
    void clear(int firstLink) {
        words.setMemory(0, words.capacity(), (byte) FREE);
        words.putLong(PROGRESS, progressOf(firstLink, 0));
        words.putLong(LATEST, withParity(0));
    }

    long progress() {
        return read(PROGRESS);
    }

    private static long progressOf(int last, long storedBytes) {
        return withParity((storedBytes / Long.BYTES) << HASH_BITS | last / Long.BYTES);
    }

    /** Of the progress, or of a slot. */
    static int placeIn(long word) {
        return ((int) (word >>> Byte.SIZE) & (HASHES - 1)) * Long.BYTES;
    }

    static long storedBytesIn(long progress) {
        return (long) firstIn(progress) * Long.BYTES;
    }

    private static int firstIn(long word) {
        return (int) (word >>> (Byte.SIZE + HASH_BITS));
    }

    /** Does nothing if another has moved on already. */
    void advance(long progress, int next, long storedBytes) {
        words.compareAndSetLong(PROGRESS, progress, progressOf(next, storedBytes));
    }

    int latest() {
        return placeIn(read(LATEST));
    }

    void replaceLatest(int before, int place) {
        words.compareAndSetLong(LATEST, withParity(before / Long.BYTES), withParity(place / Long.BYTES));
    }

    /** The place of the record with this hash that {@code hasKey}; 0 if there is none. */
    int find(int hash, IntPredicate hasKey) {
        for (int slot = homeOf(hash); ; slot++) {
            foundOffset = offsetOf(slot);
            foundWord = read(foundOffset);
            if (foundWord == FREE) {
                return 0;
            } else if (firstIn(foundWord) == hash && hasKey.test(placeIn(foundWord))) {
                return placeIn(foundWord);
            }
        }
    }

    /** Gives this place to the key that was last searched for, unless its slot has changed since. */
    void replaceFound(int hash, int place) {
        words.compareAndSetLong(foundOffset, foundWord, withParity((long) hash << HASH_BITS | place / Long.BYTES));
    }

    /**
     * Offers the places of the keys whose hashes are in one range, until about {@code count} have been taken or it has gone far.
     * Returns the end of that range, which is {@link #HASHES} for the last.
     */
    int stride(int fromHash, int count, IntPredicate takes) {
        int first = homeOf(fromHash);
        for (int slot = first, taken = 0; ; slot++) {
            long word = read(offsetOf(slot));
            if (word != FREE) {
                int home = homeOf(firstIn(word));
                // The last keys overflow into the first slots, and belong to the end.
                boolean isInTurn = firstIn(word) >= fromHash && home <= slot && home > slot - slots;
                taken += isInTurn && takes.test(placeIn(word)) ? 1 : 0;
            } else if (slot + 1 >= slots) {
                return HASHES;
            } else if (taken >= count || slot - first >= MOST_SLOTS_PER_STRIDE) {
                // No key whose home is here or before lies beyond a free slot.
                return (int) (((slot + 1L) * HASHES + slots - 1) / slots);
            }
        }
    }

    private int homeOf(int hash) {
        return (int) (((long) hash * slots) >>> HASH_BITS);
    }

    private int offsetOf(int slot) {
        return SLOTS + (slot < slots ? slot : slot - slots) * Long.BYTES;
    }

    private long read(int offset) {
        // Acquire: pairs with the CAS that wrote it.
        long word = words.getLongVolatile(offset);
        if (word != withParity(word >>> Byte.SIZE) && (word != FREE || offset < SLOTS)) {
            throw new Unsound();
        }
        return word;
    }

    private static long withParity(long content) {
        long folded = content ^ content >>> 32;
        folded ^= folded >>> 16;
        return content << Byte.SIZE | ((folded ^ folded >>> Byte.SIZE ^ PARITY) & 0xFF);
    }
}
