package dev.millrace.internal.group.pending;

import static dev.millrace.internal.group.pending.PendingChunk.BLOCK_SHIFT;

import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Counts a group's owed records for the holder of the stream's writer role, in a time that does not depend on how many
 * there are. It remembers a count for each block of 512 ordinals. Whoever settles a record then sets its block's bit in
 * the chunk and, if that was clear, the chunk's bit in the group's file. So one load is all that an acknowledgement pays
 * while nobody counts.
 *
 * <p>Crash: a death before the bits are set leaves the count too high, until the block has its turn to be recounted.
 */
public final class PendingCount {
    private static final class Tally {
        final short[] blocks = new short[Long.SIZE];
        long rank;
        int total;
    }

    private final GroupControl control;
    private final SlotCursor slots;
    private final long token = ThreadLocalRandom.current().nextLong();
    private final List<Tally> tallies = new ArrayList<>();
    private final Deque<Tally> spare = new ArrayDeque<>();
    private long history = -1;
    private long countedUpTo;
    private long total;
    private int turn;

    public PendingCount(Chunks chunks) {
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

    public long count() {
        try {
            return update();
        } catch (RuntimeException | Error e) {
            history = -1;
            throw e;
        } finally {
            slots.unpin();
        }
    }

    private long update() {
        long cursor = control.cursor();
        // Only these make records behind the cursor. Another process's counting has cleared bits.
        long now = control.revivals() << Short.SIZE | CursorWord.epoch(cursor);
        long end = CursorWord.blockEnd(cursor);
        if (control.takeOverCounting(token) || now != history) {
            tallies.clear();
            total = 0;
            countedUpTo = 0;
            history = now;
            end = Long.MAX_VALUE;
        }
        recountChanged();
        for (long found = slots.nextBelow(countedUpTo, end);
                found != SlotCursor.NONE;
                found = slots.nextBelow((found | ((1 << BLOCK_SHIFT) - 1)) + 1, end)) {
            recount(tallyOf(PendingChunk.rankOf(found)), found);
        }
        countedUpTo = CursorWord.ordinal(cursor);
        return total;
    }

    private void recountChanged() {
        long changed = control.takeChanged();
        int hasTurn = tallies.isEmpty() ? -1 : Math.floorMod(turn / Long.SIZE, tallies.size());
        for (int i = tallies.size() - 1; i >= 0; i--) {
            Tally tally = tallies.get(i);
            long blocks = (changed >>> tally.rank & 1) == 0 ? 0 : changedBlocks(tally.rank);
            for (blocks |= i == hasTurn ? takeTurn(tally) : 0; blocks != 0; blocks &= blocks - 1) {
                int block = Long.numberOfTrailingZeros(blocks);
                if (tally.blocks[block] != 0) {
                    recount(
                            tally,
                            (PendingChunk.firstOrdinalOf(tally.rank) & -(Long.SIZE << BLOCK_SHIFT))
                                    + ((long) block << BLOCK_SHIFT));
                }
            }
            if (tally.total == 0) {
                spare.push(tallies.remove(i));
            }
        }
    }

    private long takeTurn(Tally tally) {
        int block;
        do {
            block = turn++ & (Long.SIZE - 1);
        } while (tally.blocks[block] == 0 && block != Long.SIZE - 1);
        return 1L << block;
    }

    private long changedBlocks(long rank) {
        PendingChunk chunk = slots.enter(rank);
        if (chunk != null && !chunk.isSuperseded()) {
            return chunk.takeChanged(-1);
        }
        // Until the move is over, the bits are set in another file.
        if (chunk != null) {
            control.markChanged(rank);
        }
        return -1;
    }

    private Tally tallyOf(long rank) {
        for (int i = tallies.size() - 1; i >= 0; i--) {
            if (tallies.get(i).rank == rank) {
                return tallies.get(i);
            }
        }
        Tally tally = spare.isEmpty() ? new Tally() : spare.pop();
        tally.rank = rank;
        tallies.add(tally);
        return tally;
    }

    private void recount(Tally tally, long ordinal) {
        PendingChunk chunk = slots.enter(tally.rank);
        if (chunk != null) {
            chunk.takeChanged(PendingChunk.blockBitOf(ordinal));
        }
        long first = ordinal & -(1L << BLOCK_SHIFT);
        long end = first + (1 << BLOCK_SHIFT);
        int count = chunk == null ? 0 : chunk.countOwed(first, end);
        if (chunk != null && chunk.isSuperseded()) {
            count = 0;
            for (long found = slots.nextBelow(first, end);
                    found != SlotCursor.NONE;
                    found = slots.nextBelow(found + 1, end)) {
                count += SlotState.isOwed(slots.state()) ? 1 : 0;
            }
        }
        int block = Long.numberOfTrailingZeros(PendingChunk.blockBitOf(ordinal));
        total += count - tally.blocks[block];
        tally.total += count - tally.blocks[block];
        tally.blocks[block] = (short) count;
    }
}
