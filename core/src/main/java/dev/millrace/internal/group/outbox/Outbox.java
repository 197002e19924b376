package dev.millrace.internal.group.outbox;

import dev.millrace.EntryBuilder;
import dev.millrace.Name;
import dev.millrace.StreamProducer;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.GroupSync;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.GroupControl;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.pending.SlotState;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Sends a group's marked records to another stream, exactly once. Needs the group's lock.
 *
 * <pre>
 * step     what it does                                   after a crash here, whoever has the lock next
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

        /** Drains its lanes, if its writer role can be had, and syncs it. */
        void drainAndSync();

        @Override
        void close();
    }

    private Outbox() {}

    public static boolean isEmpty(GroupFiles group) {
        try (GroupSteps steps = group.borrowSteps()) {
            return nextMarked(steps.slots(), 0) == SlotCursor.NONE;
        }
    }

    static void send(GroupFiles group, Cargo cargo, Destination destination, Name lane) {
        try (GroupSteps steps = group.borrowSteps();
                StreamProducer producer = destination.producer(lane)) {
            NavigableMap<Long, Long> ordinalsByNumber = number(group.control(), steps.slots(), producer.lastAccepted());
            GroupSync.flushChunks(group);
            for (Map.Entry<Long, Long> record : ordinalsByNumber.entrySet()) {
                if (hasNumber(steps.slots().locate(record.getValue()), record.getKey())) {
                    long result = cargo.send(steps, producer, record.getKey());
                    if (result <= 0 && result != EntryBuilder.DUPLICATE) {
                        break;
                    }
                }
            }
            destination.drainAndSync();
            ordinalsByNumber
                    .headMap(producer.lastSequenced(), true)
                    .forEach((number, ordinal) -> settle(steps, cargo, number, ordinal));
        }
    }

    private static NavigableMap<Long, Long> number(GroupControl control, SlotCursor slots, long lastAccepted) {
        NavigableMap<Long, Long> ordinalsByNumber = new TreeMap<>();
        control.noteOutboxNumber(lastAccepted);
        for (long ordinal = nextMarked(slots, 0);
                ordinal != SlotCursor.NONE;
                ordinal = nextMarked(slots, ordinal + 1)) {
            control.noteOutboxNumber(SlotState.millis(slots.state()));
        }
        for (long ordinal = nextMarked(slots, 0);
                ordinal != SlotCursor.NONE;
                ordinal = nextMarked(slots, ordinal + 1)) {
            if (SlotState.millis(slots.state()) == 0) {
                slots.change(SlotState.changed(slots.state(), SlotState.DEAD, 0, control.newOutboxNumber()));
            }
            // It fails only if a rewind has delivered the entry again.
            if (SlotState.millis(slots.state()) != 0) {
                ordinalsByNumber.put(SlotState.millis(slots.state()), ordinal);
            }
        }
        return ordinalsByNumber;
    }

    private static void settle(GroupSteps steps, Cargo cargo, long number, long ordinal) {
        while (hasNumber(steps.slots().locate(ordinal), number)) {
            if (steps.tryFinish()) {
                cargo.onSettled(ordinal);
            }
        }
    }

    // The kind is not enough: after a rewind the entry can be marked again, and that mark has not been sent.
    private static boolean hasNumber(long state, long number) {
        return SlotState.kind(state) == SlotState.DEAD && SlotState.millis(state) == number;
    }

    private static long nextMarked(SlotCursor slots, long from) {
        long ordinal = slots.nextNearReleased(from);
        while (ordinal != SlotCursor.NONE && SlotState.kind(slots.state()) != SlotState.DEAD) {
            ordinal = slots.nextNearReleased(ordinal + 1);
        }
        return ordinal;
    }
}
