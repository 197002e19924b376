package dev.millrace.internal.group.consumer;

import dev.millrace.AutoClaim;
import dev.millrace.ClaimOptions;
import dev.millrace.Delivery;
import dev.millrace.Name;
import dev.millrace.ReleaseOptions;
import dev.millrace.StreamId;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.group.CursorMover;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.delivery.Redelivery.IfGone;
import dev.millrace.internal.group.delivery.Redelivery.Outcome;
import dev.millrace.internal.group.pending.ChunkMover;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import java.util.ArrayList;
import java.util.List;

/** XCLAIM, XAUTOCLAIM and XNACK. */
public final class GroupClaims {
    private static final int LOOKS_PER_CLAIM = 10;

    private GroupClaims() {}

    public static List<Delivery> claim(
            GroupFiles group,
            GroupSteps steps,
            Name name,
            long minIdleMillis,
            List<StreamId> ids,
            ClaimOptions options) {
        options.lastId().filter(id -> !group.isShared()).ifPresent(id -> CursorMover.raise(group, id));
        try (CallingConsumer consumer = new CallingConsumer(group, steps, name, !options.idsOnly())) {
            for (StreamId id : ids) {
                long ordinal = consumer.wantsMore(Integer.MAX_VALUE) ? steps.ordinalOf(id) : SlotCursor.NONE;
                if (ordinal == SlotCursor.NONE) {
                    continue;
                }
                long own = SlotState.of(
                        SlotState.PENDING, 0, consumer.seat(), steps.clock().now());
                boolean forced = options.force() && consumer.hasRoom() && revive(group, steps, id, own, 1);
                if (forced) {
                    consumer.noteGiven(ordinal);
                }
                Outcome outcome = Outcome.CHANGED;
                while (outcome == Outcome.CHANGED
                        && SlotState.isOpen(steps.slots().locate(ordinal))) {
                    outcome = consumer.offer(forced ? 0 : minIdleMillis, IfGone.DROP, options);
                }
            }
            if (!consumer.deliveries().isEmpty()) {
                consumer.markActive();
            }
            return consumer.deliveries();
        }
    }

    public static AutoClaim autoClaim(
            GroupFiles group,
            GroupSteps steps,
            Name name,
            long minIdleMillis,
            StreamId start,
            int count,
            boolean idsOnly) {
        try (CallingConsumer consumer = new CallingConsumer(group, steps, name, !idsOnly)) {
            SlotCursor slots = steps.slots();
            ClaimOptions options = ClaimOptions.defaults().withIdsOnly(idsOnly);
            List<StreamId> dropped = new ArrayList<>();
            long ordinal = steps.firstRecordFrom(start);
            long looks = (long) LOOKS_PER_CLAIM * count;
            while (ordinal != SlotCursor.NONE && looks > 0 && consumer.wantsMore(count - dropped.size())) {
                StreamId id = slots.id();
                Outcome outcome = consumer.offer(minIdleMillis, IfGone.DROP, options);
                if (outcome == Outcome.WANTS_ALONE) {
                    break;
                }
                if (outcome == Outcome.GONE) {
                    dropped.add(id);
                }
                if (outcome != Outcome.CHANGED) {
                    looks--;
                    ordinal++;
                }
                ordinal = slots.nextOpen(ordinal);
            }
            StreamId next = ordinal == SlotCursor.NONE ? StreamId.MIN : slots.id();
            if (!consumer.deliveries().isEmpty()) {
                consumer.markActive();
            }
            return new AutoClaim(next, consumer.deliveries(), dropped);
        }
    }

    public static boolean release(GroupFiles group, GroupSteps steps, StreamId id, ReleaseOptions options) {
        long ordinal = steps.ordinalOf(id);
        if (ordinal == SlotCursor.NONE) {
            return false;
        }
        if (options.force()
                && revive(
                        group,
                        steps,
                        id,
                        SlotState.of(
                                SlotState.RELEASED,
                                0,
                                markOf(options),
                                steps.clock().now()),
                        options.deliveries().orElse(0L))) {
            // A consumer may have taken it already, and releasing it again would deliver it twice.
            group.chunks().announceDue(0);
            return true;
        }
        return release(steps, ordinal, SlotState.ANYONE, options);
    }

