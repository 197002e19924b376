package dev.millrace.internal.group.delivery;

import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.DueQueue;
import dev.millrace.internal.group.slot.Links;
import dev.millrace.internal.group.slot.SlotState;

/**
 * The lines in which an ordered group's entries wait, one for each gate. These are {@code admit}, {@code settle}, {@code wake}
 * and {@code repair} in ordered.pml. For one thread. Each method acts on the slot that {@code slots} found last.
 *
 * <pre>
 * gate 7 ----------------------------------+
 *                                          v
 * 12 PENDING &lt;-- 15 WAITING(3) &lt;-- 40 WAITING(25)     each names the one ahead, and is linked from it as a hint
 * </pre>
 */
public final class Chains {
    private final Chunks chunks;
    private final GroupControl control;
    private final SlotCursor slots;
    private final SlotCursor ahead;
    private final SlotCursor behind;
    private final DeliveryClock clock;

    Chains(Chunks chunks, SlotCursor slots, DeliveryClock clock) {
        this.chunks = chunks;
        this.control = chunks.control();
        this.slots = slots;
        this.ahead = new SlotCursor(chunks);
        this.behind = new SlotCursor(chunks);
        this.clock = clock;
    }

    /**
     * Gives the slot at the cursor its gate, and returns the state that it should get: {@code pending}, a waiting one, or
     * {@link SlotState#FREE} if someone else has been quicker.
     */
    long admit(long cursor, int gate, long pending) {
        long word = chunks.gates().word(gate);
        if (!Gates.isBehind(word, cursor)) {
            if (SlotState.stamp(slots.locate(slots.ordinal())) != CursorWord.stamp(cursor)
                    && !control.isClosed()
                    && control.cursor() == cursor) {
                throw chunks.gates().damage(gate);
            }
            return SlotState.FREE;
        }
        slots.setGate(gate);
        return Gates.isKnownClear(word) || !blocks(Gates.lastOf(word), gate)
                ? pending
                : waiting(pending, slots.ordinal() - Gates.lastOf(word));
    }

    private static long waiting(long state, long distance) {
        return SlotState.changed(state, SlotState.ORDERED, SlotState.WAITING, distance);
    }

    /** What must be done for a record at the cursor before that moves. Anyone may do it, and more than once. */
    void finishAdmission(long cursor) {
        long state = slots.state();
        int gate = slots.gate();
        if (gate == Gates.NONE || !SlotState.isRecord(state) || SlotState.isParked(state)) {
            return;
        }
        join();
        chunks.gates().raise(gate, cursor);
    }

    /** Ties a record that has just been made to the one ahead, if it waits. That may have been settled meanwhile. */
    public void join() {
        if (SlotState.isWaiting(slots.state())) {
            link(SlotState.millis(slots.state()));
            wake(slots, clock.latest());
        }
    }

    private void link(long distance) {
        if (SlotState.isRecord(ahead.locate(slots.ordinal() - distance))) {
            ahead.setLink(Links.of(distance));
        }
    }

    // A record with no gate is a redrive, which is outside the order.
    private boolean blocks(long ordinal, int gate) {
        long state = ahead.locate(ordinal);
        return SlotState.isRecord(state) && !SlotState.isParked(state) && ahead.gate() == gate;
    }

    /** Removes a record that has a gate, unless it has changed since, and lets the next in line go. */
    boolean trySettle(int gate) {
        long state = slots.state();
        long ordinal = slots.ordinal();
        long word = chunks.gates().word(gate);
        if (!slots.change(SlotState.changed(state, SlotState.DONE, 0, 0))) {
            return false;
        }
        chunks.gates().noteSettled(gate, word, ordinal);
        wakeNext(ordinal, slots.link(), state);
        return true;
    }

    /** For a record that was in this state, and has just been settled. */
    void wakeNext(long ordinal, int link, long state) {
        if (link != Links.NONE) {
            // With its time, one pass of the due walk can drop a whole line of entries that are gone.
            wakeLinked(
                    ordinal,
                    link,
                    DueQueue.of(state) == DueQueue.DELAYED
                            ? Math.min(SlotState.millis(state), clock.now())
                            : SlotState.millis(state));
        }
    }

