package dev.millrace.internal.group.delivery;

import dev.millrace.StreamId;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.control.Seat;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import org.jspecify.annotations.Nullable;

/** Counts the entries that were trimmed before a group came to them. For one thread. */
final class Gaps {
    private final GroupControl control;
    private final StreamLog log;
    private final SlotCursor slots;
    private @Nullable Seat seat;

    Gaps(Chunks chunks, SlotCursor slots) {
        this.control = chunks.control();
        this.log = chunks.log();
        this.slots = slots;
    }

    void noteIn(Seat consumer) {
        seat = consumer;
    }

    /** How many the cursor would miss on its way to {@code target}. */
    long between(long cursor, long target, StreamId floor) {
        long from = CursorWord.ordinal(cursor);
        long end = Math.min(target, log.trimmedBelow());
        long missed = end - from;
        if (missed > 0 && !floor.equals(StreamId.MIN)) {
            try (LogCursor probe = log.borrowCursor()) {
                // Entries up to the floor were never due. If its place is no longer known, all are taken to have been.
                long afterFloor = probe.firstOrdinalAfter(floor.millis(), floor.sequence());
                missed -= afterFloor == probe.ordinal() ? Math.max(0, afterFloor - from) : 0;
            }
        }
        return missed <= 0 ? 0 : Math.max(0, missed - countTaken(cursor, end));
    }

    /** The entries from the cursor to {@code end} that have been delivered all the same, as by a redrive. */
    private long countTaken(long cursor, long end) {
        long taken = 0;
        for (long ordinal = CursorWord.ordinal(cursor), last = Math.min(end, control.recordsEnd()); ordinal < last; ) {
            long state = slots.locate(ordinal);
            taken += CursorWord.isTaken(cursor, state) || SlotState.isParked(state) ? 1 : 0;
            ordinal = state == SlotState.ABSENT
                    ? PendingChunk.firstOrdinalOf(PendingChunk.rankOf(ordinal) + 1)
                    : ordinal + 1;
        }
        return taken;
    }

    void count(long missed) {
        if (missed != 0) {
            control.counter(GroupControl.Counter.TRIMMED_UNREAD).getAndAdd(missed);
            if (seat != null) {
                seat.setUntoldGap(seat.untoldGap() + missed);
            }
        }
    }
}
