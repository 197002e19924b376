package dev.millrace.internal.audit;

import dev.millrace.StreamId;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.Varints;
import dev.millrace.internal.offheap.record.FieldName;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.NodeEncoder;
import dev.millrace.internal.offheap.record.NodeWriter;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.text.ByteArrays;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Objects;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Copies a log's sound records into new segments, and leaves their indexes to recovery.
 *
 * <p>In a stream, a lost entry becomes a deleted one with the tag {@link EntryTags#LOST}, so ordinals stay as they were. A lane has
 * no deleted entries and goes by numbers, so its ordinals close up.
 */
final class RecordCopier implements AutoCloseable {
    private static final byte[] LOST_TAG = {EntryTags.LOST, 0};
    private static final FieldName LOST_FIELD = FieldName.of("lost".getBytes(StandardCharsets.US_ASCII));
    private static final int PLACEHOLDERS_IN_A_NODE = 100;

    // Kept back in each segment, for its index.
    private static final int INDEX_SHARE = 8;

    private final Disk disk;
    private final Path directory;
    private final long serial;
    private final boolean isLane;
    private final DamageLog notes;
    private final NodeEncoder encoder = new NodeEncoder();
    private final NodeWriter nodes = new NodeWriter();

    private @Nullable Segment segment;
    private long nextRank;
    private long orderedFrom;

    // The next ordinal in the original, and in the copy.
    private long expected;
    private long ordinal = 1;
    private StreamId lastId = StreamId.MIN;

    RecordCopier(Disk disk, Path directory, long serial, long firstRank, boolean isLane, DamageLog notes) {
        this.disk = disk;
        this.directory = directory;
        this.serial = serial;
        this.nextRank = firstRank;
        this.isLane = isLane;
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
        skipTo(record.ordinal(), precedingId);
        if (id.compareTo(lastId) <= 0) {
            startIdsAfresh(id.previous());
        }
        boolean goesOn = (record.word() & RecordLayout.MORE) != 0;
        int bytes = record.tagsLength() + record.fields().mostBytes() + Varints.MOST_BYTES;
        // A file for each of the original's, as long as that has room.
        begin(bytes, record.buffer().capacity() - record.offset());
        if (RecordLayout.isMaster(record.word())) {
            nodes.closeNode();
        }
        if (goesOn && !nodes.isInBatch()) {
            nodes.beginHolding();
        }
        if (record.tagsLength() > 0) {
            byte[] tags = ByteArrays.copyOf(record.buffer(), record.tagsOffset(), record.tagsLength());
            encoder.putTags(tags, tags.length);
        }
        encoder.putAll(record.fields());
        append(id, deleted);
        if (!goesOn) {
            endBatch();
        }
        expected++;
    }

    /** The original is known to have come this far. */
    void finish(long lastOrdinal, StreamId id) {
        skipTo(lastOrdinal + 1, id);
        endBatch();
        if (!isLane && !id.equals(lastId)) {
            startIdsAfresh(id);
        }
        if (segment == null) {
            roll(0);
        }
    }

    private void skipTo(long next, StreamId precedingId) {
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
            begin(LOST_FIELD.encoded().length + LOST_TAG.length + 2 * Varints.MOST_BYTES, 0);
            if (count % PLACEHOLDERS_IN_A_NODE == 0) {
                nodes.closeNode();
            }
            encoder.putTags(LOST_TAG, LOST_TAG.length);
            encoder.putFixed(LOST_FIELD, FieldType.INTEGER, 1);
            append(lastId.equals(StreamId.MAX) ? lastId : lastId.next(), true);
        }
        expected = next;
    }

    private void begin(int bytes, long wantedBytes) {
        encoder.begin(0);
        int needed = encoder.mostBytesWith(bytes);
        if (segment == null || limit() - nodes.offset() < needed) {
            roll(Math.max(needed, wantedBytes));
        }
        if (!encoder.hasRoomFor(bytes)) {
            nodes.markDirty();
            encoder.moveTo(segment().buffer(), nodes.offset(), limit());
        }
    }

    private int limit() {
        return segment().capacity() - segment().capacity() / INDEX_SHARE;
    }

    private void append(StreamId id, boolean deleted) {
        if (deleted) {
            segment().tombstones().announce();
            segment().tombstones().add(ordinal - segment().firstOrdinal());
        }
        nodes.append(encoder, id.millis(), id.sequence());
        lastId = id;
        ordinal++;
    }

    /** Or recovery would take the batch for a torn one. */
    private void endBatch() {
        if (nodes.isInBatch()) {
            nodes.publishHeld();
        }
    }

    /** As XSETID does. */
    private void startIdsAfresh(StreamId after) {
        orderedFrom = after.compareTo(lastId) < 0 ? nextRank : orderedFrom;
        lastId = after;
        roll(0);
    }

    private void roll(long bytes) {
        long earlierBytes = 0;
        if (segment != null) {
            endBatch();
            NodeWriter.publishEndMark(segment().buffer(), nodes.offset(), nodes.lastChecksum());
            earlierBytes = segment().logBytesAt(nodes.offset());
            close();
        }
        int capacity = (int) Segment.capacityFor(bytes + bytes / (INDEX_SHARE / 2));
        Path file = directory.resolve(nextRank + Segment.SUFFIX);
        disk.create(file, Segment.newHead(serial, nextRank, capacity, false), capacity);
        segment = new Segment(nextRank++, Objects.requireNonNull(disk.map(file)));
        segment.start(ordinal, lastId.millis(), lastId.sequence(), earlierBytes);
        segment.loadStart();
        nodes.start(segment.buffer(), segment.shapesLimit(), segment.recordsOffset());
        nodes.follow(ordinal - 1, lastId.millis(), lastId.sequence());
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
