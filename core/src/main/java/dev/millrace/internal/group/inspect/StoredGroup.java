package dev.millrace.internal.group.inspect;

import dev.millrace.GroupSettings;
import dev.millrace.StreamId;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.group.pending.KeptSegments;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotLayout;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.record.NodeCursor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One pass over the files of a group, for verifying and salvaging. It needs no log, and changes nothing. */
public final class StoredGroup {
    /**
     * A record of the pending list, and its place.
     *
     * @param gate 0 outside an ordered group's lines
     */
    public record Pending(long ordinal, StreamId id, long state, int gate, Path file, int offset) {
        /** Its holder's seat, or 0. */
        public int consumer() {
            return SlotState.kind(state) == SlotState.PENDING ? SlotState.consumer(state) : 0;
        }

        public boolean kept() {
            return SlotState.isKept(state);
        }

        public boolean dead() {
            return SlotState.kind(state) == SlotState.DEAD;
        }

        public boolean ordered() {
            return SlotState.kind(state) == SlotState.ORDERED;
        }

        /** Whether it has yet to be delivered. */
        public boolean waiting() {
            return ordered() && !SlotState.isAt(state, SlotState.HELD);
        }
    }

    private final Disk disk;
    private final Path directory;
    private final long serial;
    private final boolean unrecovered;
    private final DamageLog damage;
    private long nextOrdinal = 1;
    private @Nullable GroupSettings settings;
    // Whether the records are only those of one machine of a cluster.
    private boolean shared;

    /** With {@code unrecovered}, what follows the checkpoint may be torn, and the cursor is taken from there. */
    public StoredGroup(Disk disk, Path stream, long serial, boolean unrecovered, DamageLog damage) {
        this.disk = disk;
        this.directory = GroupFiles.directoryOf(stream, serial);
        this.serial = serial;
        this.unrecovered = unrecovered;
        this.damage = damage;
    }

    /** Reads the cursor first: an entry that is delivered meanwhile then counts twice, and not never. */
    public void scan(Consumer<Pending> visitor) {
        try (MappedRegion region = damage.map(FileHeader.GROUP, disk, controlFile(), serial)) {
            if (region != null) {
                readControl(new GroupControl(disk, region, unrecovered));
            }
        }
        for (long chunk : RankedFiles.listWhileRenaming(disk, directory, PendingChunk.SUFFIX)) {
            List<Pending> records = null;
            while (records == null) {
                records = readChunk(chunk);
            }
            records.forEach(visitor);
        }
    }

    private void readControl(GroupControl control) {
        Path file = controlFile();
        control.reportIfDeleted(damage);
        settings = damage.read(file, control::settings);
        try (Shares shares = Files.exists(directory.resolve(Shares.FILE_NAME))
                ? damage.read(directory, () -> new Shares(disk, directory, serial))
                : null) {
            shared = shares != null && shares.get(Shares.Word.NUMBER) != 0;
        }
        damage.passes(file, () -> {
            long checkpoint = control.checkpointCursor();
            long cursor = unrecovered ? checkpoint : control.cursor();
            GroupControl.Start start = control.startOf(cursor);
            if (CursorWord.ordinal(cursor) < (unrecovered ? 1 : start.ordinal())
                    || (CursorWord.epoch(cursor) == CursorWord.epoch(checkpoint)
                            && CursorWord.ordinal(cursor) < CursorWord.ordinal(checkpoint))) {
                throw GroupControl.cursorDamage(file, "the cursor has gone backwards");
            }
            nextOrdinal = CursorWord.ordinal(cursor);
        });
    }

    /** Null if the chunk was replaced while it was read. */
    private @Nullable List<Pending> readChunk(long chunkRank) {
        List<Pending> records = new ArrayList<>();
        boolean mayBeTorn = unrecovered && PendingChunk.firstOrdinalOf(chunkRank) >= nextOrdinal - 1;
        try (PendingChunk chunk = map(chunkRank, PendingChunk.SUFFIX, mayBeTorn)) {
            if (chunk == null) {
                return records;
            }
            BitSet frozen = new BitSet();
            for (int slot = 0; slot < chunk.slotCount(); slot++) {
                frozen.set(slot, !collect(chunk, slot, records));
            }
            return frozen.isEmpty() || collectMoved(chunk, frozen, records) ? records : null;
        }
    }

