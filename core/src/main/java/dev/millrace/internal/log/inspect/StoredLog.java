package dev.millrace.internal.log.inspect;

import dev.millrace.StreamId;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.file.Checkpoint;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.record.NodeCursor;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One pass over the files of a log, for verifying and salvaging. It goes on past damage, and changes nothing. */
public final class StoredLog implements SegmentScan.Pass {
    /** Sees each sound record, in order. */
    @FunctionalInterface
    public interface Visitor {
        void onEntry(NodeCursor record, EntryWindow entry, boolean live);
    }

    private final Disk disk;
    private final Path directory;
    private final long serial;
    private final boolean unrecovered;
    private final DamageLog damage;

    // From the control file, before any record is read, so that a live writer can only have added to them.
    private @Nullable Checkpoint checkpoint;
    private long firstSegment;
    private long tailSegment = -1;
    private long knownOrdinal;
    private long firstLive = 1;

    private Visitor visitor = (record, entry, live) -> {};
    private long lastOrdinal;
    private long lastMillis;
    private long lastSequence;
    private long goodMillis;
    private long goodSequence;
    private long liveEntries;
    private boolean trustsFresh = true;

    /** With {@code unrecovered}, what follows the checkpoint may be torn, and the log ends where recovery would cut it. */
    public StoredLog(Disk disk, Path directory, long serial, boolean unrecovered, DamageLog damage) {
        this.disk = disk;
        this.directory = directory;
        this.serial = serial;
        this.unrecovered = unrecovered;
        this.damage = damage;
    }

    /** Without {@code trustWords}, or a control file, it reads every segment that is there and takes none for trimmed. */
    public void scan(boolean trustWords, Visitor seer) {
        visitor = seer;
        Path file = directory.resolve(LogControl.FILE_NAME);
        try (MappedRegion region = damage.map(FileHeader.STREAM, disk, file, serial)) {
            LogControl control = region == null ? null : new LogControl(region, () -> "stream");
            if (control != null) {
                readRecords(control, file);
            }
            if (control != null && trustWords) {
                readWords(control);
                if (scanSegments(control) && !unrecovered && firstLive > lastOrdinal + 1) {
                    control.reportTrimmedBeyondEnd(damage);
                }
            } else {
                firstSegment = Arrays.stream(listSegments()).min().orElse(0);
                scanSegments(null);
            }
        }
    }

    private void readRecords(LogControl control, Path file) {
        damage.passes(file, control::settings);
        damage.passes(file, control::idMarks);
        checkpoint = damage.read(file, control.checkpoints()::latest);
        damage.passes(file, control::lastRecovery);
        knownOrdinal = checkpoint == null ? 0 : checkpoint.ordinal();
    }

    private void readWords(LogControl control) {
        control.reportIfDeleted(damage);
        firstSegment =
                Math.max(Math.max(0, control.firstSegment()), checkpoint == null ? 0 : checkpoint.firstSegment());
        firstLive = control.firstLive();
        if (unrecovered) {
            tailSegment = Math.max(firstSegment, checkpoint == null ? 0 : checkpoint.segment());
        } else {
            tailSegment = Math.max(firstSegment, control.tailSegment());
            knownOrdinal = Math.max(knownOrdinal, control.knownOrdinal());
        }
    }

    /** Returns whether it found the log's end. */
    private boolean scanSegments(@Nullable LogControl control) {
        SegmentScan.End end = SegmentScan.End.MARKED;
        boolean follows = false;
        for (long next = firstSegment; end != SegmentScan.End.OPEN || control == null; ) {
            long current = next;
            boolean due = current <= tailSegment
                    || lastOrdinal < knownOrdinal
                    || (end == SegmentScan.End.MARKED && !unrecovered);
            MappedRegion region = damage.read(fileOf(current), () -> disk.map(fileOf(current)));
            if (region != null) {
                end = scanFile(current, region, due, follows);
                follows = end == SegmentScan.End.MARKED;
                next++;
                continue;
            }
            follows = false;
            if (control != null && current < control.firstSegment()) {
                next = control.firstSegment();
                continue;
            }
            if (!due) {
                break;
            }
            if (end != SegmentScan.End.LOST || current <= tailSegment) {
                report(fileOf(current), 0, "the file is missing");
            }
            end = SegmentScan.End.LOST;
            next = Arrays.stream(listSegments())
                    .filter(listed -> listed > current)
                    .min()
                    .orElse(-1);
            if (next < 0) {
                break;
            }
        }
        return end == SegmentScan.End.OPEN;
    }

