package dev.millrace.internal.group.delivery;

import dev.millrace.Field;
import dev.millrace.MillraceException;
import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.group.control.Filter;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.control.Seat;
import dev.millrace.internal.group.control.Territory;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.WatchedWord;
import org.jspecify.annotations.Nullable;

/** Takes a group's next new entry for a consumer, whatever is in the way. This is {@code deliver} in the model. For one thread. */
public final class Deliverer {
    /** From {@link #take}: there is nothing new. */
    public static final long NOTHING = -1;

    /** From {@link #take}: {@link #entry} is the consumer's now. */
    public static final long TAKEN = 0;

    static final long NO_CURSOR = -1;

    // Entries that a filter passes over between two moves of the cursor.
    private static final int MOST_PASSED = 4096;

    private enum Search {
        FOUND,
        END,
        UNFINISHED
    }

    private final Chunks chunks;
    private final GroupControl control;
    private final StreamLog log;
    private final LogCursor entry;
    private final SlotCursor slots;
    private final DeliveryClock clock;
    private final Chains chains;
    private final Gaps gaps;
    private final WatchedWord trimmedBelow;
    private final WatchedWord deletedBelow;

    // The log cursor has passed nothing that could be delivered under this cursor word.
    private long scannedUnder = NO_CURSOR;

    // The entry that it took last, until the log's cursor has stepped over it.
    private long taken;
    private long warmedFor;

    // These three change only with the epoch.
    private StreamId floor = StreamId.MIN;
    private @Nullable Field orderBy;
    private @Nullable Filter filter;
    private int loadedEpoch = -1;

    private boolean pastFloor;
    private long matched;
    private long prepareFrom;
    private long prepareUntil;

    Deliverer(Chunks chunks, SlotCursor slots, Chains chains, DeliveryClock clock, boolean follows) {
        this.chunks = chunks;
        this.control = chunks.control();
        this.log = chunks.log();
        this.entry = log.newCursor(follows);
        this.slots = slots;
        this.clock = clock;
        this.chains = chains;
        this.gaps = new Gaps(chunks, slots);
        this.trimmedBelow = log.control().watchTrimmedBelow();
        this.deletedBelow = log.control().watchDeletedBelow();
    }

    /** The entry that was taken, until the next call. */
    public LogCursor entry() {
        return entry;
    }

    /** Has each gap noted there before the cursor moves over it. */
    public void noteGapsIn(Seat consumer) {
        gaps.noteIn(consumer);
    }

    /** Does now the file work that the first delivery needs. */
    public void prepare() {
        chunks.prepareForCursor();
        slots.locate(CursorWord.ordinal(control.cursor()));
    }

    /** Returns {@link #TAKEN}, {@link #NOTHING}, or the number of trimmed entries that it has moved the cursor over. */
    public long take(int consumer, boolean noAck) {
        if (taken != 0 && entry.ordinal() == taken) {
            entry.advance();
        }
        taken = 0;
        long end = 0;
        for (int turn = 1; ; turn++) {
            long cursor = control.cursor();
            long ordinal = CursorWord.ordinal(cursor);
            Search search = cursor == scannedUnder || follow(cursor) ? find() : null;
            if (search == Search.END && (filter == null || entry.ordinal() <= ordinal)) {
                warm(ordinal);
                return NOTHING;
            }
            if (search != null && entry.ordinal() != ordinal) {
                long missed = skip(cursor, true);
                if (missed > 0) {
                    return missed;
                }
            } else if (search != null && tryTake(cursor, consumer, noAck)) {
                noteTaken();
                scannedUnder = cursor + 1;
                return TAKEN;
            }
            if (control.isClosed()) {
                // Whoever closed it may have died.
                log.upkeep().requestTidying();
                return NOTHING;
            }
            // A writer of entries that wait, or do not match, must not keep the caller here for ever.
            end = turn == MOST_PASSED ? log.lastOrdinal() : end;
            if (end != 0 && ordinal > end) {
                return NOTHING;
            }
        }
    }

