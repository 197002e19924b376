package dev.millrace.internal.group;

import dev.millrace.StreamId;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.file.IdMarks;

/** Reads and sets a group's position.  */
public final class CursorMover {
    /** Where a group stands: the last ID that it delivered or was set to, and the ordinal that it comes to next. */
    public record Position(StreamId lastDelivered, long nextOrdinal) {}

    private CursorMover() {}

    public static void set(GroupFiles group, StreamId after) {
        group.lock().run(() -> setLocked(group, after));
    }

    /** Sets it only forwards. */
    public static void raise(GroupFiles group, StreamId after) {
        if (positionOf(group).lastDelivered.compareTo(after) < 0) {
            group.lock().run(() -> {
                if (positionOf(group).lastDelivered.compareTo(after) < 0) {
                    setLocked(group, after);
                }
            });
        }
    }

    private static void setLocked(GroupFiles group, StreamId after) {
        GroupControl.Start start = GroupFiles.startAfter(group.log(), after);
        // The cursor would pass a trimmed entry without putting it in line again, so it keeps the place that it has.
        long least = group.control().isOrdered() ? group.log().firstLive() : 0;
        Epochs.startAt(group, new GroupControl.Start(Math.max(start.ordinal(), least), start.floor()));
    }

    public static Position positionOf(GroupFiles group) {
        try (GroupSteps steps = group.borrowSteps()) {
            while (true) {
                long cursor = steps.slots().afterTaken();
                GroupControl.Start start = group.control().startOf(cursor);
                long ordinal = CursorWord.ordinal(cursor);
                Position position = ordinal == start.ordinal()
                        ? new Position(start.floor(), Math.max(ordinal, ordinalAfterFloor(group, start.floor())))
                        : new Position(IdMarks.max(start.floor(), idOf(steps, ordinal - 1)), ordinal);
                if (CursorWord.epoch(group.control().cursor()) == CursorWord.epoch(cursor)) {
                    return position;
                }
            }
        }
    }

    /** Zero if the floor's segment is gone. */
    private static long ordinalAfterFloor(GroupFiles group, StreamId floor) {
        if (floor.equals(StreamId.MIN)) {
            return 0;
        }
        try (LogCursor probe = group.log().borrowCursor()) {
            long ordinal = probe.firstOrdinalAfter(floor.millis(), floor.sequence());
            return ordinal == probe.ordinal() ? ordinal : 0;
        }
    }

    // The slot outlives the entry: the chunk just behind the cursor is never packed.
    private static StreamId idOf(GroupSteps steps, long ordinal) {
        long state = steps.slots().locate(ordinal);
        if (state != SlotState.ABSENT && state != SlotState.FREE && !SlotState.isPassed(state)) {
            return steps.slots().id();
        }
        LogCursor entry = steps.entry();
        entry.seekOrdinal(ordinal);
        if (entry.ordinal() == ordinal && entry.load()) {
            return entry.view().id();
        }
        // What a filter passes over has no slot.
        return entry.ordinal() <= ordinal + 1 ? entry.segment().precedingId() : StreamId.MIN;
    }
}
