package dev.millrace.internal.store.handle;

import dev.millrace.DeadLetter;
import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.LetterLanes;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupSettingsCodec;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One group's entries in a dead-letter stream, which several groups may share. A letter is its sender's for as long as
 * that group exists, whatever is renamed. Any other belongs to the group that has the names in it.
 */
public abstract class DeadLetterList {
    /**
     * A letter, with what is known of where it came from.
     *
     * @param sentHere false if it was imported, or its group has been deleted, so that its ID may be another entry's now
     * @param entryOrdinal 0 outside a cluster
     */
    public record Letter(DeadLetter facts, boolean sentHere, long ordinal, long entryOrdinal) {}

    /** What {@link #settle} did. {@code last} is the last letter that it looked at, and null if there was none. */
    public record Page(int settled, @Nullable StreamId last) {}

    protected final OpenStream stream;
    protected final GroupFiles group;
    protected final @Nullable StreamRef letters;
    private final StreamRef source;

    protected DeadLetterList(StreamTable streams, StreamRef source, OpenStream stream, GroupFiles group) {
        this.source = source;
        this.stream = stream;
        this.group = group;
        this.letters =
                group.settings().deadLetterStream().flatMap(streams::find).orElse(null);
    }

    /** The serial of the group that sent a letter, or {@link LetterLanes#NO_GROUP}. */
    protected abstract long senderOf(StreamRef target, NodeCursor letter);

    /** Redrives or discards the first letters in a range, and deletes them. With {@code freesKeys}, no key stays held. */
    protected abstract Page settle(StreamId first, StreamId last, boolean redrives, boolean freesKeys);

    /** A group's settings once a stream has been renamed. */
    public static GroupSettings redirected(GroupSettings settings, Name from, Name to) {
        return settings.deadLetterStream().equals(Optional.of(from))
                        && to.toBytes().length <= GroupSettingsCodec.MOST_NAME_BYTES
                ? settings.withDeadLetterStream(to)
                : settings;
    }

    final boolean settle(StreamId id, boolean redrives) {
        Page page = settle(id, id, redrives, false);
        if (page.last != null && page.settled == 0 && !find(id, id, 1, false).isEmpty()) {
            throw new IllegalStateException(
                    "The entry of dead letter %s is gone, and the letter has no copy that can take its place. Discard the letter."
                            .formatted(id));
        }
        return page.settled > 0;
    }

    final long settleAll(boolean redrives) {
        // One that is redriven and fails again meanwhile is not met twice.
        StreamId last =
                letters == null ? StreamId.MIN : letters.call(open -> open.log().lastId());
        // Keys are freed first, so that one whose letter comes meanwhile stays held.
        Page page = settle(StreamId.MIN, last, redrives, !redrives);
        long count = page.settled;
        while (page.last != null && page.last.compareTo(last) < 0) {
            page = settle(page.last.next(), last, redrives, false);
            count += page.settled;
        }
        return count;
    }

    List<DeadLetter> list(StreamId after, int count) {
        return after.equals(StreamId.MAX)
                ? new ArrayList<>()
                : find(after.next(), StreamId.MAX, count, true).stream()
                        .map(Letter::facts)
                        .collect(Collectors.toCollection(ArrayList::new));
    }

    protected final List<Letter> find(StreamId first, StreamId last, int count, boolean withFields) {
        StreamRef target = letters;
        return target == null
                ? List.of()
                : target.call(open -> {
                    List<Letter> found = new ArrayList<>();
                    Name streamName = source.name();
                    Name groupName = group.name();
                    try (LogCursor cursor = open.log().borrowCursor()) {
                        cursor.seekId(first.millis(), first.sequence());
                        cursor.seekOrdinal(Math.max(cursor.ordinal(), open.log().firstLive()));
                        for (;
                                found.size() < count
                                        && cursor.load()
                                        && cursor.compareTo(last.millis(), last.sequence()) <= 0;
                                cursor.advance()) {
                            long sender = cursor.isLive() && cursor.compareTo(first.millis(), first.sequence()) >= 0
                                    ? senderOf(target, cursor.node())
                                    : -1;
                            boolean sentHere = sender == group.serial();
                            DeadLetter facts = sentHere || sender == LetterLanes.NO_GROUP
                                    ? DeadLetters.parse(cursor.view())
                                    : null;
                            if (facts != null
                                    && (sentHere
                                            || (facts.stream().equals(streamName)
                                                    && facts.group().equals(groupName)))) {
                                found.add(new Letter(
                                        new DeadLetter(
                                                facts.id(),
                                                streamName,
                                                facts.group(),
                                                facts.entryId(),
                                                facts.deliveries(),
                                                facts.reason(),
                                                withFields ? DeadLetters.fieldsOf(cursor.view()) : null),
                                        sentHere,
                                        cursor.ordinal(),
                                        sentHere ? entryOrdinalIn(cursor.node()) : 0));
                            }
                        }
                    }
                    return found;
                });
    }

    private static long entryOrdinalIn(NodeCursor letter) {
        long[] logged = EntryTags.varints(letter, EntryTags.LETTER);
        return logged.length > 1 ? logged[1] : 0;
    }

    /** Whether the ID in a letter is still that of its entry. */
    protected final boolean isOurs(Letter letter) {
        Fields fields = letter.sentHere ? null : fieldsOf(letter);
        return fields == null
                || fields.equals(read(
                        stream.log(),
                        letter.facts.entryId(),
                        entry -> entry.toEntry().fields()));
    }

    protected final @Nullable Fields fieldsOf(Letter letter) {
        try (OpenStream open = Objects.requireNonNull(letters).pin()) {
            return read(open.log(), letter.facts.id(), DeadLetters::fieldsOf);
        }
    }

    private static @Nullable Fields read(StreamLog log, StreamId id, Function<EntryView, @Nullable Fields> copy) {
        try (LogCursor cursor = log.borrowCursor()) {
            return cursor.loadStored(id) && cursor.isLive() ? copy.apply(cursor.view()) : null;
        }
    }
}