    private boolean collectMoved(PendingChunk chunk, BitSet frozen, List<Pending> records) {
        try (PendingChunk successor = map(chunk.rank(), PendingChunk.SUCCESSOR_SUFFIX, unrecovered)) {
            for (int slot : frozen.stream().toArray()) {
                long ordinal = chunk.ordinalOf(slot);
                int moved = successor == null || !chunk.covers(ordinal) ? -1 : successor.slotOf(ordinal);
                if (successor != null && moved >= 0) {
                    collect(successor, moved, records);
                }
            }
        }
        try (PendingChunk current = map(chunk.rank(), PendingChunk.SUFFIX, true)) {
            return current != null && current.identity() == chunk.identity();
        }
    }

    /** False if the slot is frozen. */
    private boolean collect(PendingChunk chunk, int slot, List<Pending> records) {
        long state = chunk.state(slot);
        long ordinal = chunk.ordinalOf(slot);
        Path file = chunk.region().path();
        int offset = SlotLayout.offsetOf(slot);
        if (!chunk.covers(ordinal) || (slot > 0 && ordinal <= chunk.ordinalOf(slot - 1))) {
            damage.report(file, offset, "a pending record is out of place");
        } else if (SlotState.kind(state) == SlotState.ORDERED && !isSoundStage(state, ordinal)) {
            damage.report(file, offset, "a waiting record is in no known state");
        } else if (SlotState.isRecord(state)) {
            records.add(new Pending(
                    ordinal,
                    new StreamId(chunk.idMillis(slot), chunk.idSequence(slot)),
                    state,
                    SlotState.isParked(state) ? Gates.NONE : chunk.gate(slot),
                    file,
                    offset));
        } else if (state == SlotState.FROZEN && (unrecovered || chunk.isSuperseded())) {
            return false;
        } else if (state != SlotState.FREE && SlotState.kind(state) != SlotState.DONE) {
            damage.report(file, offset, "a pending record is in no known state");
        }
        return true;
    }

    private static boolean isSoundStage(long state, long ordinal) {
        return SlotState.isAt(state, SlotState.WAITING)
                ? SlotState.millis(state) < ordinal
                : SlotState.isAt(state, SlotState.NEXT) || SlotState.isAt(state, SlotState.HELD);
    }

    private @Nullable PendingChunk map(long chunkRank, String suffix, boolean mayBeTorn) {
        Path file = directory.resolve(chunkRank + suffix);
        DamageLog log = mayBeTorn ? DamageLog.IGNORED : damage;
        MappedRegion region = log.read(file, () -> FileHeader.PENDING.map(disk, file, serial, chunkRank));
        return region == null ? null : new PendingChunk(chunkRank, region);
    }

    /** Reports gates that are lost, or that no admission can have left. */
    public void checkGates() {
        // A share's gates can be ahead of the cursor.
        if (settings == null || settings.orderBy().isEmpty() || unrecovered || shared) {
            return;
        }
        try (MappedRegion region = damage.map(FileHeader.GROUP, disk, controlFile(), serial);
                Gates gates = damage.read(directory, () -> new Gates(disk, directory, serial))) {
            if (region != null && gates != null) {
                damage.passes(directory, () -> gates.check(new GroupControl(disk, region, false)));
            }
        }
    }

    private Path controlFile() {
        return directory.resolve(GroupControl.FILE_NAME);
    }

    /** Whether a redriven record's entry is in a segment that was kept for it. */
    public boolean hasKept(long log, Pending record) {
        KeptSegments kept = new KeptSegments(disk, directory, log);
        try (Segment segment =
                damage.read(directory, () -> kept.load(new NodeCursor(), record.ordinal(), record.id()))) {
            return segment != null;
        } finally {
            kept.unmap();
        }
    }

    /** Reports a cursor that has passed the log's end. */
    public void requireCursorWithin(long lastOrdinal) {
        if (nextOrdinal > lastOrdinal + 1) {
            damage.passes(controlFile(), () -> {
                throw GroupControl.cursorDamage(controlFile(), "the cursor is beyond the end of the stream");
            });
        }
    }

    /** Null if they are lost. */
    public @Nullable GroupSettings settings() {
        return settings;
    }
}
