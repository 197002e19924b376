package dev.millrace.internal.group.pending;

import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.group.slot.ChangeWatch;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import java.util.BitSet;
import org.agrona.collections.LongArrayList;

/**
 * Replaces and removes chunks while consumers go on using them. These are {@code move} and {@code pack} in the model.
 * Every method needs the group's lock.
 */
public final class ChunkMover {

    private final Chunks chunks;
    private final StoreContext store;

    public ChunkMover(Chunks chunks) {
        this.chunks = chunks;
        this.store = chunks.log().store();
    }

    /** Finishes the moves that a dead holder of the lock began. A successor is the intent to move. */
    public void finishAll() {
        chunks.list(PendingChunk.SUCCESSOR_SUFFIX).forEachLong(this::finish);
    }

    /** Moves a chunk, if it exists, into a fresh full-size file. That clears old stamps and shuts out stale consumers. */
    public void renew(long rank) {
        finish(rank);
        try (PendingChunk chunk = chunks.pinCurrent(rank)) {
            if (chunk != null) {
                chunk.markSuperseded();
                chunks.link(chunks.successorOf(rank), rank);
                finish(rank);
            }
        }
    }

    /**
     * Keeps only the records of a chunk that is wholly behind the cursor and its checkpoint.
     *
     * @param beforeDropping runs once it is known which slots will go. Any that is settled later stays.
     */
    public void pack(long rank, Runnable beforeDropping) {
        finish(rank);
        try (PendingChunk chunk = chunks.pinCurrent(rank)) {
            if (chunk == null) {
                return;
            }
            BitSet records = new BitSet();
            for (int slot = 0; slot < chunk.slotCount(); slot++) {
                if (SlotState.isRecord(chunk.state(slot))) {
                    records.set(slot);
                }
            }
            beforeDropping.run();
            chunk.markSuperseded();
            LongArrayList survivors = new LongArrayList();
            for (int slot = 0; slot < chunk.slotCount(); slot++) {
                if (records.get(slot) || !dropIfEmpty(chunk, slot)) {
                    survivors.addLong(chunk.ordinalOf(slot));
                }
            }
            if (survivors.isEmpty()) {
                store.disk().delete(chunks.fileOf(rank));
                chunks.control().countChunkChange();
                chunks.control().markChanged(rank);
                chunks.forget(chunk);
            } else {
                byte[] file = PendingChunk.newPackedFile(chunks.serial(), rank, survivors.toLongArray());
                // A lost page would leave slots with no ordinal, in a file that looks whole.
                if (store.flusher().isActive()) {
                    store.disk().createFlushed(chunks.successorOf(rank), file);
                } else {
                    store.disk().create(chunks.successorOf(rank), file, file.length);
                }
                finish(rank);
            }
        }
    }

    // A CAS even here, so that no late delivery can add a survivor.
    private static boolean dropIfEmpty(PendingChunk chunk, int slot) {
        while (true) {
            long state = chunk.state(slot);
            if (SlotState.isRecord(state)) {
                return false;
            }
            if (state == SlotState.FROZEN || chunk.compareAndSetState(slot, state, SlotState.FROZEN)) {
                return true;
            }
        }
    }

    void finish(long rank) {
        try (PendingChunk successor = chunks.mapSuccessor(rank);
                PendingChunk chunk = successor == null ? null : chunks.pinCurrent(rank)) {
            if (successor == null) {
                return;
            }
            if (chunk != null) {
                chunk.markSuperseded();
                move(chunk, successor);
            }
            store.flusher().flush(successor.region());
            successor.markChanged(ChangeWatch.ALL);
            // First, so that a listing can tell that it may have raced with two renames.
            chunks.control().countChunkChange();
            store.disk().rename(chunks.successorOf(rank), chunks.fileOf(rank));
            chunks.control().markChanged(rank);
            // The next successor takes the same name, and must not reach the device before this rename does.
            store.flusher().flush(chunks.directory());
            if (chunk != null) {
                chunks.forget(chunk);
            }
        }
    }

    private void move(PendingChunk chunk, PendingChunk successor) {
        int stamp = CursorWord.stamp(chunks.control().cursor());
        if (store.flusher().isActive()) {
            // A frozen slot can reach the device at any time, so its copy must be there first.
            for (int slot = 0; slot < chunk.slotCount(); slot++) {
                copy(chunk, slot, successor, stamp);
            }
            store.flusher().flush(successor.region());
            store.flusher().flush(chunks.directory());
        }
        for (int slot = 0; slot < chunk.slotCount(); slot++) {
            for (long state = copy(chunk, slot, successor, stamp);
                    state != SlotState.FROZEN;
                    state = copy(chunk, slot, successor, stamp)) {
                int target = successor.slotOf(chunk.ordinalOf(slot));
                int copied = target < 0 ? 0 : successor.redeliveries(target);
                int copiedLink = target < 0 ? 0 : successor.link(target);
                if (chunk.compareAndSetState(slot, state, SlotState.FROZEN) && target >= 0) {
                    if (chunk.redeliveries(slot) != copied) {
                        successor.compareAndSetRedeliveries(target, copied, chunk.redeliveries(slot));
                    }
                    if (chunk.link(slot) != copiedLink) {
                        successor.setLink(target, chunk.link(slot));
                    }
                }
            }
        }
    }

    /** Copies a slot that is not frozen, and returns the state that it had. */
    private static long copy(PendingChunk chunk, int slot, PendingChunk successor, int currentStamp) {
        long state = chunk.state(slot);
        // Only after a power loss can a slot be open and yet have no place: it was dropped, and its page was lost.
        int target =
                state == SlotState.FROZEN || state == SlotState.FREE ? -1 : successor.slotOf(chunk.ordinalOf(slot));
        if (target >= 0) {
            successor.setId(target, chunk.idMillis(slot), chunk.idSequence(slot));
            successor.setRedeliveries(target, chunk.redeliveries(slot));
            successor.setGate(target, chunk.gate(slot));
            successor.setLink(target, chunk.link(slot));
            successor.setState(target, SlotState.stamp(state) == currentStamp ? state : SlotState.withStamp(state, 0));
        }
        return state;
    }
}
