package dev.millrace.internal.group.consumer;

import dev.millrace.ClaimOptions;
import dev.millrace.Delivery;
import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.delivery.Deliverer;
import dev.millrace.internal.group.delivery.DueWalk;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.delivery.Redelivery.IfGone;
import dev.millrace.internal.group.delivery.Redelivery.Outcome;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.text.Checks;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.agrona.collections.LongArrayList;

/** XREADGROUP, for consumers that are not attached. */
public final class GroupReads {
    private GroupReads() {}

    public static List<Delivery> read(GroupFiles group, GroupSteps steps, Name name, ReadOptions options) {
        try (CallingConsumer consumer = new CallingConsumer(group, steps, name, true)) {
            GroupSettings settings = group.settings();
            if (options.noAck() && settings.orderBy().isPresent()) {
                throw Deliverer.noAckRefusal();
            }
            Duration claimIdle = options.claimIdle().orElse(null);
            if (claimIdle != null) {
                claimLongestIdle(group, steps, consumer, Checks.millis("minIdle", claimIdle), options.count());
            } else {
                takeDue(steps, consumer, options.count(), IfGone.DROP, retriesByItself(settings));
            }
            boolean claimed = !consumer.deliveries().isEmpty();
            takeNew(steps.deliverer(), consumer, options, settings.maxDeliveries() == 1 && !options.noAck());
            if (options.noAck() ? claimed : !consumer.deliveries().isEmpty()) {
                consumer.markActive();
            }
            return consumer.deliveries();
        }
    }

    /** With {@code alone}, an entry's first delivery is also its last. */
    private static void takeNew(Deliverer deliverer, CallingConsumer consumer, ReadOptions options, boolean alone) {
        long outcome = 0;
        while (outcome != Deliverer.NOTHING
                && consumer.wantsMore(options.count())
                && (options.noAck() || consumer.hasRoom())
                && (!alone || consumer.canTakeAlone())) {
            outcome = takeUnlessFull(
                    deliverer,
                    consumer.seat(),
                    options.noAck(),
                    consumer.deliveries().isEmpty());
            if (outcome == Deliverer.TAKEN) {
                consumer.onTaken(deliverer.entry().view(), 0, 0, alone);
            }
        }
    }

    // What was taken must reach the caller, who can then acknowledge it and so free some space.
    private static long takeUnlessFull(Deliverer deliverer, int consumer, boolean noAck, boolean nothingTaken) {
        try {
            return deliverer.take(consumer, noAck);
        } catch (StoreFullException e) {
            if (nothingTaken) {
                throw e;
            }
            return Deliverer.NOTHING;
        }
    }

    /** Whether a read would now be offered a released entry. */
    public static boolean hasDue(GroupFiles group, GroupSteps steps) {
        steps.due().restart();
        return steps.due().next(steps.clock().now(), retriesByItself(group.settings())) != SlotCursor.NONE;
    }

    /** Under these settings, which Redis lacks, a read hands out what was released for claims too. */
    private static boolean retriesByItself(GroupSettings settings) {
        return settings.orderBy().isPresent()
                || !settings.idleTimeout().isZero()
                || !settings.firstBackoff().isZero()
                || settings.deadLetterStream().isPresent();
    }

    private static void takeDue(GroupSteps steps, CallingConsumer consumer, int count, IfGone ifGone, boolean claims) {
        DueWalk due = steps.due();
        // The rest of an earlier call's round would miss what has been released behind it.
        int rounds = due.isInRound() ? 2 : 1;
        while (rounds > 0 && consumer.wantsMore(count) && consumer.hasRoom()) {
            if (due.next(steps.clock().now(), claims) == SlotCursor.NONE) {
                rounds--;
                continue;
            }
            switch (consumer.offer(0, ifGone, ClaimOptions.defaults())) {
                case WANTS_ALONE -> rounds = 0;
                case CHANGED, NOT_DUE -> {}
                default -> due.pass();
            }
        }
    }

    private static void claimLongestIdle(
            GroupFiles group, GroupSteps steps, CallingConsumer consumer, long minIdleMillis, int count) {
        steps.due().restart();
        takeDue(steps, consumer, count, IfGone.KEEP, true);
        if (!consumer.wantsMore(count) || (!consumer.deliveries().isEmpty() && !consumer.hasRoom())) {
            return;
        }
        SlotCursor slots = steps.slots();
        long now = steps.clock().now();
        Set<StreamId> offered = consumer.deliveries().stream().map(Delivery::id).collect(Collectors.toSet());
        // The round above stops at a released record whose entry is gone, so those come up again here.
        // Some come to nothing, such as those whose entries are gone, so it may have to ask for more.
        for (long most = count, found = most; found >= most / 2 && consumer.wantsMore(count); most *= 2) {
            boolean hasRoom = consumer.hasRoom();
            LongArrayList ordinals = group.longestIdle(
                    most,
                    Math.max(0, now - minIdleMillis),
                    sort -> hasRoom ? SlotState.isOpen(sort) : SlotState.isHeldBy(sort, consumer.seat()));
            found = ordinals.size();
            ordinals.forEachLong(ordinal -> {
                boolean again = SlotState.isOpen(slots.locate(ordinal)) && offered.add(slots.id());
                while (again
                        && consumer.wantsMore(count)
                        && SlotState.isClaimable(slots.locate(ordinal), minIdleMillis, now)) {
                    again = consumer.offer(minIdleMillis, IfGone.KEEP, ClaimOptions.defaults()) == Outcome.CHANGED;
                }
            });
        }
    }

    public static List<Delivery> history(GroupFiles group, GroupSteps steps, Name name, StreamId after, int count) {
        try (CallingConsumer consumer = new CallingConsumer(group, steps, name, true)) {
            SlotCursor slots = steps.slots();
            long ordinal = after.equals(StreamId.MAX) ? SlotCursor.NONE : steps.firstRecordFrom(after.next());
            while (ordinal != SlotCursor.NONE && consumer.wantsMore(count)) {
                Outcome outcome = SlotState.isHeldBy(slots.state(), consumer.seat())
                        ? consumer.offer(0, IfGone.KEEP, ClaimOptions.defaults())
                        : Outcome.NOT_DUE;
                if (outcome == Outcome.WANTS_ALONE) {
                    break;
                }
                if (outcome == Outcome.GONE) {
                    long idleMillis =
                            SlotState.idleMillis(slots.state(), steps.clock().now());
                    consumer.deliveries().add(new Delivery(slots.id(), null, idleMillis, slots.deliveries()));
                }
                ordinal = slots.next(outcome == Outcome.CHANGED ? ordinal : ordinal + 1);
            }
            return consumer.deliveries();
        }
    }
}
