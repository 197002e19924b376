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

    /** A bit of the key of a record that is {@link SlotState#FOR_CLAIMS}. Those come last, so a read can stop short of them. */
    public static final long FOR_CLAIMS = NEVER >> 1;

    public static final int COUNT = values().length;

    public static @Nullable DueQueue of(long state) {
        return switch (SlotState.kind(state)) {
            case SlotState.RELEASED -> SlotState.consumer(state) == SlotState.DELAYED ? DELAYED : READY;
            case SlotState.DEAD -> DEAD;
            case SlotState.ORDERED -> SlotState.consumer(state) == SlotState.NEXT ? READY : null;
            default -> null;
        };
    }

    /** {@link #NEVER} for a slot that is not in this queue. */
    public long keyOf(long state) {
        long place = SlotState.isForClaims(state) ? FOR_CLAIMS : 0;
        return of(state) != this ? NEVER : this == DEAD ? 0 : place | SlotState.millis(state);
    }

    @SuppressWarnings("EnumOrdinal")
    public int place() {
        return ordinal();
    }
}