    /** After {@link #take}: the cursor from which a {@link Run} may go on, or {@link #NO_CURSOR}. */
    long plainCursor() {
        boolean plain = pastFloor && filter == null && chunks.territory() == Territory.WHOLE;
        return plain && CursorWord.ordinal(scannedUnder) == (taken != 0 ? taken + 1 : entry.ordinal())
                ? scannedUnder
                : NO_CURSOR;
    }

    @Nullable
    Field orderBy() {
        return orderBy;
    }

    /** The next call steps over the loaded entry, which a handler may be looking at until then. */
    void noteTaken() {
        taken = entry.ordinal();
    }

    /** Whether the loaded entry is this one, and neither trimmed nor deleted. */
    boolean isLive(long ordinal) {
        return entry.ordinal() == ordinal && ordinal >= firstLive() && !entry.isDeleted();
    }

    private long firstLive() {
        return Math.max(trimmedBelow.peek(), deletedBelow.peek());
    }

    private void warm(long ordinal) {
        if (warmedFor != ordinal) {
            warmedFor = ordinal;
            slots.warm(ordinal);
            if (filter != null) {
                keepChunksAhead(ordinal);
            }
        }
    }

    /** Moves a filtered group's cursor up to its next match. It leaves a gap for a consumer to be told of. */
    public void passUnmatched() {
        long end = control.filter() == null ? 0 : log.lastOrdinal();
        for (long cursor = control.cursor(); CursorWord.ordinal(cursor) <= end && follow(cursor); ) {
            Search search = find();
            if (filter == null || entry.ordinal() <= CursorWord.ordinal(cursor)) {
                return;
            }
            skip(cursor, false);
            if (search != Search.UNFINISHED || control.cursor() == cursor) {
                return;
            }
            cursor = control.cursor();
        }
    }

    private boolean tryTake(long cursor, int consumer, boolean noAck) {
        long ordinal = CursorWord.ordinal(cursor);
        if (!findUntaken(cursor)) {
            return false;
        }
        long state = slots.state();
        int stamp = CursorWord.stamp(cursor);
        slots.setId(entry.node().millis(), entry.node().sequence());
        long made = !noAck
                ? SlotState.of(
                                SlotState.PENDING,
                                stamp,
                                consumer,
                                clock.nowFor(entry.node().millis()))
                        | (state & SlotState.KEPT)
                : SlotState.isRecord(state)
                        ? SlotState.withStamp(state, stamp)
                        : SlotState.of(SlotState.DONE, stamp, 0, 0);
        Field key = orderBy;
        if (key != null) {
            if (noAck) {
                throw noAckRefusal();
            }
            made = chains.admit(cursor, Gates.of(entry.view(), key), made);
        }
        if (made == SlotState.FREE || !slots.change(made)) {
            return false;
        }
        if (key != null) {
            chains.finishAdmission(cursor);
        }
        // The slot is the truth and the cursor a hint, so a death here costs nothing.
        control.compareAndSetCursor(cursor, cursor + 1);
        boolean waits = SlotState.kind(made) == SlotState.ORDERED;
        if (state != SlotState.FREE && !noAck && !waits) {
            slots.setDeliveries(1);
        }
        keepChunksAhead(ordinal);
        return !waits;
    }

    public static MillraceException noAckRefusal() {
        return Failures.breaksOrder("NOACK", "Read without it, and acknowledge each entry.");
    }

    /** Finds the slot at the cursor, and says whether it is to be had. If it has been taken, moves the cursor on. */
    private boolean findUntaken(long cursor) {
        long state = slots.locate(CursorWord.ordinal(cursor));
        if (control.isClosed() || control.cursor() != cursor) {
            return false;
        }
        if (state == SlotState.ABSENT) {
            createChunk(CursorWord.ordinal(cursor));
            return false;
        }
        if (SlotState.stamp(state) != CursorWord.stamp(cursor)) {
            return true;
        }
        if (!SlotState.isPassed(state)) {
            if (orderBy != null) {
                chains.finishAdmission(cursor);
            }
            control.compareAndSetCursor(cursor, cursor + 1);
        }
        return false;
    }

