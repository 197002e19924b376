package dev.millrace.internal.group.delivery;

import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.CursorWord;
import dev.millrace.internal.group.pending.GroupControl;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.pending.Seat;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.pending.SlotState;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.WatchedWord;
import org.jspecify.annotations.Nullable;

/** Takes a group's next new entry for a consumer. This is {@code deliver} in the model. For one thread. */
public final class Deliverer {
    /** From {@link #take}: there is nothing new. */
    public static final long NOTHING = -1;

    /** From {@link #take}: {@link #entry} is the consumer's now. */
    public static final long TAKEN = 0;

    private final Chunks chunks;
    private final GroupControl control;
    private final StreamLog log;
    private final LogCursor entry;
    private final SlotCursor slots;
    private final DeliveryClock clock;
    private final WatchedWord trimmedBelow;
    private final WatchedWord deletedBelow;

    // The log cursor has passed nothing that could be delivered under this cursor word.
    private long scannedUnder = -1;
    private @Nullable Seat seat;
    private boolean onTakenEntry;
    private long warmedFor;

    private int floorEpoch = -1;
    private StreamId floor = StreamId.MIN;
    private long prepareFrom;
    private long prepareUntil;

    public Deliverer(Chunks chunks, SlotCursor slots, DeliveryClock clock, boolean follows) {
        this.chunks = chunks;
        this.control = chunks.control();
        this.log = chunks.log();
        this.entry = log.newCursor(follows);
        this.slots = slots;
        this.clock = clock;
        this.trimmedBelow = log.control().watchTrimmedBelow();
        this.deletedBelow = log.control().watchDeletedBelow();
    }

    /** The entry that was taken, until the next call. */
    public LogCursor entry() {
        return entry;
    }

    /** Has each gap noted there before the cursor moves over it. */
    public void noteGapsIn(Seat consumer) {
        seat = consumer;
    }

    /** Does now the file work that the first delivery needs. */
    public void prepare() {
        chunks.prepareForCursor();
        slots.locate(CursorWord.ordinal(control.cursor()));
    }

    /** Returns {@link #TAKEN}, {@link #NOTHING}, or the number of trimmed entries that it has moved the cursor over. */
    public long take(int consumer, boolean noAck) {
        if (onTakenEntry) {
            onTakenEntry = false;
            entry.advance();
        }
        while (true) {
            long cursor = control.cursor();
            long ordinal = CursorWord.ordinal(cursor);
            if (cursor != scannedUnder && !follow(cursor)) {
                continue;
            }
            if (!findDeliverable()) {
                if (warmedFor != ordinal) {
                    warmedFor = ordinal;
                    slots.warm(ordinal);
                }
                return NOTHING;
            }
            if (entry.ordinal() != ordinal) {
                long missed = skip(cursor);
                if (missed > 0) {
                    return missed;
                }
            } else if (tryTake(cursor, consumer, noAck)) {
                onTakenEntry = true;
                scannedUnder = cursor + 1;
                return TAKEN;
            }
        }
    }

    private boolean tryTake(long cursor, int consumer, boolean noAck) {
        long ordinal = CursorWord.ordinal(cursor);
        long state = slots.locate(ordinal);
        if (control.cursor() != cursor) {
            return false;
        }
        int stamp = CursorWord.stamp(cursor);
        if (state == SlotState.ABSENT) {
            createChunk(ordinal);
            return false;
        }
        if (SlotState.stamp(state) == stamp) {
            control.compareAndSetCursor(cursor, cursor + 1);
            return false;
        }
        slots.setId(entry.node().millis(), entry.node().sequence());
        long taken = !noAck
                ? SlotState.of(SlotState.PENDING, stamp, consumer, clock.now()) | (state & SlotState.KEPT)
                : SlotState.isRecord(state)
                        ? SlotState.withStamp(state, stamp)
                        : SlotState.of(SlotState.DONE, stamp, 0, 0);
        if (!slots.change(taken)) {
            return false;
        }
        // The slot is the truth and the cursor a hint, so a death here costs nothing.
        control.compareAndSetCursor(cursor, cursor + 1);
        if (state != SlotState.FREE && !noAck) {
            slots.setDeliveries(1);
        }
        if (ordinal >= prepareUntil || ordinal < prepareFrom) {
            prepareNextChunk(ordinal);
        }
        return true;
    }

