package dev.millrace.internal.group;

import dev.millrace.DeadLetter;
import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends DEAD records to the dead-letter stream exactly once. Each is first given a number, in its slot, and is then sent
 * through a producer's lane under that number: whoever takes over after a crash sends it again, and the lane drops a repeat.
 */
public final class DeadLetters {
    private static final Field STREAM = Field.of("millrace.stream");
    private static final Field GROUP = Field.of("millrace.group");
    private static final Field ID = Field.of("millrace.id");
    private static final Field DELIVERIES = Field.of("millrace.deliveries");
    private static final Field REASON = Field.of("millrace.reason");
    private static final int OWN_FIELDS = 5;

    /** The stream that dead letters go to. */
    public interface Destination {
        StreamProducer producer(Name name);

        /** Drains its lanes, if its writer role can be had, and syncs it. */
        void settle();
    }

    private DeadLetters() {}

    public static boolean areWaiting(GroupFiles group) {
        try (GroupCursor steps = group.borrowCursor()) {
            return nextDead(steps.slots(), 0) != SlotCursor.NONE;
        }
    }

    /** Needs the group's lock. */
    public static void send(GroupFiles group, Name streamName, Destination destination) {
        Name groupName = group.name();
        if (groupName == null) {
            return;
        }
        try (GroupCursor steps = group.borrowCursor();
                StreamProducer producer = destination.producer(Name.of("millrace.dead-letters." + group.serial()))) {
            NavigableMap<Long, Long> ordinalsByNumber = number(steps, producer.lastAccepted());
            GroupSync.flushChunks(group);
            for (Map.Entry<Long, Long> letter : ordinalsByNumber.entrySet()) {
                if (SlotState.kind(steps.slots().locate(letter.getValue())) == SlotState.DEAD
                        && !trySend(steps, producer, letter.getKey(), streamName, groupName)) {
                    break;
                }
            }
            destination.settle();
            ordinalsByNumber
                    .headMap(producer.lastSequenced(), true)
                    .values()
                    .forEach(ordinal -> finish(steps, ordinal));
        }
    }

    private static NavigableMap<Long, Long> number(GroupCursor steps, long lastAccepted) {
        SlotCursor slots = steps.slots();
        GroupControl control = steps.group().control();
        NavigableMap<Long, Long> ordinalsByNumber = new TreeMap<>();
        control.raise(GroupControl.LAST_DEAD_LETTER, lastAccepted);
        for (long ordinal = nextDead(slots, 0); ordinal != SlotCursor.NONE; ordinal = nextDead(slots, ordinal + 1)) {
            control.raise(GroupControl.LAST_DEAD_LETTER, SlotState.millis(slots.state()));
        }
        for (long ordinal = nextDead(slots, 0); ordinal != SlotCursor.NONE; ordinal = nextDead(slots, ordinal + 1)) {
            if (SlotState.millis(slots.state()) == 0) {
                control.increment(GroupControl.LAST_DEAD_LETTER);
                slots.change(SlotState.changed(
                        slots.state(), SlotState.DEAD, 0, control.get(GroupControl.LAST_DEAD_LETTER)));
            }
            // It fails only if a rewind has delivered the entry again.
            if (SlotState.millis(slots.state()) != 0) {
                ordinalsByNumber.put(SlotState.millis(slots.state()), ordinal);
            }
        }
        return ordinalsByNumber;
    }

    private static boolean trySend(
            GroupCursor steps, StreamProducer producer, long number, Name streamName, Name groupName) {
        EntryBuilder letter = describe(steps, producer.begin(number), streamName, groupName);
        try {
            if (steps.loadEntry()) {
                letter.putAll(steps.entry().view().toFields());
            }
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.TOO_LARGE) {
                throw e;
            }
            // Its ID still leads to the entry, and the letters behind it must not wait for ever.
            letter = describe(steps, producer.begin(number), streamName, groupName);
        }
        long result = letter.tryCommit();
        return result > 0 || result == EntryBuilder.DUPLICATE;
    }

    private static EntryBuilder describe(GroupCursor steps, EntryBuilder letter, Name streamName, Name groupName) {
        SlotCursor slots = steps.slots();
        String reason = Notes.read(steps.group(), Notes.reasonFile(steps.group(), slots.ordinal()));
        return letter.put(STREAM, streamName.toBytes())
                .put(GROUP, groupName.toBytes())
                .put(ID, slots.id().toString())
                .put(DELIVERIES, slots.deliveries())
                .put(
                        REASON,
                        reason != null ? reason : "not acknowledged in %d deliveries".formatted(slots.deliveries()));
    }

    private static void finish(GroupCursor steps, long ordinal) {
        GroupFiles group = steps.group();
        while (SlotState.kind(steps.slots().locate(ordinal)) == SlotState.DEAD) {
            if (steps.tryFinish()) {
                group.control().counter(GroupControl.Counter.DEAD_LETTERS).increment();
            }
        }
        group.store().disk().delete(Notes.reasonFile(group, ordinal));
    }

    private static long nextDead(SlotCursor slots, long from) {
        long ordinal = slots.nextNearReleased(from);
        while (ordinal != SlotCursor.NONE && SlotState.kind(slots.state()) != SlotState.DEAD) {
            ordinal = slots.nextNearReleased(ordinal + 1);
        }
        return ordinal;
    }

    /** The dead letter that this entry of a dead-letter stream is; null if it is something else. */
    public static @Nullable DeadLetter parse(EntryView entry) {
        List<Field> own = List.of(STREAM, GROUP, ID, DELIVERIES, REASON);
        if (IntStream.range(0, OWN_FIELDS).anyMatch(i -> entry.indexOf(own.get(i)) != i)) {
            return null;
        }
        Fields all = entry.toEntry().fields();
        List<byte[]> original = IntStream.range(OWN_FIELDS, all.size())
                .boxed()
                .flatMap(i -> Stream.of(all.name(i), all.value(i)))
                .toList();
        try {
            return new DeadLetter(
                    entry.id(),
                    Name.of(entry.getBytes(STREAM)),
                    Name.of(entry.getBytes(GROUP)),
                    StreamId.parse(entry.getString(ID)),
                    entry.getLong(DELIVERIES),
                    entry.getString(REASON),
                    original.isEmpty() ? null : Fields.ofBytes(original));
        } catch (IllegalArgumentException notOurs) {
            return null;
        }
    }
}
