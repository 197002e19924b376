package dev.millrace.internal.group.pending;

import static dev.millrace.internal.group.pending.PendingChunk.BLOCK_SLOTS;

import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.slot.ChangeWatch;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;
import org.agrona.collections.LongArrayList;

/**
 * Sums up a group's records at a cost that depends on what has changed, and not on how many there are. For one thread at a
 * time. It remembers a {@link Tally} for each block of 1,024 ordinals. Whoever changes a record then sets its block's bit in
 * the chunk, and the chunk's bit in the group's file. Mostly they are set already, so two loads are all that an acknowledgement pays.
 *
 * <p>Crash: a death before the bits are set leaves that record miscounted, until {@link #forget} or its block's turn.
 */
public final class PendingCount {
    private static final long UNCOUNTED = -1;
    // A block's turn costs more than the rest of a count, so those that follow each other closely share one.
    private static final long BETWEEN_TURNS_NS = TimeUnit.MICROSECONDS.toNanos(50);

    /** What is remembered of one chunk. */
    private static final class Part {
        final ChangeWatch changes = new ChangeWatch();
        final Tally all = new Tally();
        final Tally[] blocks = new Tally[Integer.SIZE];
        long rank;
        long identity;

        Part() {
            Arrays.setAll(blocks, block -> new Tally());
        }

        long firstOf(int block) {
            return Math.min(
                    PendingChunk.firstOrdinalOf(rank) + (long) block * BLOCK_SLOTS,
                    PendingChunk.firstOrdinalOf(rank + 1));
        }
    }

    private enum Span {
        CHUNK,
        BLOCK,
        RECORD
    }

    /** None comes after what it contains. */
    private record Idle(long millis, long ordinal, Span span) {}

    private final Chunks chunks;
    private final GroupControl control;
    private final SlotCursor slots;
    private final ChangeWatch changes = new ChangeWatch();
    private final List<Part> parts = new ArrayList<>();
    private final Deque<Part> spare = new ArrayDeque<>();
    private final Tally total = new Tally();
    private long history = UNCOUNTED;
    private long countedUpTo;
    private int turn;
    private long turnAtNs = System.nanoTime() - BETWEEN_TURNS_NS;
    private long chunkInTurn;
    private boolean clears;
    private boolean areBoundsStale;
    private boolean areAllClear;

    public PendingCount(Chunks chunks) {
        this.chunks = chunks;
        this.control = chunks.control();
        this.slots = new SlotCursor(chunks);
    }

    /** As {@link SlotCursor#afterTaken}. */
    public long cursor() {
        try {
            return slots.afterTaken();
        } finally {
            slots.unpin();
        }
    }

    /** Good until the next call. Unless it may clear the bits, it looks again at every block that has one. */
    public Tally count(boolean mayClear) {
        long before = history;
        history = UNCOUNTED;
        clears = mayClear;
        try {
            history = update(before);
            return total;
        } finally {
            slots.unpin();
        }
    }

    /** Has the next count start afresh. */
    public void forget() {
        history = UNCOUNTED;
    }

    public boolean hasCounted() {
        return history != UNCOUNTED;
    }

    /** After {@link #count}: looks at one more chunk afresh, whatever its bits say. */
    public void recountNextChunk() {
        long rank = chunks.firstFrom(chunkInTurn);
        boolean inUse = rank != Chunks.NONE && PendingChunk.firstOrdinalOf(rank) < control.recordsEnd();
        chunkInTurn = inUse ? rank + 1 : 0;
        long before = history;
        history = UNCOUNTED;
        try {
            if (inUse) {
                recount(partOf(rank), ChangeWatch.ALL);
            }
            history = before;
        } finally {
            slots.unpin();
        }
    }

    private long update(long before) {
        long cursor = control.cursor();
        // Only these make records behind the cursor.
        long now = control.revivals() << Short.SIZE | CursorWord.epoch(cursor);
        long end = CursorWord.blockEnd(cursor);
        if (now != before) {
            parts.clear();
            total.clear();
            countedUpTo = 0;
            end = Long.MAX_VALUE;
        }
        recountChanged();
        long found = slots.nextBelow(Math.min(countedUpTo, CursorWord.ordinal(cursor)), end);
        while (found != SlotCursor.NONE) {
            Part part = partOf(PendingChunk.rankOf(found));
            long blocks = 0;
            while (found != SlotCursor.NONE && PendingChunk.rankOf(found) == part.rank) {
                int block = PendingChunk.blockOf(found, part.firstOf(0));
                blocks |= ChangeWatch.bitOf(block);
                found = slots.nextBelow(part.firstOf(block + 1), end);
            }
            recount(part, blocks);
        }
        countedUpTo = CursorWord.ordinal(cursor);
        if (areBoundsStale) {
            renewBounds();
        }
        return now;
    }

    private void renewBounds() {
        total.clearBounds();
        for (int i = parts.size() - 1; i >= 0; i--) {
            total.addBounds(parts.get(i).all);
            if (parts.get(i).all.isEmpty()) {
                spare.push(parts.remove(i));
            }
        }
        areBoundsStale = false;
    }

