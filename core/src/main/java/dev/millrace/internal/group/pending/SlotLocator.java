package dev.millrace.internal.group.pending;

import dev.millrace.DamagedStoreException;
import dev.millrace.StreamId;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.slot.DueQueue;
import dev.millrace.internal.group.slot.SlotLayout;
import dev.millrace.internal.group.slot.SlotState;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds one slot of a pending list, for one thread, and never waits for whoever is moving a chunk. This is {@code locate}
 * in the model. The other methods act on the slot found last.
 */
public abstract class SlotLocator {
    final Chunks chunks;
    private @Nullable PendingChunk chunk;

    @Nullable
    PendingChunk successor;

    int slot;
    long ordinal;
    long state;

    SlotLocator(Chunks chunks) {
        this.chunks = chunks;
    }

    /** Finds this ordinal's slot, and returns its state or {@link SlotState#ABSENT}. */
    public long locate(long wanted) {
        ordinal = wanted;
        PendingChunk current = chunkAtHand(wanted);
        if (current != null && read(current) && state != SlotState.FROZEN) {
            return state;
        }
        return locateCarefully();
    }

    /** Brings a slot into the cache while there is time, if its chunk is at hand. */
    public void warm(long wanted) {
        PendingChunk current = chunkAtHand(wanted);
        if (current != null) {
            ordinal = wanted;
            read(current);
        }
    }

    /** The chunk that is pinned here, if it covers this ordinal and has all its slots. */
    public @Nullable PendingChunk fullChunkAtHand(long wanted) {
        PendingChunk current = chunkAtHand(wanted);
        return current == null || current.isPacked() ? null : current;
    }

    private @Nullable PendingChunk chunkAtHand(long wanted) {
        return chunk != null && successor == null && chunk.covers(wanted) ? chunk : null;
    }

    private long locateCarefully() {
        while (true) {
            PendingChunk current = enter(PendingChunk.rankOf(ordinal));
            if (current == null) {
                state = SlotState.ABSENT;
                return state;
            }
            if (read(current) && state != SlotState.FROZEN) {
                return state;
            }
            if (state != SlotState.FROZEN && !current.isSuperseded()) {
                return state;
            }
            if (!openSuccessor(current)) {
                continue;
            }
            if (successor == null || !read(successor)) {
                state = SlotState.ABSENT;
                return state;
            }
            if (state != SlotState.FROZEN) {
                return state;
            }
        }
    }

    private boolean read(PendingChunk file) {
        slot = file.slotOf(ordinal);
        state = slot < 0 ? SlotState.ABSENT : file.state(slot);
        return slot >= 0;
    }

    /** Opens the successor, if any, and then checks the name. False if the name has moved on: start again. */
    final boolean openSuccessor(PendingChunk current) {
        successor = chunks.mapSuccessor(current.rank());
        if (chunks.stillHasName(current)) {
            return true;
        }
        unpin();
        return false;
    }

    final @Nullable PendingChunk enter(long rank) {
        closeSuccessor();
        if (chunk == null || chunk.rank() != rank) {
            unpin();
            chunk = chunks.pin(rank);
        }
        return chunk;
    }

    public long ordinal() {
        return ordinal;
    }

    /** As it was when the slot was found or last changed through this cursor. */
    public long state() {
        return state;
    }

    /** Changes the state if it is still {@link #state}. If not, locate the slot again. */
    public boolean change(long changed) {
        PendingChunk file = file();
        boolean isCounted = SlotState.isRecord(state);
        if (isCounted) {
            // Before too, since nothing shows the death of a caller that has no role.
            file.noteChanged(ordinal, chunks.control());
        }
        if (!file.compareAndSetState(slot, state, changed)) {
            return false;
        }
        if (isCounted) {
            file.noteChanged(ordinal, chunks.control());
        }
        state = changed;
        if (SlotState.kind(changed) != SlotState.PENDING && SlotState.kind(changed) != SlotState.DONE) {
            addToIndex();
        }
        return true;
    }

    /** Indexes the slot found last, and fails any raising of its bounds that is under way. */
    public void addToIndex() {
        DueQueue queue = DueQueue.of(state);
        if (queue != null) {
            file().addToIndex(slot, state);
            chunks.control().dueBounds(queue).lower(GroupControl.bucketOf(file().rank()), queue.keyOf(state));
        }
    }

    /** Indexes the slot found last, if whoever released it died first or a power loss took the index's page. */
    public void repairIndex() {
        DueQueue queue = DueQueue.of(state);

        if (queue != null
                && (file().index().hides(queue, slot, queue.keyOf(state))
                        || chunks.control().dueBounds(queue).key(GroupControl.bucketOf(file().rank()))
                                > queue.keyOf(state))) {
            addToIndex();
        }
    }

    public long idMillis() {
        return file().idMillis(slot);
    }

    public long idSequence() {
        return file().idSequence(slot);
    }

    public StreamId id() {
        return new StreamId(idMillis(), idSequence());
    }

    public void setId(long millis, long sequence) {
        file().setId(slot, millis, sequence);
    }

    public int gate() {
        return file().gate(slot);
    }

    public void setGate(int gate) {
        file().setGate(slot, gate);
    }

    public int link() {
        return file().link(slot);
    }

    public void setLink(int link) {
        do {
            file().setLink(slot, link);
        } while (hasMoved() && SlotState.isRecord(locateCarefully()));
    }

    /** Counts that do not fit 31 bits are all {@code Long.MAX_VALUE}. */
    public long deliveries() {
        int redeliveries = file().redeliveries(slot);
        return redeliveries == Integer.MAX_VALUE ? Long.MAX_VALUE : redeliveries + 1L;
    }

    public void setDeliveries(long count) {
        int redeliveries = (int) Math.min(count - 1, Integer.MAX_VALUE);
        do {
            file().setRedeliveries(slot, redeliveries);
        } while (hasMoved() && followsOwnRecord());
    }

    /**
     * Counts a delivery of the record that was just claimed, and returns the count. Returns 0 if it has had {@code most}
     * already, or was lost to another claim as its chunk moved. A CAS, so that claims that race cannot share one count.
     */
    public long countDelivery(long most) {
        int before;
        int after;
        do {
            before = file().redeliveries(slot);
            if (before + 1L >= most) {
                return 0;
            }
            after = before == Integer.MAX_VALUE ? before : before + 1;
        } while (!file().compareAndSetRedeliveries(slot, before, after));
        while (hasMoved()) {
            if (!followsOwnRecord()) {
                return 0;
            }
            file().compareAndSetRedeliveries(slot, before, after);
            if (!hasMoved() && file().state(slot) != state) {
                return 0;
            }
        }
        return after == Integer.MAX_VALUE ? Long.MAX_VALUE : after + 1L;
    }

    // A mover copies the count again after it freezes the slot, so one of us carries a new count over.
    private boolean hasMoved() {
        return file().state(slot) == SlotState.FROZEN;
    }

    private boolean followsOwnRecord() {
        long owned = state;
        return locateCarefully() != SlotState.ABSENT && SlotState.withStamp(state, 0) == SlotState.withStamp(owned, 0);
    }

    public DamagedStoreException damage(String problem) {
        return new DamagedStoreException(file().region().path(), SlotLayout.offsetOf(slot), problem);
    }

    private PendingChunk file() {
        return Objects.requireNonNull(successor != null ? successor : chunk);
    }

    final void closeSuccessor() {
        if (successor != null) {
            successor.close();
            successor = null;
        }
    }

    public void unpin() {
        closeSuccessor();
        if (chunk != null) {
            chunk.close();
            chunk = null;
        }
    }
}