    /** Takes over the region. */
    private SegmentScan.End scanFile(long current, MappedRegion region, boolean due, boolean follows) {
        int length = region.buffer().capacity();
        if (length >= Segment.HEAD_BYTES) {
            try (Segment segment = new Segment(current, region)) {
                return scanSegment(segment, due, follows);
            }
        }
        region.close();
        if (due) {
            report(region.path(), length, "the file ends inside its header");
        }
        return !due && unrecovered ? SegmentScan.End.OPEN : SegmentScan.End.LOST;
    }

    private SegmentScan.End scanSegment(Segment segment, boolean due, boolean follows) {
        Path file = segment.region().path();
        // A segment that is not due may have been made ahead of need, and has no start yet.
        DamageLog ifDue = (damaged, offset, problem, id) -> {
            if (due && (segment.rank() <= tailSegment || follows || segment.rank() == firstSegment)) {
                report(damaged, offset, problem);
            }
        };
        boolean headSound = ifDue.passes(file, () -> checkHeader(segment));
        headSound &= (headSound ? ifDue : DamageLog.IGNORED).passes(file, segment::loadStart);
        if (headSound && follows && segment.firstOrdinal() != lastOrdinal + 1) {
            ifDue.report(file, FileHeader.BYTES, "it does not start where the segment before it ends");
            headSound = false;
        }
        if (!headSound && unrecovered && !due) {
            return SegmentScan.End.OPEN;
        }
        if (headSound && segment.firstOrdinal() > lastOrdinal) {
            lastOrdinal = segment.firstOrdinal() - 1;
            lastMillis = segment.precedingMillis();
            lastSequence = segment.precedingSequence();
        }
        return new SegmentScan(this, segment, unrecovered && segment.rank() >= tailSegment).run(headSound);
    }

    private void checkHeader(Segment segment) {
        // Null if it has just been trimmed away.
        MappedRegion checked = FileHeader.SEGMENT.map(disk, segment.region().path(), serial, segment.rank());
        if (checked != null) {
            checked.close();
        }
    }

    @Override
    public void visit(NodeCursor record, EntryWindow entry, boolean deleted) {
        boolean live = !deleted && record.ordinal() >= firstLive;
        liveEntries += live ? 1 : 0;
        visitor.onEntry(record, entry, live);
        lastOrdinal = record.ordinal();
        goodMillis = lastMillis = record.millis();
        goodSequence = lastSequence = record.sequence();
    }

    @Override
    public boolean mustHold(long segment, long ordinal) {
        return segment < tailSegment || ordinal <= knownOrdinal;
    }

    @Override
    public boolean isUnrecovered() {
        return unrecovered;
    }

    @Override
    public void report(Path file, long offset, String problem) {
        damage.report(
                file,
                offset,
                problem,
                (goodMillis | goodSequence) == 0 ? null : new StreamId(goodMillis, goodSequence));
    }

    private Path fileOf(long segment) {
        return directory.resolve(segment + Segment.SUFFIX);
    }

    private long[] listSegments() {
        return RankedFiles.list(disk, directory, Segment.SUFFIX);
    }

    @Override
    public boolean trustsFresh() {
        return trustsFresh;
    }

    /** For a copy, in which a record that no checksum covers may be torn. */
    public StoredLog onlyProven() {
        trustsFresh = false;
        return this;
    }

    @Override
    public long lastOrdinal() {
        return lastOrdinal;
    }

    public long liveEntries() {
        return liveEntries;
    }

    /** The ID that goes with {@link #lastOrdinal}. For a visitor, both are from before its record. */
    public StreamId lastId() {
        return new StreamId(lastMillis, lastSequence);
    }
}