    static boolean release(GroupSteps steps, long ordinal, int holder, ReleaseOptions options) {
        SlotCursor slots = steps.slots();
        boolean counted = false;
        while (ordinal != SlotCursor.NONE && SlotState.isHeld(slots.locate(ordinal), holder)) {
            long earlier = slots.deliveries();
            long count = options.deliveries()
                    .orElse(options.uncounted() && earlier != Long.MAX_VALUE ? Math.max(0, earlier - 1) : earlier);
            // Before the release, or the next consumer could bury the entry by its old count.
            if (!counted && count != earlier) {
                counted = true;
                slots.setDeliveries(count);
                continue;
            }
            // One that did not fail need not wait, and one that is spent has nothing to wait for.
            long delayMillis = options.uncounted() || steps.isSpent() ? 0 : steps.backoffMillis(slots.deliveries());
            if (steps.tryRelease(steps.clock().now(), delayMillis, markOf(options))) {
                return true;
            }
        }
        return false;
    }

    private static int markOf(ReleaseOptions options) {
        return options.forClaims() ? SlotState.FOR_CLAIMS : 0;
    }

    /** Makes a record for a live entry that has none, and says whether it did. The lock keeps its chunk from being packed. */
    private static boolean revive(GroupFiles group, GroupSteps steps, StreamId id, long state, long deliveries) {

        SlotCursor slots = steps.slots();
        if (!steps.loadById(id) || SlotState.isRecord(slots.locate(steps.entry().ordinal()))) {
            return false;
        }
        long ordinal = steps.entry().ordinal();
        return group.lock().call(() -> {
            if (group.control().isOrdered()) {
                throw Failures.breaksOrder(
                        "Forcing entry %s to be pending".formatted(id),
                        "To deliver it again, set the group's ID back.");
            }
            boolean isHere = group.chunks()
                    .territory()
                    .isTaking(
                            Gates.shareOf(Gates.NONE, ordinal, group.settings().shares()));
            return isHere && reviveLocked(group, slots, ordinal, id, state, deliveries, Gates.NONE);
        });
    }

    /** With no stamp in {@code state} the slot keeps its own. With one, it yields to a delivery that has settled meanwhile. */
    public static boolean reviveLocked(
            GroupFiles group, SlotCursor slots, long ordinal, StreamId id, long state, long deliveries, int gate) {
        int stamp = SlotState.stamp(state);
        group.control().raiseHighWater(ordinal + 1);
        while (!SlotState.isRecord(slots.locate(ordinal)) && (stamp == 0 || SlotState.stamp(slots.state()) != stamp)) {
            if (slots.state() == SlotState.ABSENT) {
                new ChunkMover(group.chunks()).renew(PendingChunk.rankOf(ordinal));
                group.chunks().createDurably(PendingChunk.rankOf(ordinal));
                continue;
            }
            slots.setId(id.millis(), id.sequence());
            long found = slots.state();
            if (found == SlotState.FREE) {
                // A first delivery of a free slot relies on its count being one.
                slots.change(SlotState.of(SlotState.DONE, 0, 0, 0));
                continue;
            }
            // First, or a consumer could find the record and bury it by its old count. Only this lock's holder moves
            // chunks.
            slots.setDeliveries(deliveries);
            if (!SlotState.isParked(state)) {
                slots.setGate(gate);
            }
            if (slots.change(
                    stamp == 0 || SlotState.isParked(state)
                            ? SlotState.withStamp(state, SlotState.stamp(found))
                            : state)) {
                group.control().countRevival();
                return true;
            }
        }
        return false;
    }
}
