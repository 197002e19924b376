package dev.millrace.internal.group.outbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.DeadLetter;
import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.lane.LetterLanes;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.GroupNotes;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.text.ByteArrays;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** What a dead letter is: five fields that say where it came from and why, then its entry's own. */
public final class DeadLetters implements Outbox.Cargo {
    private static final Field STREAM = Field.of("millrace.stream");
    private static final Field GROUP = Field.of("millrace.group");
    private static final Field ID = Field.of("millrace.id");
    private static final Field DELIVERIES = Field.of("millrace.deliveries");
    private static final Field REASON = Field.of("millrace.reason");
    private static final List<Field> OWN_FIELDS = List.of(STREAM, GROUP, ID, DELIVERIES, REASON);

    private final GroupFiles group;
    private final Name streamName;
    private final Name groupName;
    private final GroupNotes notes;

    public DeadLetters(GroupFiles group, Name streamName, Name groupName) {
        this.group = group;
        this.streamName = streamName;
        this.groupName = groupName;
        this.notes = new GroupNotes(group.chunks());
    }

    /** Sends some, and returns whether to go on at once. */
    public static boolean send(GroupFiles group, Name streamName, Outbox.Destination destination) {
        Name groupName = group.name();
        return groupName != null
                && Outbox.send(
                        group,
                        new DeadLetters(group, streamName, groupName),
                        destination,
                        LetterLanes.nameOf(group.serial()));
    }

    /** Of a new dead-letter stream: room for the largest entry of the source, and for what a dead letter adds. */
    public static StreamSettings settingsFor(StreamSettings source) {
        return StreamSettings.defaults()
                .withMaxEntryBytes(Math.min(source.maxEntryBytes() + (1 << 20), 120 << 20))
                .withLaneCapacity(1024);
    }

    /** For a cluster's log: the letter of the record that {@code steps} found last. */
    public Fields letterOf(GroupSteps steps) {
        List<byte[]> items = ownItems(steps);
        for (int i = 0, count = steps.loadEntry() ? steps.view().fieldCount() : 0; i < count; i++) {
            items.addAll(List.of(
                    ByteArrays.copyOf(steps.view().name(i)),
                    ByteArrays.copyOf(steps.view().value(i))));
        }
        return Fields.ofBytes(items);
    }

    /** For a letter that is too large. Its ID still leads to the entry. */
    public static Fields withoutCopy(Fields letter) {
        return Fields.ofBytes(IntStream.range(0, Math.min(letter.size(), OWN_FIELDS.size()))
                .boxed()
                .flatMap(i -> Stream.of(letter.name(i), letter.value(i)))
                .toList());
    }

    public static void sweepReasons(GroupFiles group) {
        group.lock().tryRun(() -> {
            try (GroupSteps steps = group.borrowSteps()) {
                new GroupNotes(group.chunks()).sweepReasons(steps.slots());
            }
        });
    }

    @Override
    public long send(GroupSteps steps, StreamProducer producer, long number) {
        Fields own = Fields.ofBytes(ownItems(steps));
        EntryBuilder letter = producer.begin(number).putAll(own);
        try {
            if (steps.loadEntry()) {
                copy(steps.view(), letter);
            }
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.TOO_LARGE) {
                throw e;
            }
            // Its ID still leads to the entry, and the letters behind it must not wait for ever.
            letter = producer.begin(number).putAll(own);
        }
        return letter.tryCommit();
    }

    // From mapping to mapping, since an entry can be larger than the heap.
    private static void copy(EntryView entry, EntryBuilder letter) {
        for (int i = 0; i < entry.fieldCount(); i++) {
            DirectBuffer value = entry.value(i);
            letter.put(Field.of(ByteArrays.copyOf(entry.name(i))), value, 0, value.capacity());
        }
    }

    private List<byte[]> ownItems(GroupSteps steps) {
        SlotCursor slots = steps.slots();
        String reason = notes.reason(slots.ordinal(), slots.state());
        return new ArrayList<>(List.of(
                STREAM.toBytes(),
                streamName.toBytes(),
                GROUP.toBytes(),
                groupName.toBytes(),
                ID.toBytes(),
                slots.id().toString().getBytes(UTF_8),
                DELIVERIES.toBytes(),
                Long.toString(slots.deliveries()).getBytes(UTF_8),
                REASON.toBytes(),
                (reason != null && !reason.isEmpty()
                                ? reason
                                : "not acknowledged in %d deliveries".formatted(slots.deliveries()))
                        .getBytes(UTF_8)));
    }

    @Override
    public void onSettled(long ordinal) {
        group.control().counter(GroupControl.Counter.DEAD_LETTERS).increment();
    }

    /** The dead letter that this entry of a dead-letter stream is, without its fields; null if it is something else. */
    public static @Nullable DeadLetter parse(EntryView entry) {
        if (IntStream.range(0, OWN_FIELDS.size()).anyMatch(i -> entry.indexOf(OWN_FIELDS.get(i)) != i)) {
            return null;
        }
        try {
            return new DeadLetter(
                    entry.id(),
                    Name.of(entry.getBytes(STREAM)),
                    Name.of(entry.getBytes(GROUP)),
                    StreamId.parse(entry.getString(ID)),
                    entry.getLong(DELIVERIES),
                    entry.getString(REASON),
                    null);
        } catch (IllegalArgumentException notOurs) {
            return null;
        }
    }

    /** The fields of a dead letter's entry; null if it has none. */
    public static @Nullable Fields fieldsOf(EntryView letter) {
        List<byte[]> items = IntStream.range(OWN_FIELDS.size(), letter.fieldCount())
                .boxed()
                .flatMap(i -> Stream.of(ByteArrays.copyOf(letter.name(i)), ByteArrays.copyOf(letter.value(i))))
                .toList();
        return items.isEmpty() ? null : Fields.ofBytes(items);
    }
}
