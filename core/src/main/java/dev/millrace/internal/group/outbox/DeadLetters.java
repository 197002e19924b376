package dev.millrace.internal.group.outbox;

import dev.millrace.DeadLetter;
import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.GroupControl;
import dev.millrace.internal.group.pending.SlotCursor;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a dead letter is: five fields that say where it came from and why, then its entry's own. */
public final class DeadLetters implements Outbox.Cargo {
    private static final Field STREAM = Field.of("millrace.stream");
    private static final Field GROUP = Field.of("millrace.group");
    private static final Field ID = Field.of("millrace.id");
    private static final Field DELIVERIES = Field.of("millrace.deliveries");
    private static final Field REASON = Field.of("millrace.reason");
    private static final int OWN_FIELDS = 5;

    private final GroupFiles group;
    private final Name streamName;
    private final Name groupName;

    private DeadLetters(GroupFiles group, Name streamName, Name groupName) {
        this.group = group;
        this.streamName = streamName;
        this.groupName = groupName;
    }

    /** Needs the group's lock. */
    public static void send(GroupFiles group, Name streamName, Outbox.Destination destination) {
        Name groupName = group.name();
        if (groupName != null) {
            Outbox.send(
                    group,
                    new DeadLetters(group, streamName, groupName),
                    destination,
                    Name.of("millrace.dead-letters." + group.serial()));
        }
    }

    @Override
    public long send(GroupSteps steps, StreamProducer producer, long number) {
        EntryBuilder letter = describe(steps, producer.begin(number));
        try {
            if (steps.loadEntry()) {
                letter.putAll(steps.entry().view().toFields());
            }
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.TOO_LARGE) {
                throw e;
            }
            // Its ID still leads to the entry, and the letters behind it must not wait for ever.
            letter = describe(steps, producer.begin(number));
        }
        return letter.tryCommit();
    }

    private EntryBuilder describe(GroupSteps steps, EntryBuilder letter) {
        SlotCursor slots = steps.slots();
        String reason = group.reasons().read(slots.ordinal());
        return letter.put(STREAM, streamName.toBytes())
                .put(GROUP, groupName.toBytes())
                .put(ID, slots.id().toString())
                .put(DELIVERIES, slots.deliveries())
                .put(
                        REASON,
                        reason != null ? reason : "not acknowledged in %d deliveries".formatted(slots.deliveries()));
    }

    @Override
    public void onSettled(long ordinal) {
        group.control().counter(GroupControl.Counter.DEAD_LETTERS).increment();
        group.reasons().delete(ordinal);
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
