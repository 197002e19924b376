package dev.millrace.internal.group.pending;

import dev.millrace.StreamId;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import java.util.function.LongPredicate;

/** Searches a pending list for its records, in order. For one thread. */
public final class SlotCursor extends SlotLocator {
    public static final long NONE = -1;

    private static final long STALE = -2;

    // A slot behind the cursor can still be taken by a consumer that was paused, so what was settled is soon forgotten.
    private static final int SETTLED_TICKS_SHIFT = 14;

    private long settledBelow;
    private long settledKey;

    public SlotCursor(Chunks chunks) {
        super(chunks);
    }

    /** The group's cursor as it will be once it has caught up with the slots, which a run takes ahead of it. */
    public long afterTaken() {
        long cursor = chunks.control().cursor();
        long end = chunks.control().recordsEnd();
        long rank = PendingChunk.rankOf(CursorWord.ordinal(cursor));
        // Looking for a chunk that is not there would be a system call.
        if (chunks.firstFrom(rank) == rank) {
            while (CursorWord.ordinal(cursor) < end && CursorWord.isTaken(cursor, locate(CursorWord.ordinal(cursor)))) {
                cursor++;
            }
        }
        return cursor;
    }

    /** The record with this ID, if it is in the chunk of {@code guess} and easy to find there; otherwise {@link #NONE}. */
    public long findNear(long guess, StreamId id) {
        long rank = PendingChunk.rankOf(guess);
        PendingChunk file = chunks.isMapped(rank) ? enter(rank) : null;
        int lowest = 0;
        int end = file == null ? 0 : file.slotFrom(chunks.control().recordsEnd());
        for (int at = file == null ? 0 : file.slotFrom(guess); file != null && at < end; at = roundest(lowest, end)) {
            // A slot that was passed over has no ID, and can lead this astray.
            long found = file.state(at);
            int order = found == SlotState.FREE
                    ? 1
                    : StreamId.compare(file.idMillis(at), file.idSequence(at), id.millis(), id.sequence());
            if (order == 0) {
                return SlotState.isRecord(found) ? file.ordinalOf(at) : NONE;
            }
            lowest = order < 0 ? at + 1 : lowest;
            end = order < 0 ? end : at;
        }
        return NONE;
    }

    /** Bisecting at round numbers has all searches start with the same slots, which stay in the cache. */
    private static int roundest(int lowest, int end) {
        return lowest + 1 >= end ? lowest : (end - 1) & -Integer.highestOneBit(lowest ^ (end - 1));
    }

    /** Finds the first record at or above this ordinal, and returns its ordinal or {@link #NONE}. */
    public long next(long from) {
        long cursor = chunks.control().cursor();
        long key = (chunks.control().revivals() + CursorWord.epoch(cursor)) << Integer.SIZE
                | chunks.log().store().ticks() >>> SETTLED_TICKS_SHIFT;
        if (key != settledKey) {
            settledKey = key;
            settledBelow = 0;
        }
        long found = scan(Math.max(from, settledBelow), Long.MAX_VALUE, false);
        if (from <= settledBelow) {
            settledBelow = found == NONE ? CursorWord.ordinal(cursor) : Math.min(found, CursorWord.ordinal(cursor));
        }
        return found;
    }

    /** As {@link #next}, passing over dead letters and entries that have yet to be delivered. */
    public long nextOpen(long from) {
        long found = next(from);
        while (found != NONE && !SlotState.isOpen(state)) {
            found = next(found + 1);
        }
        return found;
    }

    /** How many records are in a state that passes this test. */
    public long count(LongPredicate test) {
        long count = 0;
        for (long found = next(0); found != NONE; found = next(found + 1)) {
            count += test.test(state) ? 1 : 0;
        }
        return count;
    }

    /** As {@link #next}, but it may pass over chunks in which nothing has been released. */
    public long nextNearReleased(long from) {
        return scan(from, Long.MAX_VALUE, true);
    }

    /** As {@link #next}, below {@code end}. */
    public long nextBelow(long from, long end) {
        return scan(from, end, false);
    }

    private long scan(long from, long limit, boolean onlyNearReleased) {
        long end = Math.min(limit, chunks.control().recordsEnd());
        for (long rank = PendingChunk.rankOf(from); PendingChunk.firstOrdinalOf(rank) < end; ) {
            rank = chunks.firstFrom(rank);
            if (rank == Chunks.NONE || PendingChunk.firstOrdinalOf(rank) >= end) {
                break;
            }
            PendingChunk current = enter(rank);
            long found;
            if (current == null || (onlyNearReleased && !current.mayHaveReleased() && !current.isSuperseded())) {
                found = NONE;
            } else {
                found = scan(current, from, end);
            }
            if (found >= 0) {
                return found < limit ? found : NONE;
            }
            rank += found == STALE ? 0 : 1;
        }
        return NONE;
    }

    private long scan(PendingChunk current, long from, long end) {
        if (current.isSuperseded()) {
            return scanWhileMoving(current, from, end);
        }
        int endSlot = current.slotFrom(end);
        for (slot = current.slotFrom(from); slot < endSlot; slot++) {
            state = current.state(slot);
            if (SlotState.isRecord(state)) {
                ordinal = current.ordinalOf(slot);
                return ordinal;
            }
            if (state == SlotState.FROZEN) {
                return scanWhileMoving(current, from, end);
            }
        }
        return NONE;
    }

    /** Takes the steps of {@link #locate} once for a whole run of slots, in the same order, to spare system calls. */
    private long scanWhileMoving(PendingChunk current, long from, long end) {
        for (long start = from; start < Math.min(end, current.endOrdinal()); ) {
            int open = current.slotFrom(start);
            while (open < current.slotCount() && current.state(open) == SlotState.FROZEN) {
                open++;
            }
            long runEnd = open < current.slotCount() ? current.ordinalOf(open) : current.endOrdinal();
            if (runEnd > Math.max(start, current.firstOrdinal())) {
                closeSuccessor();
                long found = openSuccessor(current) ? scanSuccessor(start, runEnd) : STALE;
                if (found != NONE) {
                    return found;
                }
            }
            closeSuccessor();
            start = runEnd;
            if (open < current.slotCount()) {
                slot = open;
                state = current.state(open);
                if (SlotState.isRecord(state)) {
                    ordinal = runEnd;
                    return ordinal;
                }
                start += state == SlotState.FROZEN ? 0 : 1;
            }
        }
        return NONE;
    }

    private long scanSuccessor(long from, long end) {
        PendingChunk file = successor;
        if (file == null) {
            return NONE;
        }
        int endSlot = file.slotFrom(end);
        for (slot = file.slotFrom(from); slot < endSlot; slot++) {
            state = file.state(slot);
            if (state == SlotState.FROZEN) {
                return STALE;
            }
            if (SlotState.isRecord(state)) {
                ordinal = file.ordinalOf(slot);
                return ordinal;
            }
        }
        return NONE;
    }
}
