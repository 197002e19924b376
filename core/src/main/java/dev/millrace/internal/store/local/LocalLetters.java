package dev.millrace.internal.store.local;

import dev.millrace.AppendOptions;
import dev.millrace.Fields;
import dev.millrace.References;
import dev.millrace.RoleHeldException;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.LetterLanes;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.consumer.Redrives;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.store.handle.DeadLetterList;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamEdits;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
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

/** Dead letters that came through their group's lane, and that are settled in its pending list. */
final class LocalLetters extends DeadLetterList {

    private static final int PER_SYNC = 1 << 14;
    private static final int PER_LOCK = 256;
    // A slot is cleared just after its letter appears.
    private static final Duration SENDING = Duration.ofSeconds(5);

    /** What is done for a letter before it is deleted. */
    private interface Step {
        Redrives.Outcome apply(Letter letter, Redrives redrives);
    }

    private final StoreParts store;
    private final Map<Long, Long> groupsByLane = new HashMap<>();
    private final Set<Long> keptSegments = new HashSet<>();

    LocalLetters(StreamTable streams, StreamRef source, OpenStream stream, GroupFiles group) {
        super(streams, source, stream, group);
        this.store = streams.parts();
    }

    @Override
    protected long senderOf(StreamRef target, NodeCursor letter) {
        long[] origin = EntryTags.varints(letter, EntryTags.ORIGIN);
        return origin.length == 0
                ? LetterLanes.NO_GROUP
                : groupsByLane.computeIfAbsent(origin[0], lane -> {
                    long sender =
                            LetterLanes.groupOf(store.catalogue().nameOf(Scope.producersOf(target.serial()), lane));
                    return store.catalogue().streamOf(sender) == null ? LetterLanes.NO_GROUP : sender;
                });
    }

    /** The letters go last, so that a crash can only leave them listed, never lose an entry. */
    @Override
    protected Page settle(StreamId first, StreamId last, boolean redrives, boolean freesKeys) {
        if (freesKeys) {
            freeKeys();
        }
        List<Letter> page = find(first, last, PER_SYNC, false);
        List<StreamId> done = new ArrayList<>();
        try {
            apply(redrives ? this::giveBack : this::letGo, page, done);
        } finally {
            if (!done.isEmpty()) {
                Objects.requireNonNull(letters).change(open -> deleteFrom(open, done));
            }
        }
        return new Page(
                done.size(),
                page.isEmpty() ? null : page.get(page.size() - 1).facts().id());
    }

    private void freeKeys() {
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
                        .formatted(waiting.element().facts().id()));
            }
        }
    }

    /** False if it must be tried again. */
    private static boolean tryApply(Step step, Letter letter, Redrives redrives, List<StreamId> done) {
        Redrives.Outcome outcome = step.apply(letter, redrives);
        if (outcome == Redrives.Outcome.DONE) {
            done.add(letter.facts().id());
        }
        return outcome != Redrives.Outcome.BEING_SENT;
    }

    private Redrives.Outcome giveBack(Letter letter, Redrives redrives) {
        Redrives.Outcome outcome =
                isOurs(letter) ? redrives.redrive(letter.facts().entryId(), false) : Redrives.Outcome.GONE;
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
        return isOurs(letter) ? redrives.discard(letter.facts().entryId()) : Redrives.Outcome.DONE;
    }
}
