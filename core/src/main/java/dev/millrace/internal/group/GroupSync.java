package dev.millrace.internal.group;

import dev.millrace.StoreFullException;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.FileSpan;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.ChunkMover;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.threads.Words;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.LongArrayList;

/** A group's part in syncing and tidying. Checkpointing and packing need the group's lock. */
public final class GroupSync {
    // Entries in flight are soon acknowledged, and moving them would send their consumers through the file system.
    private static final long SETTLE_MS = 1000;

    private GroupSync() {}

    /** Read this before the log is flushed: a checkpoint must not pass entries that a power loss could take. */
    public static long cursorOf(GroupFiles group) {
        return group.control().cursor();
    }

    public static long checkpointOf(GroupFiles group) {
        return group.control().checkpointCursor();
    }

    /** Flushes the pending list, and then records that recovery need go back no further than {@code cursor}. */
    public static void checkpoint(GroupFiles group, long cursor) {
        GroupControl control = group.control();
        new ChunkMover(group.chunks()).finishAll();
        flushChunks(group);
        // If the epoch has changed since the cursor was read, SETID has saved its own.
        if (CursorWord.epoch(cursor) == CursorWord.epoch(control.cursor()) && cursor != control.checkpointCursor()) {
            control.writeCheckpoint(cursor);
        }
        control.flush(group.store());
        if (group.store().flusher().isPromised()) {
            group.store().flusher().requireStillNamed(control.region());
        }
    }

    public static void flushChunks(GroupFiles group) {
        flushChunks(group, group.control().recordsEnd());
    }

    private static void flushChunks(GroupFiles group, long end) {
        StoreContext store = group.store();
        if (!store.flusher().isActive()) {
            return;
        }
        long revivals = group.control().revivals();
        group.chunks().ranks().forEachLong(rank -> {
            try (PendingChunk chunk =
                    PendingChunk.firstOrdinalOf(rank) < end ? group.chunks().pinCurrent(rank) : null) {
                if (chunk != null) {
                    chunk.flushIfChanged(store, chunk.slotFrom(end), revivals);
                }
            }
        });
        store.flusher().flush(group.directory());
    }

    /** After a sync that failed: writes all of the group's state again. */
    public static void rewrite(GroupFiles group) {
        group.chunks().ranks().forEachLong(rank -> {
            try (PendingChunk chunk = group.chunks().pinCurrent(rank)) {
                if (chunk != null) {
                    group.store().flusher().rewrite(chunk.region());
                }
            }
        });
        group.store().flusher().flush(group.directory());
        group.store().flusher().rewrite(group.control().region());
    }

    /** For a seal, with nobody using the group: flushes every word that changes by CAS, and lists where they are. */
    public static List<FileSpan> flushAll(GroupFiles group) {
        List<FileSpan> spans = new ArrayList<>();
        new ChunkMover(group.chunks()).finishAll();
        group.chunks().list(PendingChunk.SUFFIX).forEachLong(rank -> {
            try (PendingChunk chunk = group.chunks().pinCurrent(rank)) {
                if (chunk != null) {
                    group.store().flusher().flush(chunk.region());
                    spans.add(new FileSpan(
                            chunk.region().path(), 0, chunk.region().buffer().capacity()));
                }
            }
        });
        if (group.control().isOrdered()) {
            for (MappedRegion gates : group.chunks().gates().regions(false)) {
                group.store().flusher().flush(gates);
                spans.add(new FileSpan(gates.path(), 0, gates.buffer().capacity()));
            }
        }
        group.store().flusher().flush(group.directory());
        group.control().flush(group.store());
        spans.add(group.control().sealedSpan());
        return spans;
    }

    /** False if {@link #pack} would find nothing, which this learns without a lock or a system call. */
    public static boolean mayHaveChunksToPack(GroupFiles group) {
        LongArrayList ranks = group.chunks().ranks();
        long behind = firstUnpackable(group);
        long settledAt = group.now() - SETTLE_MS;
        return ranks.longStream().anyMatch(rank -> rank < behind && isWorthPacking(group, rank, settledAt));
    }

