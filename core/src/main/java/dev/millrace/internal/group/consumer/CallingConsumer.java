package dev.millrace.internal.group.consumer;

import dev.millrace.ClaimOptions;
import dev.millrace.Delivery;
import dev.millrace.Name;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.delivery.Redelivery;
import dev.millrace.internal.group.delivery.Taker;
import dev.millrace.internal.group.pending.SlotState;
import dev.millrace.internal.log.EntryWindow;
import java.util.ArrayList;
import java.util.List;

/** A consumer that is not attached, for the length of one call. It collects what it is given. */
final class CallingConsumer implements Taker {
    private final GroupFiles group;
    private final GroupSteps steps;
    private final Name name;
    private final int seat;
    private final boolean withFields;
    private final List<Delivery> deliveries = new ArrayList<>();
    private long room;
    private boolean holdsSuspect;

    /** Creates the consumer if needed, and marks it as seen. */
    CallingConsumer(GroupFiles group, GroupSteps steps, Name name, boolean withFields) {
        this.group = group;
        this.steps = steps;
        this.name = name;
        this.seat = group.consumers().findOrCreate(name);
        this.withFields = withFields;
        group.consumers().seat(seat).markSeen(steps.clock().now());
        int limit = group.settings().maxInFlight();
        room = limit == 0 ? Integer.MAX_VALUE : limit - steps.slots().countHeldBy(seat);
    }

    List<Delivery> deliveries() {
        return deliveries;
    }

    /** Whether the call may give it another entry, out of {@code count}. */
    boolean wantsMore(int count) {
        return deliveries.size() < count && !holdsSuspect;
    }

    /** Offers the record found last. */
    Redelivery.Outcome offer(long minIdleMillis, Redelivery.IfGone ifGone, ClaimOptions options) {
        boolean own = SlotState.isHeldBy(steps.slots().state(), seat);
        Redelivery.Outcome outcome = Redelivery.offer(steps, this, minIdleMillis, ifGone, options);
        room += own
                        && outcome != Redelivery.Outcome.CHANGED
                        && !SlotState.isHeldBy(steps.slots().state(), seat)
                ? 1
                : 0;
        room -= !own && outcome == Redelivery.Outcome.TAKEN ? 1 : 0;
        return outcome;
    }

    /** Notes that a record was made for it. */
    void useRoom() {
        room--;
    }

    /** After it was given entries. If it was deleted meanwhile, they go back to the group. */
    void markActive() {
        if (group.consumers().find(name) == seat) {
            group.consumers().seat(seat).markActive(steps.clock().now());
        } else if (group.consumers().nameOf(seat) == null) {
            steps.clearConsumer(seat, false);
        }
    }

    @Override
    public int seat() {
        return seat;
    }

    @Override
    public boolean hasRoom() {
        return room > 0;
    }

    @Override
    public boolean canTakeAlone() {
        return deliveries.isEmpty();
    }

    @Override
    public void onTaken(EntryWindow entry, long idleMillis, long earlierDeliveries, boolean alone) {
        deliveries.add(new Delivery(entry.id(), withFields ? entry.toFields() : null, idleMillis, earlierDeliveries));
        holdsSuspect = alone;
    }

    @Override
    public void onTrimmed(long idMillis, long idSequence) {}
}