    /** Catches up with a cursor that someone else has moved. False if it has moved again. */
    private boolean follow(long cursor) {
        if (CursorWord.epoch(cursor) != floorEpoch) {
            StreamId epochsFloor = control.startOf(cursor).floor();
            if (CursorWord.epoch(control.cursor()) != CursorWord.epoch(cursor)) {
                return false;
            }
            floor = epochsFloor;
            floorEpoch = CursorWord.epoch(cursor);
        }
        entry.seekOrdinal(CursorWord.ordinal(cursor));
        scannedUnder = cursor;
        return true;
    }

    private boolean findDeliverable() {
        while (true) {
            long firstLive = Math.max(trimmedBelow.peek(), deletedBelow.peek());
            if (entry.ordinal() < firstLive) {
                entry.seekOrdinal(firstLive);
            }
            if (!entry.load()) {
                return false;
            }
            if (!entry.isDeleted() && entry.compareTo(floor.millis(), floor.sequence()) > 0) {
                return true;
            }
            entry.advance();
        }
    }

    /**
     * Moves the cursor up to the entry that was found. It never passes entries before there is one to deliver, so that
     * the last delivered ID stays as Redis reports it.
     */
    private long skip(long cursor) {
        long target = entry.ordinal();
        long from = CursorWord.ordinal(cursor);
        if (target < from) {
            throw GroupControl.cursorDamage(control.region().path(), "the cursor is beyond the end of the stream");
        }
        long missed = Math.min(target, log.trimmedBelow()) - from;
        if (missed > 0 && !floor.equals(StreamId.MIN)) {
            try (LogCursor probe = log.borrowCursor()) {
                // Entries up to the floor were never due. If its place is no longer known, all are taken to have been.
                long afterFloor = probe.firstOrdinalAfter(floor.millis(), floor.sequence());
                missed -= afterFloor == probe.ordinal() ? Math.max(0, afterFloor - from) : 0;
            }
        }
        missed = missed <= 0 ? 0 : Math.max(0, missed - countTaken(cursor, Math.min(target, log.trimmedBelow())));
        if (control.cursor() != cursor) {
            return 0;
        }
        // First, so that a death can count a gap twice but never lose it.
        count(missed);
        if (!control.compareAndSetCursor(cursor, CursorWord.of(CursorWord.epoch(cursor), target))) {
            count(-missed);
            return 0;
        }
        return missed;
    }

    private void count(long missed) {
        if (missed != 0) {
            control.counter(GroupControl.Counter.TRIMMED_UNREAD).getAndAdd(missed);
            if (seat != null) {
                seat.setUntoldGap(seat.untoldGap() + missed);
            }
        }
    }

    /** The entries from the cursor to {@code end} that have been delivered all the same, as by a redrive. */
    private long countTaken(long cursor, long end) {
        long taken = 0;
        for (long ordinal = CursorWord.ordinal(cursor), last = Math.min(end, control.recordsEnd()); ordinal < last; ) {
            long state = slots.locate(ordinal);
            taken += SlotState.stamp(state) == CursorWord.stamp(cursor) ? 1 : 0;
            ordinal = state == SlotState.ABSENT
                    ? PendingChunk.firstOrdinalOf(PendingChunk.rankOf(ordinal) + 1)
                    : ordinal + 1;
        }
        return taken;
    }

    private void createChunk(long ordinal) {
        long rank = PendingChunk.rankOf(ordinal);
        try (PendingChunk present = chunks.pinCurrent(rank)) {
            if (present != null
                    && present.isPacked()
                    && !present.isSuperseded()
                    && CursorWord.ordinal(control.cursor()) == ordinal) {
                throw GroupControl.cursorDamage(control.region().path(), "the cursor is inside a packed chunk");
            }
        }
        log.segments().countStall();
        try {
            chunks.create(rank);
        } catch (StoreFullException full) {
            slots.unpin();
            log.upkeep().makeRoom();
            chunks.create(rank);
        }
        log.upkeep().requestTidying();
    }

    /** Asks for the next chunk from the middle of a small one, and from the start of a large one. */
    private void prepareNextChunk(long ordinal) {
        long rank = PendingChunk.rankOf(ordinal);
        long first = PendingChunk.firstOrdinalOf(rank);
        long end = PendingChunk.firstOrdinalOf(rank + 1);
        long due = PendingChunk.isLargest(rank) ? first : (first + end) / 2;
        prepareFrom = first;
        prepareUntil = ordinal < due ? due : end;
        if (ordinal >= due) {
            chunks.wantReady(rank + 1);
        }
    }

    void unpin() {
        entry.unpin();
        onTakenEntry = false;
        scannedUnder = -1;
    }
}
