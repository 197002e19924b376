package dev.millrace.internal.upgrade;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.log.file.Checkpoint;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Converts the control file and segments of a stream, lane or shelf. Each segment keeps its rank and its entries, so only words
 * that count bytes change. Give it the segments in order, and then the rest.
 */
final class OldLog {
    private static final int TOMBSTONE_CHANGES_OFFSET = 208;
    private static final int LONGER_THAN_THE_TRAIL = 256;
    private static final long LARGEST_SEGMENT = Integer.MAX_VALUE & -MappedRegion.PAGE_BYTES;
    private static final double MARGIN = 1.02;

    private final Staging staging;
    private final long serial;
    private final boolean awaitsRecovery;
    private final DamageLog damage;
    // A kept segment must stay one file with the log's own, or a later delete would not reach it.
    private final Map<Object, Path> converted = new HashMap<>();

    private @Nullable Checkpoint checkpoint;
    private long firstSegment;
    private long tailSegment = -1;
    private long knownOrdinal;
    private long logBytes = -1;
    private int syncedOffset;
    // The last segment's new size over its old one, as a guess at the next's.
    private double growth = 1;

    OldLog(Staging staging, Path directory, boolean awaitsRecovery, DamageLog damage) {
        this.staging = staging;
        this.serial = Long.parseLong(String.valueOf(directory.getFileName()).substring(1));
        this.awaitsRecovery = awaitsRecovery;
        this.damage = damage;
        Path file = directory.resolve(LogControl.FILE_NAME);
        try (MappedRegion region = Staging.mapIfSound(staging.readOnly, FileHeader.STREAM, file)) {
            if (region != null) {
                readWords(new LogControl(region, () -> "a log"));
            }
        }
    }

    private void readWords(LogControl control) {
        Checkpoint synced = DamageLog.IGNORED.read(control.region().path(), control.checkpoints()::latest);
        checkpoint = synced;
        firstSegment = Math.max(control.firstSegment(), synced == null ? 0 : synced.firstSegment());
        tailSegment = Math.max(control.tailSegment(), synced == null ? 0 : synced.segment());
        knownOrdinal = Math.max(control.knownOrdinal(), synced == null ? 0 : synced.ordinal());
    }

    /** Returns whether the file is its control file, one of its segments, or one that a group keeps. */
    boolean convert(Path file) {
        if (file.endsWith(LogControl.FILE_NAME)) {
            convertControl(file);
        } else if (OldSegment.isOne(staging.disk, file)) {
            Path earlier = converted.putIfAbsent(staging.identityOf(file), staging.newPathOf(file));
            if (earlier == null || !staging.disk.link(earlier, staging.newPathOf(file))) {
                convertSegment(file);
            }
        } else {
            return false;
        }
        return true;
    }

    /** One that is blank is left out. Housekeeping makes a reserve again. */
    private void convertSegment(Path file) {
        String name = String.valueOf(file.getFileName());
        boolean isOwn = name.endsWith(Segment.SUFFIX);
        long[] facts =
                isOwn ? new long[] {serial, Long.parseLong(name.replace(Segment.SUFFIX, ""))} : new long[] {serial};
        try (OldSegment old = staging.openSegment(file, facts)) {
            long rank = isOwn ? facts[1] : FileHeader.fact(old.bytes, 1);
            if (old.isBlank()) {
                return;
            }
            try (SegmentCopy copy = copy(old, rank, isOwn ? logBytes : -1)) {
                growth = Math.min(2, (copy.usedBytes() + 1.0) / (old.usedBytes() + 1.0));
                if (isOwn) {
                    note(copy, rank);
                }
            }
        }
    }

    /** A segment's layout depends on its size, so one that turns out too small is made again. */
    private SegmentCopy copy(OldSegment old, long rank, long earlierBytes) {
        long capacity = Segment.capacityFor((long) (old.usedBytes() * growth * MARGIN));
        while (true) {
            int size = (int) Math.min(capacity, LARGEST_SEGMENT);
            SegmentCopy copy = new SegmentCopy(staging, old, serial, rank, size, earlierBytes);
            if (copy.fill(rank < tailSegment ? Long.MAX_VALUE : knownOrdinal, syncedOrdinal())) {
                return copy;
            }
            copy.close();
            staging.disk.delete(staging.newPathOf(old.file));
            if (size == LARGEST_SEGMENT) {
                throw new MillraceException(
                        MillraceException.Reason.TOO_LARGE,
                        "Cannot upgrade %s, whose entries would take over 2 GiB. Nothing was changed. Trim them with the old release, and try again."
                                .formatted(Name.of(old.file.toString())));
            }
            capacity = Segment.capacityFor((long) (size / Math.min(1, Math.max(0.5, old.progress()))));
        }
    }

    private long syncedOrdinal() {
        return checkpoint == null ? 0 : checkpoint.ordinal();
    }

    private void note(SegmentCopy copy, long rank) {
        logBytes = copy.logBytes() < 0 ? logBytes : copy.logBytes();
        long lastSynced = checkpoint == null ? 0 : checkpoint.segment();
        syncedOffset = rank == lastSynced ? copy.syncedOffset() : syncedOffset;
        // What a power loss tore is not damage.
        if (rank >= firstSegment && rank <= (awaitsRecovery ? lastSynced : tailSegment)) {
            copy.report(damage, awaitsRecovery && rank == lastSynced ? syncedOrdinal() : Long.MAX_VALUE);
        }
    }

    /** 0.1.0 gave a stream no identity, and kept no trail of its deletes. */
    private void convertControl(Path file) {
        UnsafeBuffer old = staging.readOrCarry(FileHeader.STREAM, file);
        if (old == null) {
            return;
        }
        long owner = FileHeader.fact(old, 0);
        long identity = FileHeader.fact(old, 1) == 0 ? owner : FileHeader.fact(old, 1);
        UnsafeBuffer words = Staging.withNewHeader(FileHeader.STREAM, old, old.capacity(), owner, identity);
        if (FileHeader.fact(old, 2) < 2) {
            words.putLong(TOMBSTONE_CHANGES_OFFSET, old.getLong(TOMBSTONE_CHANGES_OFFSET) + LONGER_THAN_THE_TRAIL);
        }
        LogControl.noteExpiry(words);
        staging.write(file, words.byteArray());
        try (MappedRegion region = Objects.requireNonNull(staging.disk.map(staging.newPathOf(file)))) {
            mendOffsets(new LogControl(region, () -> "a log"));
        }
    }

    private void mendOffsets(LogControl control) {
        // A batch that was never published has not been copied.
        control.setBatchEnd(0, 0);
        Checkpoint old = checkpoint;
        if (old != null && old.offset() != 0) {
            control.checkpoints()
                    .write(new Checkpoint(
                            old.segment(),
                            syncedOffset,
                            old.ordinal(),
                            old.id(),
                            old.atMillis(),
                            old.tombstonesChanged(),
                            old.trimmedBelow(),
                            old.firstSegment()));
            control.checkpoints().markFlushed();
        }
    }
}
