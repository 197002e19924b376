package dev.millrace.internal.group.slot;

import org.jspecify.annotations.Nullable;

/** The records that wait for nobody in particular. Each kind is indexed by when it is due. */
public enum DueQueue {
    /** Released without a delay, or next for their key, in order of release. Due whatever the clock says. */
    READY,
    DELAYED,
    /** On the way to the dead-letter stream, in order of ordinal. */
    DEAD;

    /** Later than any record. */
    public static final long NEVER = SlotState.LATEST_MILLIS + 1;

    public static final int COUNT = values().length;

    public static @Nullable DueQueue of(long state) {
        return switch (SlotState.kind(state)) {
            case SlotState.RELEASED -> SlotState.consumer(state) == 0 ? READY : DELAYED;
            case SlotState.DEAD -> DEAD;
            case SlotState.ORDERED -> SlotState.consumer(state) == SlotState.NEXT ? READY : null;
            default -> null;
        };
    }

    /** {@link #NEVER} for a slot that is not in this queue. */
    public long keyOf(long state) {
        return of(state) != this ? NEVER : this == DEAD ? 0 : SlotState.millis(state);
    }

    @SuppressWarnings("EnumOrdinal")
    public int place() {
        return ordinal();
    }
}
