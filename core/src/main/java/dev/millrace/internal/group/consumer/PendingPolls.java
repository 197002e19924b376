package dev.millrace.internal.group.consumer;

import dev.millrace.EntryHandler;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.delivery.Redelivery;
import dev.millrace.internal.group.delivery.Taker;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.InFlight;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.EntryWindow;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Offers an attached consumer the entries that are pending already: its own, released ones, and idle ones. */
final class PendingPolls implements Taker {
    private static final long NOT_WALKING = -1;

    private final GroupSteps steps;
    private final SlotCursor slots;
    private final Chunks chunks;
    private final GroupControl control;
    private final int seat;
    private final InFlight inFlight;
    private final OwnedHandle owner;
    private final LongConsumer gaps;

    // Each walk carries on across polls, so that a long pending list is not searched again from its start each time.
    private long ownFrom;
    private long idleFrom;
    private boolean releasedWentFirst;
    // The handler is called once the step is over, so that one which throws leaves each walk in order.
    private @Nullable EntryWindow taken;
    private boolean trimmed;
    private long trimmedMillis;
    private long trimmedSequence;

    PendingPolls(GroupSteps steps, Chunks chunks, int seat, InFlight inFlight, OwnedHandle owner, LongConsumer gaps) {
        this.steps = steps;
        this.slots = steps.slots();
        this.chunks = chunks;
        this.control = chunks.control();
        this.seat = seat;
        this.inFlight = inFlight;
        this.owner = owner;
        this.gaps = gaps;
    }

    void replayOwn() {
        ownFrom = 0;
    }

    boolean isReplaying() {
        return ownFrom != NOT_WALKING;
    }

    boolean hasWork() {
        return isReplaying() || GroupControl.isAnythingReleased(control.dueWord());
    }

    private boolean mayGoOn() {
        return !owner.isClosed() && chunks.mayDeliver();
    }

    int poll(EntryHandler handler, int limit) {
        int count = 0;
        while (isReplaying() && count < limit && mayGoOn()) {
            long ordinal = slots.next(ownFrom);
            if (ordinal == SlotCursor.NONE) {
                ownFrom = NOT_WALKING;
            } else if (!SlotState.isHeldBy(slots.state(), seat) || offer(0)) {
                ownFrom = ordinal + 1;
                count += handle(handler);
            }
        }
        // Half the limit at most, so that entries that keep failing cannot crowd out new ones.
        return count + pollReleased(handler, limit - count - sparedForNew(limit - count));
    }

    private int sparedForNew(int room) {
        releasedWentFirst = !releasedWentFirst;
        return room == 1 && !releasedWentFirst ? 1 : room / 2;
    }

    int pollReleased(EntryHandler handler, int limit) {
        int count = 0;
        while (count < limit
                && inFlight.hasRoom()
                && mayGoOn()
                && steps.due().next(steps.clock().now(), true) != SlotCursor.NONE) {
            if (offer(0)) {
                steps.due().pass();
                count += handle(handler);
            }
        }
        return count;
    }

    /** Goes once round the pending list at most, from where the last call stopped. */
    int claim(long minIdleMillis, EntryHandler handler, int limit) {
        int count = 0;
        long start = idleFrom;
        long end = Long.MAX_VALUE;
        while (count < limit && inFlight.hasRoom() && mayGoOn()) {
            long ordinal = slots.next(idleFrom);
            if (ordinal == SlotCursor.NONE || ordinal >= end) {
                idleFrom = 0;
                if (end == start || start == 0) {
                    break;
                }
                end = start;
            } else if (!SlotState.isClaimable(
                            slots.state(), minIdleMillis, steps.clock().now())
                    || offer(minIdleMillis)) {
                idleFrom = ordinal + 1;
                count += handle(handler);
            }
        }
        return count;
    }

    /** False if the record found last must be looked at again. */
    private boolean offer(long minIdleMillis) {
        Redelivery.Outcome outcome = Redelivery.offer(steps, this, minIdleMillis, Redelivery.IfGone.DROP);
        if (outcome != Redelivery.Outcome.TAKEN) {
            steps.unpinEntry();
        }
        return outcome != Redelivery.Outcome.CHANGED && outcome != Redelivery.Outcome.NOT_DUE;
    }

    /** Tells the handler what the last offer brought, and returns the number of entries. */
    private int handle(EntryHandler handler) {
        if (trimmed) {
            trimmed = false;
            handler.onTrimmed(trimmedMillis, trimmedSequence);
        }
        EntryWindow entry = taken;
        if (entry == null) {
            return 0;
        }
        taken = null;
        try {
            handler.onEntry(entry);
            return 1;
        } finally {
            // Or this consumer would keep a trimmed segment on disk for as long as it runs.
            steps.unpinEntry();
        }
    }

    @Override
    public int seat() {
        return seat;
    }

    @Override
    public boolean hasRoom() {
        return inFlight.hasRoom();
    }

    @Override
    public boolean canTakeAlone() {
        return true;
    }

    @Override
    public void onTaken(EntryWindow entry, long idleMillis, long earlierDeliveries, boolean alone) {
        inFlight.add(entry.ordinal());
        taken = entry;
    }

    @Override
    public void onTrimmed(long idMillis, long idSequence) {
        trimmed = true;
        trimmedMillis = idMillis;
        trimmedSequence = idSequence;
        gaps.accept(control.takeUntold());
    }
}