    private static long firstUnpackable(GroupFiles group) {
        long cursor = group.control().cursor();
        long checkpoint = group.control().checkpointCursor();
        // Less one, so that the last delivered ID stays in its slot.
        return CursorWord.epoch(cursor) != CursorWord.epoch(checkpoint)
                ? 0
                : PendingChunk.rankOf(Math.min(CursorWord.ordinal(cursor), CursorWord.ordinal(checkpoint)) - 1);
    }

    /** A word that changes whenever the group does, since acknowledging touches no word that could say so. */
    public static long fingerprint(GroupFiles group) {
        GroupControl control = group.control();
        long fingerprint = Words.mix(control.cursor(), control.revivals() + control.chunksVersion());
        // The records matter only if they are to be flushed, and a cursor ahead of its checkpoint says enough.
        if (!group.store().flusher().isActive() || control.cursor() != control.checkpointCursor()) {
            return Words.mix(fingerprint, control.checkpointCursor());
        }
        try (GroupSteps steps = group.borrowSteps()) {
            SlotCursor slots = steps.slots();
            fingerprint = Words.mix(fingerprint, slots.afterTaken());
            for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ordinal = slots.next(ordinal + 1)) {
                fingerprint = Words.mix(Words.mix(fingerprint, slots.state()), ordinal + slots.deliveries());
            }
        }
        return fingerprint;
    }

    /** How many more chunks a checkpoint would let be packed. */
    public static long chunksAheadOfCheckpoint(GroupFiles group) {
        return PendingChunk.rankOf(CursorWord.ordinal(group.control().cursor()))
                - PendingChunk.rankOf(CursorWord.ordinal(group.control().checkpointCursor()));
    }

    /** Packs the chunks that are behind the checkpoint and mostly done with. With {@code urgent}, it does not let them settle. */
    public static void pack(GroupFiles group, boolean urgent) {
        long behind = firstUnpackable(group);
        long settledAt = urgent ? Long.MAX_VALUE : group.now() - SETTLE_MS;
        // Whoever wrote the checkpoint may have died, or failed, before it was flushed.
        group.control().flush(group.store());
        ChunkMover mover = new ChunkMover(group.chunks());
        group.chunks().list(PendingChunk.SUFFIX).forEachLong(rank -> {
            if (rank < behind && isWorthPacking(group, rank, settledAt)) {
                try {
                    // A settled entry must not go while a power loss can bring back the one ahead of it.
                    mover.pack(rank, () -> {
                        if (group.control().isOrdered()) {
                            flushChunks(group, PendingChunk.firstOrdinalOf(rank + 1));
                        }
                    });
                } catch (StoreFullException noRoomForSurvivors) { // Chunks with none need no room, and make some.
                }
            }
        });
        group.chunks().keepUp();
    }

    private static boolean isWorthPacking(GroupFiles group, long rank, long settledAt) {
        try (PendingChunk chunk = group.chunks().pinCurrent(rank)) {
            if (chunk == null || chunk.isSuperseded()) {
                return chunk != null;
            }
            if (settledAt != Long.MAX_VALUE && chunk.wasCrowdedLately()) {
                return false;
            }
            int records = 0;
            boolean anySettled = false;
            for (int slot = 0; slot < chunk.slotCount() && 2 * records <= chunk.slotCount(); slot++) {
                long state = chunk.state(slot);
                if (SlotState.isRecord(state)) {
                    records++;
                    // A time in the future means a delayed release, or a clock that has stepped back.
                    anySettled |=
                            SlotState.millis(state) <= settledAt || SlotState.millis(state) > settledAt + 2 * SETTLE_MS;
                }
            }
            if (2 * records > chunk.slotCount() && PendingChunk.isLargest(rank) && !chunk.isPacked()) {
                chunk.noteCrowded();
            }
            boolean savesSpace =
                    2 * records <= chunk.slotCount() && chunk.region().buffer().capacity() > MappedRegion.PAGE_BYTES;
            return records == 0 || (savesSpace && anySettled);
        }
    }
}
