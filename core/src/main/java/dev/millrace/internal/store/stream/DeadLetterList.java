package dev.millrace.internal.store.stream;

import dev.millrace.AppendOptions;
import dev.millrace.DeadLetter;
import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.References;
import dev.millrace.RoleHeldException;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.LetterLanes;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.consumer.Redrives;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.threads.Patience;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One group's entries in a dead-letter stream, which several groups may share. A letter is its sender's for as long as
 * that group exists, whatever is renamed. Any other belongs to the group that has the names in it.
 */
public final class DeadLetterList {
    private static final int PER_SYNC = 1 << 14;
    private static final int PER_LOCK = 256;
    // A slot is cleared just after its letter appears.
    private static final Duration SENDING = Duration.ofSeconds(5);

    /**
     * A letter, with what is known of where it came from.
     *
     * @param sentHere false if it was imported, or its group has been deleted, so that its ID may be another entry's now
     * @param entryOrdinal 0 outside a cluster */
    public record Letter(DeadLetter facts, boolean sentHere, long ordinal, long entryOrdinal) {}

    /** What is done for a letter before it is deleted. */
    private interface Step {
        Redrives.Outcome apply(Letter letter, Redrives redrives);
    }

    private final StoreParts store;
    private final StreamRef source;
    private final OpenStream stream;
    private final GroupFiles group;
    private final @Nullable StreamRef letters;
    private final Map<Long, Long> groupsByLane = new HashMap<>();
    private final Set<Long> keptSegments = new HashSet<>();

    public DeadLetterList(StreamTable streams, StreamRef source, OpenStream stream, GroupFiles group) {
        this.store = streams.parts();
        this.source = source;
        this.stream = stream;
        this.group = group;
        this.letters =
                group.settings().deadLetterStream().flatMap(streams::find).orElse(null);
    }

    public List<DeadLetter> list(StreamId after, int count) {
        return after.equals(StreamId.MAX)
                ? new ArrayList<>()
                : find(after.next(), StreamId.MAX, count, true).stream()
                        .map(Letter::facts)
                        .collect(Collectors.toCollection(ArrayList::new));
    }