    private void recountChanged() {
        long changed = control.takeChanged(changes, clears);
        boolean isTurnDue = !parts.isEmpty() && System.nanoTime() - turnAtNs >= BETWEEN_TURNS_NS;
        if (changed == 0 && !isTurnDue && areAllClear) {
            return;
        }
        boolean areClear = true;
        int hasTurn = !isTurnDue ? -1 : Math.floorMod(turn / Integer.SIZE, parts.size());
        for (int i = 0; i < parts.size(); i++) {
            Part part = parts.get(i);
            if (i == hasTurn || (changed & ChangeWatch.bitOf(part.rank)) != 0 || !part.changes.isClear()) {
                recount(part, i == hasTurn ? takeTurn(part) : 0);
            }
            areClear &= part.changes.isClear();
        }
        areAllClear = areClear;
    }

    private long takeTurn(Part part) {
        turnAtNs = System.nanoTime();
        int block;
        do {
            block = turn++ & (Integer.SIZE - 1);
        } while (part.blocks[block].isEmpty() && block != Integer.SIZE - 1);
        return ChangeWatch.bitOf(block);
    }

    private Part partOf(long rank) {
        for (int i = parts.size() - 1; i >= 0; i--) {
            if (parts.get(i).rank == rank) {
                return parts.get(i);
            }
        }
        Part part = spare.isEmpty() ? new Part() : spare.pop();
        part.rank = rank;
        part.changes.forget();
        parts.add(part);
        return part;
    }

    /** Recounts these blocks, and those whose records have changed. */
    private void recount(Part part, long blocks) {
        areAllClear = false;
        PendingChunk chunk = slots.enter(part.rank);
        // While a chunk moves, the bits are set in another file.
        boolean inPlace = chunk != null && !chunk.isSuperseded();
        if (chunk == null || !inPlace || chunk.identity() != part.identity) {
            part.changes.forget();
            part.identity = chunk == null ? 0 : chunk.identity();
        }
        long changed = chunk != null && inPlace ? chunk.takeChanged(part.changes, clears) : ChangeWatch.ALL;
        areBoundsStale = true;
        part.all.clearBounds();
        for (int block = 0; block < part.blocks.length; block++) {
            Tally tally = part.blocks[block];
            if (((tally.isEmpty() ? blocks : blocks | changed) & ChangeWatch.bitOf(block)) != 0) {
                part.all.addCounts(tally, -1);
                total.addCounts(tally, -1);
                recount(tally, part.rank, part.firstOf(block), part.firstOf(block + 1));
                part.all.addCounts(tally, 1);
                total.addCounts(tally, 1);
            }
            part.all.addBounds(tally);
        }
    }

    private void recount(Tally tally, long rank, long first, long end) {
        tally.clear();
        PendingChunk chunk = slots.enter(rank);
        if (chunk != null) {
            chunk.addTo(tally, first, end);
        }
        // Asked afterwards, since a slot that has been frozen is no record.
        if (chunk != null && chunk.isSuperseded()) {
            tally.clear();
            for (long at = slots.nextBelow(first, end); at != SlotCursor.NONE; at = slots.nextBelow(at + 1, end)) {
                tally.add(slots.state(), 1, at, at);
            }
        }
    }

    /** After {@link #count}: up to {@code most} open records, in {@link SlotState#claimOrder}, as far as {@code millis}. */
    public LongArrayList longestIdle(long most, long millis, LongPredicate wantedSort) {
        PriorityQueue<Idle> queue = new PriorityQueue<>((one, other) -> one.millis != other.millis
                ? Long.compare(one.millis, other.millis)
                : Long.compare(one.ordinal, other.ordinal));
        parts.forEach(part -> offer(queue, part.all, part.firstOf(0), Span.CHUNK));
        LongArrayList found = new LongArrayList();
        try {
            for (Idle next = queue.poll();
                    next != null && next.millis <= millis && found.size() < most;
                    next = queue.poll()) {
                if (next.span == Span.RECORD) {
                    found.addLong(next.ordinal);
                } else {
                    offerContents(queue, next, wantedSort, most - found.size());
                }
            }
            return found;
        } finally {
            slots.unpin();
        }
    }

    private void offerContents(PriorityQueue<Idle> queue, Idle range, LongPredicate wanted, long most) {
        Part part = partOf(PendingChunk.rankOf(range.ordinal));
        int first = PendingChunk.blockOf(range.ordinal, part.firstOf(0));
        if ((range.span == Span.CHUNK ? part.all : part.blocks[first]).count(wanted) == 0) {
            return;
        }
        if (range.span == Span.CHUNK) {
            for (int block = 0; block < part.blocks.length; block++) {
                offer(queue, part.blocks[block], part.firstOf(block), Span.BLOCK);
            }
            return;
        }
        long end = part.firstOf(first + 1);
        long offered = 0;
        long unbeatable = 0;
        long latest = Long.MIN_VALUE;
        for (long at = slots.nextBelow(range.ordinal, end);
                at != SlotCursor.NONE && unbeatable < most;
                at = slots.nextBelow(at + 1, end)) {
            long order = SlotState.claimOrder(slots.state());
            // Once there are enough, only one that has been idle for longer can matter.
            if (wanted.test(slots.state()) && (offered < most || order < latest)) {
                queue.add(new Idle(order, at, Span.RECORD));
                offered++;
                unbeatable += order == range.millis ? 1 : 0;
                latest = Math.max(latest, order);
            }
            PendingChunk chunk = offered < most || unbeatable >= most ? null : slots.enter(part.rank);
            at = chunk == null || chunk.isSuperseded() ? at : chunk.skipClaimedLater(at + 1, end, latest) - 1;
        }
    }

    private static void offer(PriorityQueue<Idle> queue, Tally range, long first, Span span) {
        if (!range.isEmpty()) {
            queue.add(new Idle(range.firstToClaim(), first, span));
        }
    }
}
