package dev.millrace.internal.group.consumer;

import dev.millrace.ClaimOptions;
import dev.millrace.Delivery;
import dev.millrace.Name;
import dev.millrace.internal.group.Consumers;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.delivery.Redelivery;
import dev.millrace.internal.group.delivery.Taker;
import dev.millrace.internal.log.EntryWindow;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A consumer that is not attached, for the length of one call. It collects what it is given. */
final class CallingConsumer implements Taker, AutoCloseable {
    private final GroupFiles group;
    private final GroupSteps steps;
    private final Name name;
    private final int seat;
    private final boolean withFields;
    private final List<Delivery> deliveries = new ArrayList<>();
    private final Consumers.@Nullable Allowance allowance;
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
        allowance = limit == 0 ? null : group.consumers().borrowAllowance(seat, limit);
    }

    List<Delivery> deliveries() {
        return deliveries;
    }

    /** Whether the call may give it another entry, out of {@code count}. */
    boolean wantsMore(int count) {
        return deliveries.size() < count && !holdsSuspect && group.chunks().mayDeliver();
    }

    /** Offers the record found last. */
    Redelivery.Outcome offer(long minIdleMillis, Redelivery.IfGone ifGone, ClaimOptions options) {
        return Redelivery.offer(steps, this, minIdleMillis, ifGone, options);
    }

    /** Notes that a record was made for it. */
    void noteGiven(long ordinal) {
        if (allowance != null) {
            allowance.inFlight().add(ordinal);
        }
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
        return allowance == null || allowance.inFlight().hasRoom();
    }

    @Override
    public boolean canTakeAlone() {
        return deliveries.isEmpty();
    }

    @Override
    public void onTaken(EntryWindow entry, long idleMillis, long earlierDeliveries, boolean alone) {
        deliveries.add(new Delivery(entry.id(), withFields ? entry.toFields() : null, idleMillis, earlierDeliveries));
        holdsSuspect = alone;
        noteGiven(entry.ordinal());
    }

    @Override
    public void onTrimmed(long idMillis, long idSequence) {
        // It has no handler, and a later loss must not be told as larger than it is.
        group.control().takeUntold();
    }

    @Override
    public void close() {
        if (allowance != null) {
            group.consumers().handBack(seat, allowance);
        }
    }
}
