package dev.millrace.internal.durability;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.group.Epochs;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.GroupSync;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.ChunkMover;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.text.Warnings;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts a group right after a power loss or a copy. Nobody else may be using it. */
final class GroupRecovery {
    private GroupRecovery() {}

    /**
     * Makes the group agree with a log that recovery has cut to {@code lastOrdinal}.
     *
     * <pre>
     * what a power loss can leave               what is done
     * a chunk or successor that is not whole    deleted; if the checkpoint has passed it, delivery starts again from there
     * a move half done                          finished
     * a cursor ahead of lost slots              set back to the checkpoint; delivery steps over the slots that are there
     * slots of entries that were cut                cleared
     * settings that are torn, an index that lags    set back to those before; completed
     * frozen, packed or unwritten slots ahead   moved to a fresh full chunk, as free
     * records of a consumer whose name is lost  released
     * gates and lines that are out of date      rebuilt; what is behind an unsettled entry waits again
     * </pre>
     */
    public static void recover(GroupFiles group, long lastOrdinal) {
        GroupControl control = group.control();
        control.undoTornSettings();
        long checkpoint = control.checkpointCursor();
        GroupControl.Start start = control.startOf(checkpoint);
        long synced = Math.min(CursorWord.ordinal(checkpoint), lastOrdinal + 1);
        long from = Math.min(synced, Math.max(start.ordinal(), firstOrdinalLost(group)));
        if (from < synced) {
            Warnings.log(
                    "Part of the pending list of %s is unreadable, so entries from number %d will be delivered again."
                            .formatted(group.description(), from));
            control.writeCheckpoint(CursorWord.of(CursorWord.epoch(checkpoint), from));
            control.flush(group.store());
        }
        deleteUnflushed(group);
        control.compareAndSetCursor(control.cursor(), CursorWord.of(CursorWord.epoch(checkpoint), from));
        if (start.ordinal() > from) {
            control.writeStart(CursorWord.epoch(checkpoint), new GroupControl.Start(from, start.floor()));
        }
        ChunkMover mover = new ChunkMover(group.chunks());
        mover.finishAll();
        group.chunks().list(PendingChunk.SUFFIX).forEachLong(rank -> {
            if (PendingChunk.firstOrdinalOf(rank + 1) > from) {
                mover.renew(rank);
                clearSlots(group, rank, lastOrdinal);
            }
            try (PendingChunk chunk = group.chunks().pinCurrent(rank)) {
                if (chunk != null) {
                    chunk.markMayHaveReleased();
                }
            }
        });
        control.countChunkChange();
        control.raiseHighWater(lastOrdinal + 1);

        // Delivery would do it, but lag and the last delivered ID should be right before anyone polls.
        control.compareAndSetCursor(control.cursor(), Epochs.afterTakenSlots(group));
        if (control.isOrdered() || control.isClosed()) {
            Epochs.requeue(group);
        }
        try (GroupSteps steps = group.borrowSteps()) {
            group.consumers().releaseNameless(steps);
        }
        group.repairIndex(Long.MAX_VALUE);
        control.setKeepsEntries(true);
        control.announceDue(0);
        GroupSync.checkpoint(group, control.cursor());
    }

    /** Deletes the files that were made ahead of need and never reached the device. */
    public static void deleteUnflushed(GroupFiles group) {
        Chunks chunks = group.chunks();
        Disk disk = group.store().disk();
        RankedFiles.deleteTemporary(disk, group.directory());
        chunks.spares().deleteAll();
        chunks.list(PendingChunk.SUCCESSOR_SUFFIX).forEachLong(rank -> {
            if (!isWhole(() -> chunks.mapSuccessor(rank))) {
                disk.delete(chunks.successorOf(rank));
            }
        });
        chunks.list(PendingChunk.SUFFIX).forEachLong(rank -> {
            if (!isWhole(() -> chunks.pin(rank))) {
                disk.delete(chunks.fileOf(rank));
            }
        });
    }

    private static boolean isWhole(Supplier<@Nullable PendingChunk> opener) {
        try (PendingChunk chunk = opener.get()) {
            return chunk != null;
        } catch (DamagedStoreException notWhole) {
            return false;
        }
    }

    private static long firstOrdinalLost(GroupFiles group) {
        return group.chunks()
                .list(PendingChunk.SUFFIX)
                .longStream()
                .filter(rank -> !isWhole(() -> group.chunks().pin(rank)))
                .map(PendingChunk::firstOrdinalOf)
                .findFirst()
                .orElse(Long.MAX_VALUE);
    }

    private static void clearSlots(GroupFiles group, long rank, long lastOrdinal) {
        try (PendingChunk chunk = group.chunks().pinCurrent(rank)) {
            for (int slot = chunk == null ? 0 : chunk.slotFrom(lastOrdinal + 1);
                    chunk != null && slot < chunk.slotCount();
                    slot++) {
                if (chunk.state(slot) != SlotState.FREE || chunk.redeliveries(slot) != 0) {
                    chunk.setState(slot, SlotState.FREE);
                    chunk.setRedeliveries(slot, 0);
                }
            }
            if (chunk != null) {
                group.store().flusher().flush(chunk.region());
            }
        }
    }
}