    public List<Letter> find(StreamId first, StreamId last, int count, boolean withFields) {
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
                                        sentHere && group.isShared()
                                                ? EntryTags.varints(cursor.node(), EntryTags.LETTER)[1]
                                                : 0));
                            }
                        }
                    }
                    return found;
                });
    }

    private long senderOf(StreamRef target, NodeCursor letter) {
        long[] logged = EntryTags.varints(letter, EntryTags.LETTER);
        if (group.isShared()) {
            return logged.length > 1 && logged[0] == group.shares().get(Shares.Word.NUMBER)
                    ? group.serial()
                    : LetterLanes.NO_GROUP;
        }
        long[] origin = EntryTags.varints(letter, EntryTags.ORIGIN);
        return origin.length == 0
                ? LetterLanes.NO_GROUP
                : groupsByLane.computeIfAbsent(origin[0], lane -> {
                    long sender =
                            LetterLanes.groupOf(store.catalogue().nameOf(Scope.producersOf(target.serial()), lane));
                    return store.catalogue().streamOf(sender) == null ? LetterLanes.NO_GROUP : sender;
                });
    }

    public boolean redrive(StreamId id) {
        List<Letter> found = find(id, id, 1, false);
        if (!found.isEmpty() && settle(found, this::giveBack) == 0) {
            if (find(id, id, 1, false).isEmpty()) {
                return false;
            }
            throw beyondRedrive(id);
        }
        return !found.isEmpty();
    }

    public static IllegalStateException beyondRedrive(StreamId letter) {
        return new IllegalStateException(
                "The entry of dead letter %s is gone, and the letter has no copy that can take its place. Discard the letter."
                        .formatted(letter));
    }

    public StreamId lastId() {
        return letters == null ? StreamId.MIN : letters.call(open -> open.log().lastId());
    }

    /** Of their stream; 0 if there is none. */
    public long identity() {
        return letters == null ? 0 : letters.call(open -> open.log().control().identity());
    }

    public boolean discard(StreamId id) {
        return settle(find(id, id, 1, false), this::letGo) > 0;
    }

    public long redriveAll() {
        return settleAll(this::giveBack);
    }

    public long discardAll() {
        // First, so that a key whose letter comes meanwhile stays held.
        List<StreamId> held = new ArrayList<>();
        try (GroupSteps steps = group.borrowSteps()) {
            SlotCursor slots = steps.slots();
            for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ordinal = slots.next(ordinal + 1)) {
                if (SlotState.isAt(slots.state(), SlotState.HELD)) {
                    held.add(slots.id());
                }
            }
            held.forEach(new Redrives(group, steps, keptSegments)::discard);
        }
        return settleAll(this::letGo);
    }

    private long settleAll(Step step) {
        // One that is redriven and fails again meanwhile is not met twice.
        StreamId last = lastId();
        long count = 0;
        for (StreamId after = StreamId.MIN; after.compareTo(last) < 0; ) {
            List<Letter> page = find(after.next(), last, PER_SYNC, false);
            count += settle(page, step);
            after = page.size() < PER_SYNC
                    ? last
                    : page.get(page.size() - 1).facts.id();
        }
        return count;
    }

    /** The letters go last, so that a crash can only leave them listed, never lose an entry. */
    private int settle(List<Letter> page, Step step) {
        List<StreamId> done = new ArrayList<>();
        try {
            apply(step, page, done);
        } finally {
            if (!done.isEmpty()) {
                Objects.requireNonNull(letters).change(open -> deleteFrom(open, done));
            }
        }
        return done.size();
    }

    private boolean deleteFrom(OpenStream open, List<StreamId> done) {
        Redrives.flush(group, keptSegments);
        keptSegments.clear();
        boolean deletes = !open.log().settings().noDelete();
        if (deletes) {
            // A power loss could otherwise keep the deletion and lose what was done in its place.
            if (store.context().flusher().isPromised()) {
                syncSource();
            }
            done.forEach(id -> StreamEdits.delete(open, id, References.KEEP));
        }
        return deletes;
    }

    private void syncSource() {
        stream.sync().sync();
    }

    private void apply(Step step, List<Letter> page, List<StreamId> done) {
        Deque<Letter> waiting = new ArrayDeque<>(page);
        for (Patience patience = new Patience(SENDING); !waiting.isEmpty(); ) {
            int before = waiting.size();
            group.lock().run(() -> {
                try (GroupSteps steps = group.borrowSteps()) {
                    Redrives redrives = new Redrives(group, steps, keptSegments);
                    while (!waiting.isEmpty()
                            && before - waiting.size() < PER_LOCK
                            && tryApply(step, waiting.element(), redrives, done)) {
                        waiting.remove();
                    }
                }
            });
            if (waiting.size() < before) {
                patience = new Patience(SENDING);
            } else if (!patience.await()) {
                throw new RoleHeldException("Dead letter %s is still being sent by some process. Try again."
                        .formatted(waiting.element().facts.id()));
            }
        }
    }

    /** False if it must be tried again. */
    private static boolean tryApply(Step step, Letter letter, Redrives redrives, List<StreamId> done) {
        Redrives.Outcome outcome = step.apply(letter, redrives);
        if (outcome == Redrives.Outcome.DONE) {
            done.add(letter.facts.id());
        }
        return outcome != Redrives.Outcome.BEING_SENT;
    }

    private Redrives.Outcome giveBack(Letter letter, Redrives redrives) {
        Redrives.Outcome outcome =
                isOurs(letter) ? redrives.redrive(letter.facts.entryId(), false) : Redrives.Outcome.GONE;
        Fields fields = outcome == Redrives.Outcome.GONE ? fieldsOf(letter) : null;
        if (fields == null) {
            return outcome;
        }
        StreamId fresh = StreamEdits.append(stream, fields, AppendOptions.defaults(), true)
                .orElseThrow();
        // If its segment went before it could be kept, it is appended again.
        return redrives.redrive(fresh, true) == Redrives.Outcome.DONE
                ? Redrives.Outcome.DONE
                : Redrives.Outcome.BEING_SENT;
    }

    private Redrives.Outcome letGo(Letter letter, Redrives redrives) {
        return isOurs(letter) ? redrives.discard(letter.facts.entryId()) : Redrives.Outcome.DONE;
    }

    /** Whether the ID in a letter is still that of its entry. */
    public boolean isOurs(Letter letter) {
        Fields fields = letter.sentHere ? null : fieldsOf(letter);
        return fields == null
                || fields.equals(read(
                        stream.log(),
                        letter.facts.entryId(),
                        entry -> entry.toEntry().fields()));
    }

    @Nullable
    public Fields fieldsOf(Letter letter) {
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
