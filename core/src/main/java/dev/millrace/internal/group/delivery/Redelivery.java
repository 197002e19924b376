package dev.millrace.internal.group.delivery;

import dev.millrace.ClaimOptions;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;

/**
 * The one step that takes a pending entry from its holder, or from nobody, to the next. Polls, reads, histories and claims
 * differ only in which records they offer, so every policy of the group holds for all of them.
 */
public final class Redelivery {
    public enum Outcome {
        TAKEN,
        /** The record has changed since it was found. Find it again. */
        CHANGED,
        /** It has not been idle for long enough, or its back-off is not over. */
        NOT_DUE,
        /** The taker is at the group's limit on pending entries. */
        NO_ROOM,
        /** This would be its last delivery, so it waits for a call that it can have to itself. */
        WANTS_ALONE,
        /** Its deliveries are used up, and it is on its way to the dead-letter stream. */
        BURIED,
        /** Its entry has been trimmed or deleted. */
        GONE
    }

    /** What becomes of the record of an entry that is gone. */
    public enum IfGone {
        DROP,
        /** As Redis does for a history, and for XREADGROUP's CLAIM. */
        KEEP
    }

    private static final ClaimOptions PLAIN = ClaimOptions.defaults();

    private Redelivery() {}

    /** Offers the record that {@code steps} found last, which is open or next for its key. */
    public static Outcome offer(GroupSteps steps, Taker taker, long minIdleMillis, IfGone ifGone) {
        return offer(steps, taker, minIdleMillis, ifGone, PLAIN);
    }

    /** A claim that sets the count itself is an operator's word, and overrides {@code maxDeliveries}. */
    public static Outcome offer(
            GroupSteps steps, Taker taker, long minIdleMillis, IfGone ifGone, ClaimOptions options) {
        SlotCursor slots = steps.slots();
        long state = slots.state();
        long now = steps.clock().now();
        boolean first = SlotState.isAt(state, SlotState.NEXT);
        long earlier = first ? 0 : slots.deliveries();
        int limit = options.deliveries().isPresent()
                ? 0
                : steps.control().settings().maxDeliveries();
        boolean claimable = first || SlotState.isClaimable(state, minIdleMillis, now);
        if (claimable && limit > 0 && earlier >= limit) {
            return steps.tryBury(false) ? Outcome.BURIED : Outcome.CHANGED;
        }
        if (!claimable && SlotState.kind(state) == SlotState.PENDING && slots.gate() != Gates.NONE) {
            // Even if it is gone: its holder may be handling it.
            return Outcome.NOT_DUE;
        }
        if (!steps.loadEntry()) {
            // With no holder to acknowledge it, it would keep its key waiting for ever.
            boolean stays = ifGone == IfGone.KEEP
                    && (SlotState.kind(state) == SlotState.PENDING || (!first && slots.gate() == Gates.NONE));
            return stays || tryDrop(steps, taker) ? Outcome.GONE : Outcome.CHANGED;
        }
        if (!claimable) {
            return Outcome.NOT_DUE;
        }
        if (!SlotState.isHeldBy(state, taker.seat()) && !taker.hasRoom()) {
            return Outcome.NO_ROOM;
        }
        // Or one entry that kills its worker would use up the deliveries of all that came with it.
        boolean alone = !options.idsOnly() && earlier + 1 == limit;
        if (alone && !taker.canTakeAlone()) {
            return Outcome.WANTS_ALONE;
        }
        if (!slots.change(SlotState.changed(state, SlotState.PENDING, taker.seat(), deliveryTime(options, now)))) {
            return Outcome.CHANGED;
        }
        long deliveries = earlier;
        if (options.deliveries().isPresent()) {
            slots.setDeliveries(options.deliveries().get());
        } else if (first) {
            deliveries = 1;
            if (slots.deliveries() != 1) {
                slots.setDeliveries(1);
            }
        } else if (!options.idsOnly()) {
            deliveries = slots.countDelivery(limit > 0 ? limit : Long.MAX_VALUE);
            if (deliveries == 0) {
                return steps.buryIfSpent(taker.seat()) ? Outcome.BURIED : Outcome.CHANGED;
            }
            steps.control().counter(GroupControl.Counter.REDELIVERIES).increment();
        }
        taker.onTaken(steps.view().withDeliveryCount(deliveries), SlotState.idleMillis(state, now), earlier, alone);
        return Outcome.TAKEN;
    }

    private static long deliveryTime(ClaimOptions options, long now) {
        long asked = options.deliveredAtMillis().isPresent()
                ? options.deliveredAtMillis().get()
                : now;
        return asked >= 0 && asked <= now ? asked : now;
    }

    private static boolean tryDrop(GroupSteps steps, Taker taker) {
        SlotCursor slots = steps.slots();
        boolean trimmed = slots.ordinal() < steps.log().trimmedBelow();
        if (!steps.tryFinishGone()) {
            return false;
        }
        if (trimmed) {
            taker.onTrimmed(slots.idMillis(), slots.idSequence());
        }
        return true;
    }
}
