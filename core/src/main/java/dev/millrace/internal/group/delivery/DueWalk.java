package dev.millrace.internal.group.delivery;

import dev.millrace.internal.group.pending.GroupControl;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.pending.SlotState;

/**
 * Finds the released records that are due, for one thread. A round goes on across calls, so that a long pending list is
 * not searched again from its start each time.
 */
public final class DueWalk {
    private static final long NOT_WALKING = -1;

    private final GroupControl control;
    private final SlotCursor slots;
    private long from = NOT_WALKING;
    private long dueWordAtStart;
    private long earliestLeft;

    DueWalk(GroupControl control, SlotCursor slots) {
        this.control = control;
        this.slots = slots;
    }

    public boolean isInRound() {
        return from != NOT_WALKING;
    }

    /** Finds the next record of the round, starting one if anything is due. {@link SlotCursor#NONE} ends the round. */
    public long next(long now) {
        if (!isInRound()) {
            dueWordAtStart = control.dueWord();
            if (!GroupControl.isAnythingReleased(dueWordAtStart) || GroupControl.dueMillis(dueWordAtStart) > now) {
                return SlotCursor.NONE;
            }
            from = 0;
            earliestLeft = Long.MAX_VALUE;
        }
        for (long ordinal = slots.nextNearReleased(from);
                ordinal != SlotCursor.NONE;
                ordinal = slots.nextNearReleased(ordinal + 1)) {
            long state = slots.state();
            if (SlotState.kind(state) == SlotState.RELEASED) {
                if (SlotState.isDue(state, now)) {
                    // It is found again unless the caller has dealt with it.
                    from = ordinal;
                    return ordinal;
                }
                earliestLeft = Math.min(earliestLeft, SlotState.dueMillis(state));
            }
        }
        // Only now, so that a consumer that dies on the way leaves the word for the others.
        control.replaceDue(dueWordAtStart, earliestLeft);
        from = NOT_WALKING;
        return SlotCursor.NONE;
    }

    /** Goes past the record found last, which has been taken or settled. */
    public void pass() {
        from++;
    }
}
