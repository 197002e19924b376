package dev.millrace.internal.group;

import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.Links;
import dev.millrace.internal.group.slot.SlotState;
import java.util.function.LongConsumer;
import org.agrona.collections.LongArrayList;

/** Rebuilds an ordered group's lines for a new epoch. The group is closed, and its lock is held. */
final class Lines {
    private Lines() {}

    /** Forgets the entries that the cursor will come to again. The last goes first, so that none is left with nothing ahead. */
    static void withdraw(GroupFiles group) {
        try (GroupSteps steps = group.borrowSteps()) {
            SlotCursor slots = steps.slots();
            forEachSlot(group, CursorWord.ordinal(group.control().cursor()), Long.MAX_VALUE, true, ordinal -> {
                long state;
                do {
                    state = slots.locate(ordinal);
                } while (SlotState.isRecord(state) && !slots.change(withdrawn(state, slots.gate())));
                if (state != SlotState.ABSENT && (slots.gate() != Gates.NONE || slots.link() != Links.NONE)) {
                    slots.setGate(Gates.NONE);
                    slots.setLink(Links.NONE);
                }
            });
        }
    }

    // A redrive may be trimmed before the cursor comes to it. One that is in line then counts as a gap, or it would
    // overtake.
    private static long withdrawn(long state, int gate) {
        return SlotState.isKept(state) && (gate == Gates.NONE || SlotState.isParked(state))
                ? SlotState.of(SlotState.ORDERED, 0, SlotState.WAITING, 0) | SlotState.KEPT
                : SlotState.of(SlotState.DONE, 0, 0, 0);
    }

    /** Has everything behind an unsettled entry wait again, even if it was acknowledged. Nobody else may be using the group. */
    static void requeue(GroupFiles group) {
        try (GroupSteps steps = group.borrowSteps()) {
            long first = steps.slots().next(0);
            long[] lastByGate = new long[Gates.COUNT];
            long end = first == SlotCursor.NONE
                    ? 0
                    : CursorWord.ordinal(group.control().cursor());
            forEachSlot(group, Math.max(0, first), end, false, ordinal -> {
                steps.slots().locate(ordinal);
                steps.chains().requeue(lastByGate);
            });
        }
    }

    static void rewriteGates(GroupFiles group) {
        long[] lastByGate = new long[Gates.COUNT];
        try (GroupSteps steps = group.borrowSteps()) {
            SlotCursor slots = steps.slots();
            for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ordinal = slots.next(ordinal + 1)) {
                if (!SlotState.isParked(slots.state())) {
                    lastByGate[slots.gate()] = ordinal;
                }
            }
        }
        lastByGate[Gates.NONE] = 0;
        group.chunks().gates().rewrite(CursorWord.epoch(group.control().cursor()), lastByGate);
    }

    private static void forEachSlot(GroupFiles group, long from, long end, boolean lastFirst, LongConsumer action) {
        LongArrayList ranks = group.chunks().list(PendingChunk.SUFFIX);
        for (int i = 0; i < ranks.size(); i++) {
            long rank = ranks.getLong(lastFirst ? ranks.size() - 1 - i : i);
            boolean wanted = PendingChunk.firstOrdinalOf(rank + 1) > from && PendingChunk.firstOrdinalOf(rank) < end;
            try (PendingChunk chunk = wanted ? group.chunks().pinCurrent(rank) : null) {
                if (chunk != null) {
                    int firstSlot = chunk.slotFrom(from);
                    int count = chunk.slotFrom(end) - firstSlot;
                    for (int k = 0; k < count; k++) {
                        action.accept(chunk.ordinalOf(firstSlot + (lastFirst ? count - 1 - k : k)));
                    }
                }
            }
        }
    }
}
