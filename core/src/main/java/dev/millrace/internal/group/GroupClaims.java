package dev.millrace.internal.group;

import dev.millrace.AutoClaim;
import dev.millrace.ClaimOptions;
import dev.millrace.Delivery;
import dev.millrace.Name;
import dev.millrace.ReleaseOptions;
import dev.millrace.StreamId;
import java.util.ArrayList;
import java.util.List;

/** XCLAIM, XAUTOCLAIM and XNACK. */
public final class GroupClaims {
    private static final int LOOKS_PER_CLAIM = 10;

    private GroupClaims() {}

    public static List<Delivery> claim(
            GroupCursor steps, Name name, long minIdleMillis, List<StreamId> ids, ClaimOptions options) {
        options.lastId().ifPresent(id -> CursorMover.raise(steps.group(), id));
        int consumer = steps.sight(name);
        List<Delivery> claimed = new ArrayList<>();
        for (StreamId id : ids) {
            long ordinal = steps.ordinalOf(id);
            if (ordinal == SlotCursor.NONE) {
                continue;
            }
            boolean forced = options.force()
                    && revive(
                            steps,
                            id,
                            SlotState.of(
                                    SlotState.PENDING,
                                    0,
                                    consumer,
                                    steps.clock().now()),
                            1);
            while (SlotState.isOpen(steps.slots().locate(ordinal))) {
                if (tryClaim(steps, consumer, forced ? 0 : minIdleMillis, options, claimed)) {
                    break;
                }
            }
        }
        if (!claimed.isEmpty()) {
            steps.markActive(name, consumer);
        }
        return claimed;
    }

    /** Deals with the open record found last; false if it has changed. */
    private static boolean tryClaim(
            GroupCursor steps, int consumer, long minIdleMillis, ClaimOptions options, List<Delivery> claimed) {
        SlotCursor slots = steps.slots();
        long now = steps.clock().now();
        if (!steps.loadEntry()) {
            return steps.tryFinish();
        }
        if (!SlotState.isClaimable(slots.state(), minIdleMillis, now)) {
            return true;
        }
        if (steps.isSpent() && options.deliveries().isEmpty()) {
            return steps.tryBury();
        }
        Delivery delivery = steps.describe(now, !options.idsOnly());
        if (!steps.tryClaim(
                consumer,
                options.deliveredAtMillis()
                        .filter(time -> time >= 0 && time <= now)
                        .orElse(now))) {
            return false;
        }
        if (options.deliveries().isPresent()) {
            slots.setDeliveries(options.deliveries().get());
        } else if (!options.idsOnly()) {
            steps.countRedelivery();
        }
        claimed.add(delivery);
        return true;
    }

    public static AutoClaim autoClaim(
            GroupCursor steps, Name name, long minIdleMillis, StreamId start, int count, boolean idsOnly) {
        int consumer = steps.sight(name);
        SlotCursor slots = steps.slots();
        ClaimOptions options = ClaimOptions.defaults().withIdsOnly(idsOnly);
        List<Delivery> claimed = new ArrayList<>();
        List<StreamId> dropped = new ArrayList<>();
        long ordinal = steps.firstRecordFrom(start);
        long looks = (long) LOOKS_PER_CLAIM * count;
        while (ordinal != SlotCursor.NONE && looks > 0 && claimed.size() + dropped.size() < count) {
            StreamId id = slots.id();
            if (tryClaim(steps, consumer, minIdleMillis, options, claimed)) {
                if (SlotState.kind(slots.state()) == SlotState.DONE
                        && !steps.entry().loadLive(ordinal)) {
                    dropped.add(id);
                }
                looks--;
                ordinal++;
            }
            ordinal = slots.nextOpen(ordinal);
        }
        if (!claimed.isEmpty()) {
            steps.markActive(name, consumer);
        }
        return new AutoClaim(ordinal == SlotCursor.NONE ? StreamId.MIN : slots.id(), claimed, dropped);
    }

    public static boolean release(GroupCursor steps, StreamId id, ReleaseOptions options) {
        SlotCursor slots = steps.slots();
        long ordinal = steps.ordinalOf(id);
        if (ordinal == SlotCursor.NONE) {
            return false;
        }
        if (options.force()
                && revive(
                        steps,
                        id,
                        SlotState.of(SlotState.RELEASED, 0, 0, steps.clock().now()),
                        options.deliveries().orElse(0L))) {
            // A consumer may have taken it already, and releasing it again would deliver it twice.
            steps.group().control().announceDue(0);
            return true;
        }
        while (SlotState.isOpen(slots.locate(ordinal))) {
            long earlier = slots.deliveries();
            long count = options.deliveries()
                    .orElse(options.uncounted() && earlier != Long.MAX_VALUE ? Math.max(0, earlier - 1) : earlier);
            if (steps.tryRelease(steps.clock().now(), 0)) {
                if (count != earlier) {
                    slots.setDeliveries(count);
                }
                return true;
            }
        }
        return false;
    }

    /** Makes a record for a live entry that has none, and says whether it did. The lock keeps its chunk from being packed. */
    private static boolean revive(GroupCursor steps, StreamId id, long state, long deliveries) {
        GroupFiles group = steps.group();
        SlotCursor slots = steps.slots();
        if (!steps.loadById(id) || SlotState.isRecord(slots.locate(steps.entry().ordinal()))) {
            return false;
        }
        long ordinal = steps.entry().ordinal();
        return group.lock().call(() -> {
            group.control().raise(GroupControl.HIGH_WATER, ordinal + 1);
            while (!SlotState.isRecord(slots.locate(ordinal))) {
                if (slots.state() == SlotState.ABSENT) {
                    new ChunkMover(group).renew(PendingChunk.rankOf(ordinal));
                    group.chunks().create(PendingChunk.rankOf(ordinal));
                    continue;
                }
                slots.setId(id.millis(), id.sequence());
                if (slots.change(SlotState.withStamp(state, SlotState.stamp(slots.state())))) {
                    group.control().increment(GroupControl.REVIVALS);
                    slots.setDeliveries(deliveries);
                    return true;
                }
            }
            return false;
        });
    }
}
