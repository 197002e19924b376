package dev.millrace.internal.group.pending;

import dev.millrace.internal.group.slot.SlotState;
import org.agrona.collections.LongHashSet;

/**
 * Keeps a consumer within its group's limit on pending entries. Others can claim or acknowledge its entries
 * without telling it, so it notes what it was given and looks at those slots again when it reaches the limit.
 */
public final class InFlight {
    private final SlotCursor slots;
    private final int consumer;
    private LongHashSet ordinals = new LongHashSet();
    private int limit;

    public InFlight(Chunks chunks, int consumer) {
        this.slots = new SlotCursor(chunks);
        this.consumer = consumer;
    }

    /** Zero means no limit. With {@code presized}, it never allocates afterwards. */
    public void setLimit(int entries, boolean presized) {
        if (entries == limit) {
            return;
        }
        limit = entries;
        ordinals = presized ? new LongHashSet(2 * entries + 2) : new LongHashSet();
        for (long found = limit == 0 ? SlotCursor.NONE : slots.next(0);
                found != SlotCursor.NONE;
                found = slots.next(found + 1)) {
            if (SlotState.isHeldBy(slots.state(), consumer)) {
                ordinals.add(found);
            }
        }
        slots.unpin();
    }

    public boolean hasRoom() {
        return limit == 0 || ordinals.size() < limit || dropLost();
    }

    private boolean dropLost() {
        for (LongHashSet.LongIterator held = ordinals.iterator(); held.hasNext(); ) {
            if (!SlotState.isHeldBy(slots.locate(held.nextValue()), consumer)) {
                held.remove();
            }
        }
        slots.unpin();
        return ordinals.size() < limit;
    }

    public void add(long ordinal) {
        if (limit > 0) {
            ordinals.add(ordinal);
        }
    }

    public void remove(long ordinal) {
        if (limit > 0) {
            ordinals.remove(ordinal);
        }
    }
}
