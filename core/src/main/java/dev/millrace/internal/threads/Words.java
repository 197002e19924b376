package dev.millrace.internal.threads;

import org.agrona.concurrent.AtomicBuffer;

/** Small operations on 64-bit words. */
public final class Words {
    private Words() {}

    /** Raises a word to at least {@code value}, and returns what it was. */
    public static long raise(AtomicBuffer buffer, int offset, long value) {
        while (true) {
            long old = buffer.getLongVolatile(offset);
            if (old >= value || buffer.compareAndSetLong(offset, old, value)) {
                return old;
            }
        }
    }

    /** Lowers a word to at most {@code value}. */
    public static void lower(AtomicBuffer buffer, int offset, long value) {
        long old;
        do {
            old = buffer.getLongVolatile(offset);
        } while (old > value && !buffer.compareAndSetLong(offset, old, value));
    }

    /** Sets bits. It stores only if any was clear. */
    public static void setBits(AtomicBuffer buffer, int offset, long bits) {
        while (true) {
            long old = buffer.getLongVolatile(offset);
            if ((old & bits) == bits || buffer.compareAndSetLong(offset, old, old | bits)) {
                return;
            }
        }
    }

    /** Clears bits, and returns those that were set. */
    public static long takeBits(AtomicBuffer buffer, int offset, long bits) {
        while (true) {
            long old = buffer.getLongVolatile(offset);
            if ((old & bits) == 0 || buffer.compareAndSetLong(offset, old, old & ~bits)) {
                return old & bits;
            }
        }
    }

    /** Folds a word into a running hash. */
    public static long mix(long hash, long word) {
        return Long.rotateLeft((hash ^ word) * 0x9E37_79B9_7F4A_7C15L, 31);
    }
}
