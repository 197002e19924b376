package dev.millrace.internal.group.slot;

/** A group's cursor: {@code epoch (16 bits) | the next ordinal to deliver (48 bits)}. Each SETID raises the epoch. */
public final class CursorWord {
    private static final int ORDINAL_BITS = 48;

    private static final int BLOCK = 64;

    private CursorWord() {}

    public static long of(int epoch, long ordinal) {
        return (long) epoch << ORDINAL_BITS | ordinal;
    }

    public static long ordinal(long cursor) {
        return cursor & ((1L << ORDINAL_BITS) - 1);
    }

    public static int epoch(long cursor) {
        return (int) (cursor >>> ORDINAL_BITS);
    }

    /** A run takes slots ahead of the cursor, but none from this ordinal on. No block spans two chunks. */
    public static long blockEnd(long cursor) {
        return (ordinal(cursor) | (BLOCK - 1)) + 1;
    }

    public static int stamp(long cursor) {
        return 1 + (epoch(cursor) & 1);
    }

    /** Whether the entry of a slot in this state has been taken in the cursor's epoch. */
    public static boolean isTaken(long cursor, long state) {
        return SlotState.stamp(state) == stamp(cursor) && !SlotState.isPassed(state);
    }
}
