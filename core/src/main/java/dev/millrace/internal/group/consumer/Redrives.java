package dev.millrace.internal.group.consumer;

import dev.millrace.StreamId;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.GroupSync;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.KeptSegments;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.file.Segment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives a group back the entries of its dead letters, and keeps them through trims until they are settled. */
public final class Redrives {
    public enum Outcome {
        DONE,
        /** Trimmed or deleted. */
        GONE,
        /** It holds its key, and so cannot be appended afresh, behind the entries that wait for it. */
        HELD_AND_GONE,
        /** Its letter has appeared, and its slot will be cleared in a moment. */
        BEING_SENT
    }

    private final GroupFiles group;
    private final GroupSteps steps;
    private final Set<Long> keptSegments;

    /** For one hold of the group's lock. It adds to {@code keptSegments} those that {@link #flush} must be given. */
    public Redrives(GroupFiles group, GroupSteps steps, Set<Long> keptSegments) {
        this.keptSegments = keptSegments;
        this.group = group;
        this.steps = steps;
    }

    /** An entry that was appended {@code afresh} is on its way to the group already, and is only kept. */
    public Outcome redrive(StreamId id, boolean afresh) {
        boolean ordered = group.control().isOrdered();
        if (ordered && !afresh) {
            Outcome inLine = redriveInLine(id);
            if (inLine != null) {
                return inLine;
            }
        }
        // Retention may have trimmed a fresh one already.
        boolean there = afresh ? steps.entry().loadStored(id) : steps.loadById(id);
        if (!there || !keep()) {
            return Outcome.GONE;
        }
        SlotCursor slots = steps.slots();
        long ordinal = steps.entry().ordinal();
        // With the stamp, the cursor will step over it.
        int stamp = afresh ? CursorWord.stamp(group.control().cursor()) : 0;
        long now = steps.clock().now();
        // The cursor puts a parked one in line if it has yet to come to it.
        long revived = ordered
                ? SlotState.of(SlotState.ORDERED, stamp, SlotState.WAITING, 0)
                : SlotState.of(SlotState.RELEASED, stamp, 0, now);
        while (!GroupClaims.reviveLocked(group, slots, ordinal, id, revived | SlotState.KEPT, 0, Gates.NONE)) {
            long state = slots.state();
            boolean onItsWay = afresh || SlotState.kind(state) == SlotState.ORDERED;
            if (onItsWay && (!SlotState.isRecord(state) || slots.change(state | SlotState.KEPT))) {
                return Outcome.DONE;
            }
            if (!onItsWay && SlotState.kind(state) == SlotState.DEAD) {
                return Outcome.BEING_SENT;
            }
            if (!onItsWay && tryRelease(SlotState.KEPT)) {
                break;
            }
        }
        steps.chains().repair();
        group.chunks().announceDue(0);
        group.log().wakeSleepers();
        long cursor = group.control().cursor();
        if (afresh && !ordered && CursorWord.ordinal(cursor) == ordinal) {
            // Or it would count as unread too.
            group.control().compareAndSetCursor(cursor, cursor + 1);
        }
        return Outcome.DONE;
    }

    private boolean tryRelease(long kept) {
        SlotCursor slots = steps.slots();
        slots.setDeliveries(0);
        return slots.change(SlotState.changed(
                        slots.state(), SlotState.RELEASED, 0, steps.clock().now())
                | kept);
    }

    /** Null unless the entry still has its place in its key's line, where it must stay even if it has been trimmed. */
    private @Nullable Outcome redriveInLine(StreamId id) {
        long ordinal = steps.ordinalOf(id);
        while (ordinal != SlotCursor.NONE && SlotState.isAt(steps.slots().locate(ordinal), SlotState.HELD)) {
            if (!steps.loadEntry()) {
                return Outcome.HELD_AND_GONE;
            }
            if (tryRelease(0)) {
                group.control().countRevival();
                group.chunks().announceDue(0);
                return Outcome.DONE;
            }
        }
        long state =
                ordinal == SlotCursor.NONE ? SlotState.ABSENT : steps.slots().state();
        if (SlotState.kind(state) == SlotState.DEAD) {
            return Outcome.BEING_SENT;
        }
        // An earlier redrive died before it deleted the letter.
        return SlotState.isRecord(state) && SlotState.isKept(state) && !steps.loadById(id) ? Outcome.DONE : null;
    }

    /** Lets the key of a held entry go on. */
    public Outcome discard(StreamId id) {
        long ordinal = steps.ordinalOf(id);
        while (ordinal != SlotCursor.NONE && SlotState.isAt(steps.slots().locate(ordinal), SlotState.HELD)) {
            steps.tryFinish();
        }
        return ordinal != SlotCursor.NONE && SlotState.kind(steps.slots().state()) == SlotState.DEAD
                ? Outcome.BEING_SENT
                : Outcome.DONE;
    }

    /** Keeps the entry of the record found last, and returns whether it could. */
    public boolean keepFound() {
        return steps.entry().loadLive(steps.slots().ordinal()) && keep();
    }

    private boolean keep() {
        group.control().setKeepsEntries(true);
        keptSegments.add(steps.entry().segment().firstOrdinal());
        return group.chunks().kept().keep(steps.entry());
    }

    /** A sync is not enough, since it passes over a segment that has been trimmed. */
    public static void flush(GroupFiles group, Set<Long> keptSegments) {
        if (group.store().flusher().isActive()) {
            keptSegments.forEach(first ->
                    group.store().disk().flushTree(group.chunks().kept().fileOf(first)));
            group.store().flusher().flush(group.directory());
        }
    }

    /** Lets go of the segments whose redriven entries have all been settled. */
    public static void freeSettled(GroupFiles group) {
        if (group.control().keepsEntries()) {
            group.lock().tryRun(() -> freeSettledLocked(group));
        }
    }

    private static void freeSettledLocked(GroupFiles group) {
        KeptSegments kept = group.chunks().kept();
        long[] firsts = kept.list();
        List<Path> unused = new ArrayList<>();
        try (GroupSteps steps = group.borrowSteps();
                Segment oldest = group.log().segments().pinFrom(group.log().firstSegment())) {
            for (int i = 0; i < firsts.length; i++) {
                long end = Math.min(
                        i + 1 < firsts.length ? firsts[i + 1] : Long.MAX_VALUE,
                        firsts[i] < oldest.firstOrdinal() ? oldest.firstOrdinal() : Long.MAX_VALUE);
                long ordinal = steps.slots().nextBelow(firsts[i], end);
                while (ordinal != SlotCursor.NONE
                        && !SlotState.isKept(steps.slots().state())) {
                    ordinal = steps.slots().nextBelow(ordinal + 1, end);
                }
                if (ordinal == SlotCursor.NONE) {
                    unused.add(kept.fileOf(firsts[i]));
                }
            }
        }
        if (!unused.isEmpty()) {
            // Or a power loss could bring a record back without its entry.
            GroupSync.flushChunks(group);
            unused.forEach(group.store().disk()::delete);
            kept.unmap();
        }
        group.control().setKeepsEntries(unused.size() < firsts.length);
    }
}
