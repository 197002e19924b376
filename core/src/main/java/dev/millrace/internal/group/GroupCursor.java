package dev.millrace.internal.group;

import dev.millrace.Delivery;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.log.LogCursor;
import java.util.List;

/** One thread's way into a group: the steps on single records, each one CAS. This is {@code edit} in the model. */
public final class GroupCursor implements AutoCloseable {
    /** In place of a consumer's seat: whoever holds the entry. */
    public static final int ANYONE = 0;

    // In a released state's consumer field: the time is a real "not before".
    private static final int DELAYED = 1;

    private final GroupFiles group;
    private final boolean attached;
    private final SlotCursor slots;
    private final DeliveryClock clock;
    private final Deliverer deliverer;

    // Apart from the deliverer's, which should stay at the live end.
    private final LogCursor entry;

    GroupCursor(GroupFiles group, boolean attached) {
        this.group = group;
        this.attached = attached;
        this.slots = new SlotCursor(group);
        this.clock = new DeliveryClock(group.store());
        this.deliverer = new Deliverer(group, slots, clock, attached);
        this.entry = new LogCursor(group.log(), false);
    }

    GroupFiles group() {
        return group;
    }

    public SlotCursor slots() {
        return slots;
    }

    DeliveryClock clock() {
        return clock;
    }

    Deliverer deliverer() {
        return deliverer;
    }

    /** The entry that {@link #loadEntry} or {@link #loadById} found. */
    LogCursor entry() {
        return entry;
    }

    /** Loads the entry of the record found last; false if it has been trimmed or deleted. */
    boolean loadEntry() {
        if (!entry.loadLive(slots.ordinal())) {
            return false;
        }
        if (entry.compareTo(slots.idMillis(), slots.idSequence()) != 0) {
            throw slots.damage("a pending record does not have its entry's ID");
        }
        return true;
    }

    /** Loads the live entry with this ID; false if there is none. */
    boolean loadById(StreamId id) {
        return entry.loadStored(id) && entry.isLive();
    }

    /** The ordinal of the record, or the stored entry, with this ID; {@link SlotCursor#NONE} if there is neither. */
    public long ordinalOf(StreamId id) {
        if (entry.loadStored(id)) {
            return entry.ordinal();
        }
        if (!entry.mayFollowUnlinked(id.millis(), id.sequence())) {
            return SlotCursor.NONE;
        }
        long found = slots.next(searchRecords(id, entry.ordinal()));
        return found != SlotCursor.NONE && slots.id().equals(id) ? found : SlotCursor.NONE;
    }

    /** Finds the first record at or above this ID, and returns its ordinal or {@link SlotCursor#NONE}. */
    long firstRecordFrom(StreamId id) {
        long from = 0;
        if (!id.equals(StreamId.MIN)) {
            entry.seekId(id.millis(), id.sequence());
            from = entry.mayFollowUnlinked(id.millis(), id.sequence())
                    ? searchRecords(id, entry.ordinal())
                    : entry.ordinal();
        }
        long found = slots.nextOpen(from);
        // An entry that was appended after the seek can be below the ID.
        while (found != SlotCursor.NONE && slots.id().compareTo(id) < 0) {
            found = slots.nextOpen(found + 1);
        }
        return found;
    }

    /** Bisects the records below {@code end}, whose segments are gone, by the IDs in their slots. */
    private long searchRecords(StreamId id, long end) {
        long lowest = 0;
        long highest = end;
        while (lowest < highest) {
            long middle = (lowest + highest) >>> 1;
            long found = slots.next(middle);
            if (found == SlotCursor.NONE
                    || StreamId.compare(slots.idMillis(), slots.idSequence(), id.millis(), id.sequence()) >= 0) {
                highest = middle;
            } else {
                lowest = found + 1;
            }
        }
        return lowest;
    }

    /** Removes a record that {@code consumer}, or {@link #ANYONE}, holds; false if there is no such record. */
    public boolean acknowledge(long ordinal, int consumer) {
        while (ordinal > 0 && isHeld(slots.locate(ordinal), consumer)) {
            if (tryFinish()) {
                return true;
            }
        }
        return false;
    }

