package dev.millrace.internal.group.outbox;

import dev.millrace.EntryBuilder;
import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import dev.millrace.StreamProducer;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.GroupSync;
import dev.millrace.internal.group.consumer.Redrives;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.DueQueue;
import dev.millrace.internal.group.slot.SlotState;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.agrona.collections.LongArrayList;

/**
 * Sends a group's marked records to another stream, exactly once. The lane's role keeps senders apart. The
 * group's lock is held only to number, since the destination may be waiting to send the other way.
 *
 * <pre>
 * step     what it does                                   after a crash here, the next sender
 * mark     anyone makes the slot DEAD                     finds it
 * number   a number goes into the slot, and is flushed    sends it under the same number
 * send     through a producer's lane, under that number   sends it again, and the lane drops the repeat
 * settle   once it is synced there, the slot is DONE      has nothing to do
 * </pre>
 */
public final class Outbox {
    /** What the records become. */
    public interface Cargo {
        /** Sends the record that {@code steps} found last, and returns what {@link EntryBuilder#tryCommit} did. */
        long send(GroupSteps steps, StreamProducer producer, long number);

        void onSettled(long ordinal);
    }

    /** The stream that they go to, kept open. It is above this package. */
    public interface Destination extends AutoCloseable {
        StreamProducer producer(Name name);

        /** Drains its lanes, if its writer role can be had. Returns whether anything moved. */
        boolean drain();

        void syncNow();

        boolean isDeleted();

        @Override
        void close();
    }

    private static final int MOST_PER_ROUND = 1 << 14;

    private Outbox() {}

    public static boolean isEmpty(GroupFiles group) {
        try (GroupSteps steps = group.borrowSteps()) {
            return steps.search().earliest(DueQueue.DEAD) == DueQueue.NEVER;
        }
    }

    /** Returns whether it got anywhere, so that another round is worth trying at once. */
    static boolean send(GroupFiles group, Cargo cargo, Destination destination, Name lane) {
        StreamProducer producer;
        try {
            producer = destination.producer(lane);
        } catch (RoleHeldException anotherIsSending) {
            return false;
        }
        try (producer;
                GroupSteps steps = group.borrowSteps()) {
            NavigableMap<Long, Long> ordinalsByNumber = new TreeMap<>();
            long acceptedBefore = producer.lastAccepted();
            group.lock().tryRun(() -> {
                Set<Long> keptSegments = new HashSet<>();
                number(group, steps, acceptedBefore, ordinalsByNumber, new Redrives(group, steps, keptSegments));
                if (!keptSegments.isEmpty()) {
                    Redrives.flush(group, keptSegments);
                }
                GroupSync.flushChunks(group);
            });
            for (Map.Entry<Long, Long> record :
                    ordinalsByNumber.tailMap(acceptedBefore, false).entrySet()) {
                long result;
                do {
                    result = hasNumber(steps.slots().locate(record.getValue()), record.getKey())
                            ? cargo.send(steps, producer, record.getKey())
                            : EntryBuilder.DUPLICATE;
                } while (result == EntryBuilder.BACK_PRESSURED && destination.drain());
                if (result <= 0 && result != EntryBuilder.DUPLICATE) {
                    break;
                }
            }
            destination.drain();
            Map<Long, Long> sequenced = ordinalsByNumber.headMap(producer.lastSequenced(), true);
            if (!sequenced.isEmpty()) {
                destination.syncNow();
            }
            sequenced.forEach((number, ordinal) -> settle(group, steps, cargo, number, ordinal));
            return !sequenced.isEmpty() || producer.lastAccepted() > acceptedBefore;
        }
    }

    private static void number(
            GroupFiles group, GroupSteps steps, long lastAccepted, Map<Long, Long> ordinalsByNumber, Redrives keeper) {
        GroupControl control = group.control();
        SlotCursor slots = steps.slots();
        control.noteOutboxNumber(lastAccepted);
        LongArrayList fresh = new LongArrayList();

        for (long ordinal = steps.search().next(DueQueue.DEAD, 0, 0);
                ordinal != SlotCursor.NONE;
                ordinal = steps.search().next(DueQueue.DEAD, ordinal + 1, 0)) {
            if (SlotState.millis(slots.state()) != 0) {
                control.noteOutboxNumber(SlotState.millis(slots.state()));
                ordinalsByNumber.put(SlotState.millis(slots.state()), ordinal);
            } else if (fresh.size() < MOST_PER_ROUND) {
                fresh.addLong(ordinal);
            }
        }
        for (int i = 0; i < fresh.size() && ordinalsByNumber.size() < MOST_PER_ROUND; i++) {
            long state = slots.locate(fresh.getLong(i));
            // A numbered record that the index hid would be overtaken, and then dropped as a repeat.
            slots.addToIndex();
            // A held entry is redriven in its place, so it must outlive a trim.
            long kept = hasNumber(state, 0) && holdsKey(group, slots) && keeper.keepFound() ? SlotState.KEPT : 0;
            // It fails only if a rewind has delivered the entry again.
            if (hasNumber(state, 0)
                    && slots.change(SlotState.changed(
                                    state, SlotState.DEAD, SlotState.consumer(state), control.newOutboxNumber())
                            | kept)) {
                ordinalsByNumber.put(SlotState.millis(slots.state()), fresh.getLong(i));
            }
        }
    }

    private static void settle(GroupFiles group, GroupSteps steps, Cargo cargo, long number, long ordinal) {
        SlotCursor slots = steps.slots();
        while (hasNumber(slots.locate(ordinal), number)) {
            long held = SlotState.changed(
                    slots.state(),
                    SlotState.ORDERED,
                    SlotState.HELD,
                    steps.clock().now());
            if (holdsKey(group, slots) ? slots.change(held) : steps.tryFinish()) {
                cargo.onSettled(ordinal);
            }
        }
    }

    private static boolean holdsKey(GroupFiles group, SlotCursor slots) {
        return group.settings().holdKey() && slots.gate() != Gates.NONE;
    }

    // The kind is not enough: after a rewind the entry can be marked again, and that mark has not been sent.
    private static boolean hasNumber(long state, long number) {
        return SlotState.kind(state) == SlotState.DEAD && SlotState.millis(state) == number;
    }
}
