package dev.millrace.internal.offheap.record;

import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * Copies between arrays and off-heap memory. Up to 128 bytes go as a few overlapping words, in fewer instructions than a call or a loop takes. The caller has
 * checked both ranges.
 */
final class ShortCopy {
    private static final int BLOCK = 32;
    private static final int MOST_BYTES = 4 * BLOCK;

    private ShortCopy() {}

    static void copy(byte @Nullable [] source, long from, byte @Nullable [] target, long to, int length) {
        if (length < Long.BYTES || length > MOST_BYTES) {
            UnsafeApi.copyMemory(source, from, target, to, length);
        } else if (length < BLOCK) {
            copyWord(source, from, target, to);
            if (length > 2 * Long.BYTES) {
                copyWord(source, from + Long.BYTES, target, to + Long.BYTES);
                copyWord(source, from + length - 2 * Long.BYTES, target, to + length - 2 * Long.BYTES);
            }
            copyWord(source, from + length - Long.BYTES, target, to + length - Long.BYTES);
        } else {
            copyBlock(source, from, target, to);
            if (length > 2 * BLOCK) {
                copyBlock(source, from + BLOCK, target, to + BLOCK);
            }
            if (length > 3 * BLOCK) {
                copyBlock(source, from + 2 * BLOCK, target, to + 2 * BLOCK);
            }
            copyBlock(source, from + length - BLOCK, target, to + length - BLOCK);
        }
    }

    private static void copyBlock(byte @Nullable [] source, long from, byte @Nullable [] target, long to) {
        copyWord(source, from, target, to);
        copyWord(source, from + Long.BYTES, target, to + Long.BYTES);
        copyWord(source, from + 2 * Long.BYTES, target, to + 2 * Long.BYTES);
        copyWord(source, from + 3 * Long.BYTES, target, to + 3 * Long.BYTES);
    }

    private static void copyWord(byte @Nullable [] source, long from, byte @Nullable [] target, long to) {
        UnsafeApi.putLong(target, to, UnsafeApi.getLong(source, from));
    }
}