    /** Catches up with a cursor that someone else has moved. False if its epoch is over, or not ready. */
    private boolean follow(long cursor) {
        if (CursorWord.epoch(cursor) != loadedEpoch && !loadEpoch(cursor)) {
            return false;
        }
        if (scannedUnder == NO_CURSOR || CursorWord.ordinal(cursor) > entry.ordinal()) {
            entry.seekOrdinal(CursorWord.ordinal(cursor));
        }
        scannedUnder = cursor;
        return true;
    }

    private boolean loadEpoch(long cursor) {
        scannedUnder = NO_CURSOR;
        loadedEpoch = -1;
        matched = 0;
        if (control.isClosed()) {
            return false;
        }
        floor = control.startOf(cursor).floor();
        pastFloor = floor.equals(StreamId.MIN);
        orderBy = control.settings().orderBy().orElse(null);
        filter = chunks.territory().narrow(control.filter(), control.settings(), CursorWord.ordinal(cursor));
        if (CursorWord.epoch(control.cursor()) != CursorWord.epoch(cursor)) {
            return false;
        }
        loadedEpoch = CursorWord.epoch(cursor);
        return true;
    }

    private Search find() {
        for (int unmatched = 0; unmatched < MOST_PASSED; entry.advance()) {
            long firstLive = firstLive();
            if (entry.ordinal() < firstLive) {
                entry.seekOrdinal(firstLive);
            }
            if (!entry.load()) {
                return Search.END;
            }
            if (!entry.isDeleted() && entry.compareTo(floor.millis(), floor.sequence()) > 0) {
                pastFloor = true;
                if (filter == null || matches(filter)) {
                    return Search.FOUND;
                }
                unmatched++;
            }
        }
        return Search.UNFINISHED;
    }

    private boolean matches(Filter wanted) {
        matched = matched == entry.ordinal() || wanted.matches(entry.view()) ? entry.ordinal() : 0;
        return matched != 0;
    }

    /**
     * Moves the cursor up to where the search stopped. Without a filter it never passes entries before there is one to
     * deliver, so that the last delivered ID stays as Redis reports it.
     */
    private long skip(long cursor, boolean overGaps) {
        long target = entry.ordinal();
        if (target < CursorWord.ordinal(cursor)) {
            throw GroupControl.cursorDamage(control.region().path(), "the cursor is beyond the end of the stream");
        }
        long missed = gaps.between(cursor, target, floor);
        if ((missed > 0 && !overGaps) || (orderBy != null && !closeSlot(cursor)) || control.cursor() != cursor) {
            return 0;
        }
        // First, so that a death can count a gap twice but never lose it.
        gaps.count(missed);
        if (!control.compareAndSetCursor(cursor, CursorWord.of(CursorWord.epoch(cursor), target))) {
            gaps.count(-missed);
            return 0;
        }
        return missed;
    }

    /** Keeps a consumer that saw the entry at the cursor before it went from taking it after its successors. */
    private boolean closeSlot(long cursor) {
        long ordinal = CursorWord.ordinal(cursor);
        if (ordinal >= log.firstLive() && ordinal > log.control().deletions().highestTombstone()) {
            return true;
        }
        int stamp = CursorWord.stamp(cursor);
        long passed = SlotState.of(SlotState.DONE, stamp, SlotState.PASSED, 0);
        if (!findUntaken(cursor)) {
            return slots.state() == passed;
        }
        long state = slots.state();
        if (SlotState.isRecord(state) && filter != null && filter.hasPassed(slots.gate(), ordinal)) {
            return true;
        }
        return slots.change(
                SlotState.isRecord(state)
                        ? SlotState.of(SlotState.ORDERED, stamp, SlotState.WAITING, 0) | (state & SlotState.KEPT)
                        : passed);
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

    void keepChunksAhead(long ordinal) {
        if (ordinal >= prepareUntil || ordinal < prepareFrom) {
            prepareNextChunk(ordinal);
        }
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
        taken = 0;
        scannedUnder = NO_CURSOR;
    }
}
