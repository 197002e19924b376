package dev.millrace.internal.group.delivery;

import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.pending.DueSearch;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.DueQueue;
import dev.millrace.internal.group.slot.SlotState;
import org.jspecify.annotations.Nullable;

/**
 * Finds the released records that are due, earliest first, for one thread. A round takes those without a delay and then
 * the delayed, in one pass for each due time. It goes on across calls, and meets no record twice, so one that keeps
 * failing cannot starve the others.
 */
public final class DueWalk {
    private static final long NO_PASS = -1;

    private final GroupControl control;
    private final DueSearch search;
    private @Nullable DueQueue queue;
    private long dueWordAtStart;
    private long startedAt;
    private boolean leftReady;
    private long passKey;
    private long from;

    DueWalk(GroupControl control, DueSearch search) {
        this.control = control;
        this.search = search;
    }

    public boolean isInRound() {
        return queue != null;
    }

    /** Has the next call start from the earliest again. */
    public void restart() {
        queue = null;
    }

    /** Finds the next record of the round, starting one if anything is due. {@link SlotCursor#NONE} ends the round. */
    public long next(long now, boolean claims) {
        long lastReady = claims ? SlotState.LATEST_MILLIS : DueQueue.FOR_CLAIMS - 1;
        if (queue == null) {
            dueWordAtStart = control.dueWord();
            if (!GroupControl.isAnythingReleased(dueWordAtStart) || GroupControl.dueMillis(dueWordAtStart) > now) {
                return SlotCursor.NONE;
            }
            startedAt = now;
            enter(DueQueue.READY);
        }
        for (DueQueue current = queue; current != null; current = queue) {
            // The record is found again unless the caller has dealt with it.
            from = from == SlotCursor.NONE
                    ? from
                    : search.next(current, from, Math.min(passKey, current == DueQueue.READY ? lastReady : now));
            if (from != SlotCursor.NONE) {
                return from;
            }
            endPass(current, lastReady);
        }
        return SlotCursor.NONE;
    }

    private void endPass(DueQueue current, long lastReady) {
        long earliest = search.earliest(current);
        long latest = current == DueQueue.READY ? Math.min(lastReady, latestReady(earliest)) : startedAt;
        if (earliest > passKey && earliest <= latest) {
            passKey = search.hasScanned() ? latest : earliest;
            from = 0;
        } else if (current == DueQueue.READY) {
            leftReady = earliest != DueQueue.NEVER;
            enter(DueQueue.DELAYED);
        } else {
            // Only now, so that a consumer that dies on the way leaves the word for the others.
            control.replaceDue(dueWordAtStart, leftReady ? 0 : earliest);
            queue = null;
        }
    }

    /** Those released since the round began wait for the next. */
    private long latestReady(long earliest) {
        return passKey == NO_PASS || control.dueWord() == dueWordAtStart
                ? SlotState.LATEST_MILLIS
                : (earliest & DueQueue.FOR_CLAIMS) + startedAt - 1;
    }

    private void enter(DueQueue next) {
        queue = next;
        passKey = NO_PASS;
        from = SlotCursor.NONE;
    }

    /** Goes past the record found last, which has been taken or settled. */
    public void pass() {
        from++;
    }
}
