package dev.millrace.internal.offheap;

import java.lang.ref.Reference;
import org.agrona.DirectBuffer;
import org.agrona.UnsafeApi;

/**
 * Copies to off-heap memory. Up to 128 bytes go as a few overlapping words, in fewer instructions than a call or a loop takes. The caller has checked
 * both ranges.
 */
public final class ShortCopy {
    private static final int BLOCK = 32;
    private static final int MOST_BYTES = 4 * BLOCK;

    private ShortCopy() {}

    public static void copy(long from, long to, int length) {
        if (length < Long.BYTES || length > MOST_BYTES) {
            UnsafeApi.copyMemory(from, to, length);
        } else if (length < BLOCK) {
            copyWord(from, to);
            if (length > 2 * Long.BYTES) {
                copyWord(from + Long.BYTES, to + Long.BYTES);
                copyWord(from + length - 2 * Long.BYTES, to + length - 2 * Long.BYTES);
            }
            copyWord(from + length - Long.BYTES, to + length - Long.BYTES);
        } else {
            copyBlock(from, to);
            if (length > 2 * BLOCK) {
                copyBlock(from + BLOCK, to + BLOCK);
            }
            if (length > 3 * BLOCK) {
                copyBlock(from + 2 * BLOCK, to + 2 * BLOCK);
            }
            copyBlock(from + length - BLOCK, to + length - BLOCK);
        }
    }

    /** {@code from} counts from the start of the array's object, as Agrona's address offsets do. */
    public static void fromArray(byte[] source, long from, long to, int length) {
        UnsafeApi.copyMemory(source, from, null, to, length);
    }

    public static void from(DirectBuffer source, int offset, long to, int length) {
        byte[] array = source.byteArray();
        if (array != null) {
            fromArray(array, source.addressOffset() + offset, to, length);
            return;
        }
        try {
            copy(source.addressOffset() + offset, to, length);
        } finally {
            Reference.reachabilityFence(source);
        }
    }

    private static void copyBlock(long from, long to) {
        copyWord(from, to);
        copyWord(from + Long.BYTES, to + Long.BYTES);
        copyWord(from + 2 * Long.BYTES, to + 2 * Long.BYTES);
        copyWord(from + 3 * Long.BYTES, to + 3 * Long.BYTES);
    }

    private static void copyWord(long from, long to) {
        UnsafeApi.putLong(to, UnsafeApi.getLong(from));
    }
}
