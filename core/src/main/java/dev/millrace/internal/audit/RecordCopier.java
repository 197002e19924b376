package dev.millrace.internal.audit;

import dev.millrace.StreamId;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.ListpackName;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.NodeEncoder;
import dev.millrace.internal.offheap.RecordChecksum;
import dev.millrace.internal.offheap.RecordLayout;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Objects;
import org.agrona.CloseHelper;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Copies a log's sound records into new segments, and leaves their indexes to recovery.
 *
 * <p>In a stream, a lost entry becomes a deleted one with the tag {@link EntryTags#LOST}, so ordinals stay as they were. A lane has
 * no deleted entries and goes by numbers, so its ordinals close up.
 */
final class RecordCopier implements AutoCloseable {
    private static final byte[] LOST_TAG = {EntryTags.LOST, 0};
    private static final ListpackName LOST_FIELD = new ListpackName("lost".getBytes(StandardCharsets.US_ASCII));
    private static final int PLACEHOLDER_BYTES = 64;
    private static final int PLACEHOLDERS_IN_A_NODE = 100;

    private final Disk disk;
    private final Path directory;
    private final long serial;
    private final boolean isLane;
    private final long holes;
    private final DamageLog notes;
    private final NodeEncoder encoder = new NodeEncoder();
    private final RecordChecksum checksum = new RecordChecksum();

    private @Nullable Segment segment;
    private long nextRank;
    private long orderedFrom;
    private int offset;
    private int lastOffset;
    // The next ordinal in the original, and in the copy.
    private long expected;
    private long ordinal = 1;
    private StreamId lastId = StreamId.MIN;

    RecordCopier(Disk disk, Path directory, long serial, long firstRank, boolean isLane, long holes, DamageLog notes) {
        this.disk = disk;
        this.directory = directory;
        this.serial = serial;
        this.nextRank = firstRank;
        this.isLane = isLane;
        this.holes = holes;
        this.notes = notes;
    }

    /** Entries below this ordinal are not missed. */
    void expect(long firstLive) {
        expected = firstLive;
    }

    /** {@code precedingId} is the last that is known before this record. */
    void add(NodeCursor record, StreamId precedingId, boolean deleted) {
        if (segment != null && record.ordinal() < expected) {
            return;
        }
        StreamId id = new StreamId(record.millis(), record.sequence());
        boolean isMaster = (record.word() & RecordLayout.MASTER) != 0;
        if (!isMaster && record.ordinal() > expected) {
            encoder.continueNode(record);
        }
        skipTo(record.ordinal(), precedingId, !isMaster);
        if (isMaster) {
            if (id.compareTo(lastId) <= 0) {
                startIdsAfresh(id.previous());
            }
            // For the rest of its file, in which a placeholder may be longer than the record that it stands for.
            long rest = (long) record.buffer().capacity() - record.offset();
            makeRoom(rest + Math.min(holes * PLACEHOLDER_BYTES, 2 * rest));
        }
        UnsafeBuffer buffer = segment().buffer();
        buffer.putBytes(offset, record.buffer(), record.offset(), RecordLayout.lengthOf(record.word()));
        if (isMaster) {
            buffer.putLong(offset + RecordLayout.MASTER_ORDINAL_OFFSET, ordinal);
        }
        putWord(offset, record.word(), ordinal);
        advance(RecordLayout.strideOf(record.word()), id, deleted);
        expected++;
    }

    /** The original is known to have come this far. */
    void finish(long lastOrdinal, StreamId id) {
        skipTo(lastOrdinal + 1, id, false);
        if (!isLane && !id.equals(lastId)) {
            startIdsAfresh(id);
        }
        makeRoom(0);
    }

    private void skipTo(long next, StreamId precedingId, boolean inNode) {
        if (next > expected) {
            String lost = next == expected + 1
                    ? "entry number " + expected + " is"
                    : "entries number %d to %d are".formatted(expected, next - 1);
            notes.report(directory.resolveSibling(""), 0, lost + " not in the copy", segment == null ? null : lastId);
            endBatch();
        }
        if (segment == null && !isLane) {
            ordinal = next;
            lastId = precedingId;
        }
        for (long count = 0; !isLane && ordinal < next; count++) {
            boolean isMaster = !inNode && count % PLACEHOLDERS_IN_A_NODE == 0;
            if (isMaster) {
                makeRoom((long) PLACEHOLDERS_IN_A_NODE * PLACEHOLDER_BYTES);
            }
            StreamId id = lastId.equals(StreamId.MAX) ? lastId : lastId.next();
            encoder.begin(isMaster, ordinal);
            encoder.setId(id.millis(), id.sequence());
            encoder.putTags(LOST_TAG, LOST_TAG.length);
            encoder.putLong(LOST_FIELD, 1);
            advance(encoder.publish(segment().buffer(), offset), id, true);
        }
        expected = next;
    }

    private void advance(int stride, StreamId id, boolean deleted) {
        if (deleted) {
            segment().tombstones().announce();
            segment().tombstones().add(ordinal - segment().firstOrdinal());
        }
        lastOffset = offset;
        offset += stride;
        lastId = id;
        ordinal++;
    }

    private void putWord(int at, int word, long recordOrdinal) {
        UnsafeBuffer buffer = segment().buffer();
        buffer.putInt(at, word);
        buffer.putInt(at + RecordLayout.CHECKSUM_OFFSET, checksum.of(buffer, at, word, recordOrdinal));
    }

    /** Or recovery would take the batch for a torn one. */
    private void endBatch() {
        if (lastOffset != 0) {
            putWord(lastOffset, segment().buffer().getInt(lastOffset) & ~RecordLayout.MORE, ordinal - 1);
        }
    }

    /** As XSETID does. */
    private void startIdsAfresh(StreamId after) {
        orderedFrom = after.compareTo(lastId) < 0 ? nextRank : orderedFrom;
        lastId = after;
        roll(0);
    }

    private void makeRoom(long bytes) {
        if (segment == null || segment.capacity() - offset < bytes + MappedRegion.PAGE_BYTES / 2) {
            roll(bytes);
        }
    }

    private void roll(long bytes) {
        long earlierBytes = 0;
        if (segment != null) {
            endBatch();
            segment().buffer().putInt(offset, RecordLayout.END_MARK);
            earlierBytes = segment().logBytesAt(offset);
            close();
        }
        int capacity = (int) Segment.capacityFor(bytes);
        Path file = directory.resolve(nextRank + Segment.SUFFIX);
        disk.create(file, Segment.newHead(serial, nextRank, capacity, false), capacity);
        segment = new Segment(nextRank++, Objects.requireNonNull(disk.map(file)));
        segment.start(ordinal, lastId.millis(), lastId.sequence(), earlierBytes);
        segment.loadStart();
        offset = segment.recordsOffset();
        lastOffset = 0;
    }

    private Segment segment() {
        return Objects.requireNonNull(segment);
    }

    long orderedFrom() {
        return orderedFrom;
    }

    @Override
    public void close() {
        CloseHelper.close(segment);
        segment = null;
    }
}