    static boolean isHeld(long state, int consumer) {
        return consumer == ANYONE ? SlotState.isOpen(state) : SlotState.isHeldBy(state, consumer);
    }

    /** Removes the record found last, unless it has changed since. */
    boolean tryFinish() {
        return slots.change(SlotState.changed(slots.state(), SlotState.DONE, 0, 0));
    }

    /** Gives the record found last to a consumer, unless it has changed since. */
    boolean tryClaim(int consumer, long deliveredAtMillis) {
        return slots.change(SlotState.changed(slots.state(), SlotState.PENDING, consumer, deliveredAtMillis));
    }

    /** As {@link #tryClaim}, and counts a delivery. Returns the count, or 0 if the record has changed. */
    long tryRedeliver(int consumer, long now) {
        return tryClaim(consumer, now) ? countRedelivery() : 0;
    }

    /** Adds the loaded record to {@code deliveries} for a consumer, or buries it if it is spent; false if it has changed. */
    boolean tryHandOver(int consumer, long now, List<Delivery> deliveries) {
        if (isSpent()) {
            return tryBury();
        }
        Delivery delivery = describe(now, true);
        return tryRedeliver(consumer, now) > 0 && deliveries.add(delivery);
    }

    /** The record found last and its loaded entry, before it is claimed. */
    Delivery describe(long now, boolean withFields) {
        return new Delivery(
                slots.id(),
                withFields ? entry.view().toFields() : null,
                SlotState.idleMillis(slots.state(), now),
                slots.deliveries());
    }

    /** The seat of a consumer that is not attached, which is created if needed and marked as seen. */
    int sight(Name name) {
        int consumer = group.consumers().findOrCreate(name);
        group.control().setConsumerTime(consumer, GroupControl.SEEN, clock.now());
        return consumer;
    }

    /** After a consumer that is not attached was given entries. If it was deleted meanwhile, they go back to the group. */
    void markActive(Name name, int consumer) {
        if (group.consumers().find(name) == consumer) {
            group.control().setConsumerTime(consumer, GroupControl.ACTIVE, clock.now());
        } else if (group.consumers().nameOf(consumer) == null) {
            clearConsumer(consumer, false);
        }
    }

    /** Counts a delivery of the record that was just claimed, and returns the count. */
    long countRedelivery() {
        long count = Math.min(slots.deliveries(), Long.MAX_VALUE - 1) + 1;
        slots.setDeliveries(count);
        group.control().counter(GroupControl.Counter.REDELIVERIES).increment();
        return count;
    }

    /** Releases all that a consumer holds, or with {@code drop} acknowledges it. Returns how many. */
    public long clearConsumer(int consumer, boolean drop) {
        long count = 0;
        for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ) {
            boolean held = SlotState.isHeldBy(slots.state(), consumer);
            boolean cleared = held && (drop ? tryFinish() : tryRelease(clock.now(), 0));
            count += cleared ? 1 : 0;
            ordinal = slots.next(held && !cleared ? ordinal : ordinal + 1);
        }
        return count;
    }

    /** Makes the record found last ownerless, unless it has changed since. */
    boolean tryRelease(long now, long delayMillis) {
        long due = now + Math.min(delayMillis, SlotState.LATEST_MILLIS);
        if (!slots.change(SlotState.changed(slots.state(), SlotState.RELEASED, delayMillis > 0 ? DELAYED : 0, due))) {
            return false;
        }
        group.control().announceDue(delayMillis > 0 ? Math.min(due, SlotState.LATEST_MILLIS - 1) : 0);
        return true;
    }

    /** Sends the record found last on its way to the dead-letter stream, unless it has changed since. */
    boolean tryBury() {
        if (!slots.change(SlotState.changed(slots.state(), SlotState.DEAD, 0, 0))) {
            return false;
        }
        group.log().requestTidying();
        return true;
    }

    /** Whether the record found last has used up its deliveries, and must not be handed out again. */
    boolean isSpent() {
        int most = group.settings().maxDeliveries();
        return most > 0 && slots.deliveries() >= most;
    }

    /** Unpins, and hands a borrowed cursor back. */
    @Override
    public void close() {
        slots.unpin();
        entry.unpin();
        deliverer.unpin();
        clock.forget();
        if (!attached) {
            group.handBack(this);
        }
    }
}