    private void wakeLinked(long ordinal, int link, long dueMillis) {
        long from = ordinal + Links.nearest(link);
        long end = from + Links.runLength(link);
        for (long next = behind.nextBelow(from, end); next != SlotCursor.NONE; next = behind.nextBelow(next + 1, end)) {
            if (SlotState.isWaiting(behind.state()) && SlotState.millis(behind.state()) == next - ordinal) {
                wake(behind, dueMillis);
                return;
            }
        }
    }

    // The entry ahead is looked at after the slot is found, since a rewind may have put both in line again.
    private void wake(SlotCursor waiter, long dueMillis) {
        while (SlotState.isWaiting(waiter.state())
                && !blocks(waiter.ordinal() - SlotState.millis(waiter.state()), waiter.gate())
                && !tryMakeNext(waiter, dueMillis)) {
            waiter.locate(waiter.ordinal());
        }
    }

    private boolean tryMakeNext(SlotCursor waiter, long dueMillis) {
        if (!waiter.change(SlotState.changed(waiter.state(), SlotState.ORDERED, SlotState.NEXT, dueMillis))) {
            return false;
        }
        chunks.announceDue(0);
        return true;
    }

    /**
     * If a record waits for one that waits too, and whose entry is gone, has it wait for the one ahead of that. This is
     * {@code shorten} in the model. Returns the ordinal that it has passed, which nothing waits for now; 0 if there is
     * none; or {@link SlotCursor#NONE} if the line must be shortened further ahead first.
     */
    long overtake() {
        long state = slots.state();
        long passed = slots.ordinal() - SlotState.millis(state);
        if (!SlotState.isWaiting(state) || !isDroppable(passed)) {
            return 0;
        }
        long head = passed - SlotState.millis(ahead.state());
        // Or a death just below could leave a record that waits for one which is then dropped.
        if (isDroppable(head)) {
            return SlotCursor.NONE;
        }
        if (!slots.change(waiting(state, slots.ordinal() - head))) {
            return 0;
        }
        join();
        return passed;
    }

    private boolean isDroppable(long ordinal) {
        return SlotState.isWaiting(ahead.locate(ordinal)) && !SlotState.isKept(ahead.state());
    }

    /** Lets a record go on if nothing holds it any more. That makes up for a death, a lost link or a changed setting. */
    public void repair() {
        long state = slots.state();
        if (SlotState.isWaiting(state)) {
            wake(slots, clock.now());
        } else if (SlotState.isParked(state) && slots.ordinal() < CursorWord.ordinal(control.cursor())) {
            // The cursor may have admitted it on its way past.
            if (SlotState.isParked(slots.locate(slots.ordinal()))) {
                slots.setGate(Gates.NONE);
                if (tryMakeNext(slots, clock.now())) {
                    control.countRevival();
                }
            }
        } else if (SlotState.kind(state) == SlotState.DEAD
                && slots.gate() != Gates.NONE
                && control.settings().deadLetterStream().isEmpty()) {
            tryMakeNext(slots, clock.now());
        } else if (SlotState.isAt(state, SlotState.HELD) && !control.settings().holdKey()) {
            trySettle(slots.gate());
        }
    }

    /**
     * Puts a slot behind the last record of its gate, whatever it was, and notes it there. Slots must come in order, with
     * nobody else using the group.
     */
    public void requeue(long[] lastByGate) {
        long state = slots.state();
        boolean inLine = SlotState.isRecord(state)
                ? !SlotState.isParked(state)
                : SlotState.kind(state) == SlotState.DONE && !SlotState.isPassed(state);
        int gate = inLine ? slots.gate() : Gates.NONE;
        if (gate == Gates.NONE) {
            return;
        }
        if (lastByGate[gate] != 0) {
            slots.change(waiting(state, slots.ordinal() - lastByGate[gate]));
            link(slots.ordinal() - lastByGate[gate]);
        } else if (SlotState.isWaiting(state)) {
            tryMakeNext(slots, clock.now());
        }
        if (SlotState.isRecord(slots.state())) {
            lastByGate[gate] = slots.ordinal();
        }
    }

    void unpin() {
        ahead.unpin();
        behind.unpin();
    }
}
