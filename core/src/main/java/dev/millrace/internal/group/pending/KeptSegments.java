package dev.millrace.internal.group.pending;

import dev.millrace.DamagedStoreException;
import dev.millrace.StreamId;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.MappedFiles;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.record.NodeChecksums;
import dev.millrace.internal.offheap.record.NodeCursor;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Keeps redriven or scheduled entries through a trim. The group gives the entry's segment a second name in its own directory,
 * {@code <first ordinal>.kept}, which takes no space until the log has let go of its own. Thread-safe.
 */
public final class KeptSegments {
    private static final String SUFFIX = ".kept";

    private final Disk disk;
    private final Path directory;
    private final long log;
    private final MappedFiles<Segment> mapped = new MappedFiles<>();
    private volatile long[] known = {};

    public KeptSegments(Disk disk, Path group, long log) {
        this.disk = disk;
        this.directory = group;
        this.log = log;
    }

    /** The first ordinals of the kept segments, in order. */
    public long[] list() {
        return RankedFiles.listWhileRenaming(disk, directory, SUFFIX);
    }

    public Path fileOf(long firstOrdinal) {
        return directory.resolve(firstOrdinal + SUFFIX);
    }

    /** Keeps the segment of the loaded entry; false if it has just been unlinked. Needs the group's lock. */
    public boolean keep(LogCursor entry) {
        NodeCursor probe = new NodeCursor();
        long first = entry.segment().firstOrdinal();
        try (Segment kept = DamageLog.IGNORED.read(fileOf(first), () -> pin(first))) {
            if (kept != null && seek(kept, probe, entry.ordinal(), entry.view().id())) {
                return true;
            }
        }
        // One that is there is a copy, or from before a recovery, and this has all that it had.
        Path temporary = directory.resolve("keeping");
        disk.delete(temporary);
        if (!disk.link(entry.segment().region().path(), temporary)) {
            return false;
        }
        disk.rename(temporary, fileOf(first));
        disk.delete(temporary);
        unmap();
        return true;
    }

    /** Loads an entry into {@code node}, and returns its segment, pinned; null if it is not kept. */
    public @Nullable Segment load(NodeCursor node, long ordinal, StreamId id) {
        Segment found = loadFrom(mapped.pin(firstOf(ordinal)), node, ordinal, id);
        if (found == null) {
            long[] listed = list();
            // One that is mapped and lacks the entry may have been replaced under its name.
            if (!Arrays.equals(listed, known) || isMapped(firstOf(ordinal))) {
                unmap();
            }
            known = listed;
            long first = firstOf(ordinal);
            found = first < 0 ? null : loadFrom(pin(first), node, ordinal, id);
        }
        return found;
    }

    private long firstOf(long ordinal) {
        long[] firsts = known;
        int place = Arrays.binarySearch(firsts, ordinal);
        return place >= 0 ? ordinal : place == -1 ? -1 : firsts[-place - 2];
    }

    private boolean isMapped(long firstOrdinal) {
        try (Segment segment = mapped.pin(firstOrdinal)) {
            return segment != null;
        }
    }

    private static @Nullable Segment loadFrom(@Nullable Segment pinned, NodeCursor node, long ordinal, StreamId id) {
        if (pinned != null && !seek(pinned, node, ordinal, id)) {
            node.forget();
            pinned.close();
            return null;
        }
        return pinned;
    }

    private @Nullable Segment pin(long firstOrdinal) {
        Segment segment = mapped.pin(firstOrdinal);
        MappedRegion region = segment == null ? FileHeader.SEGMENT.map(disk, fileOf(firstOrdinal), log) : null;
        if (region != null) {
            try (Segment fresh = new Segment(firstOrdinal, region)) {
                fresh.loadStart();
                fresh.retain();
                segment = mapped.addAndPin(fresh);
            }
        }

        return segment;
    }

    private static boolean seek(Segment segment, NodeCursor node, long ordinal, StreamId id) {
        long place = ordinal - segment.firstOrdinal();
        try {
            if (place < 0 || walk(segment, node, segment.findNode(place), ordinal, id)) {
                return place >= 0;
            }
        } catch (DamagedStoreException torn) {
            // Recovery rebuilds the indexes of the log's own segments only.
        }
        return walk(segment, node, RadixTree.NONE, ordinal, id);
    }

    private static boolean walk(Segment segment, NodeCursor node, long indexValue, long ordinal, StreamId id) {
        NodeChecksums checksums = new NodeChecksums();
        segment.moveToNode(node, indexValue);
        for (int soundUntil = 0; node.ordinal() <= ordinal; node.advance()) {
            if (node.offset() >= soundUntil) {
                // Recovery does not cut a trimmed segment, so its last node can be torn beyond what was synced.
                soundUntil = Math.max(
                        checksums.endOf(node.buffer(), node.offset()),
                        checksums.provenEndOf(node.buffer(), node.offset()));
            }
            if (node.offset() >= soundUntil || !node.load(node.peek())) {
                return false;
            }
            if (node.ordinal() == ordinal) {
                return node.millis() == id.millis() && node.sequence() == id.sequence();
            }
        }
        return false;
    }

    /** Lets the kernel free those that have been removed. */
    public void unmap() {
        mapped.closeAll();
    }
}
