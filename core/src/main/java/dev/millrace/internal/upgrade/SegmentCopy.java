package dev.millrace.internal.upgrade;

import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.record.FieldName;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.NodeChecksums;
import dev.millrace.internal.offheap.record.NodeEncoder;
import dev.millrace.internal.offheap.record.NodeWriter;
import dev.millrace.internal.offheap.record.RecordLayout;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One attempt to write an old segment in today's layout. The new file is as damaged as the old one, and in the same places, so
 * recovery cuts it where the old release would have, and verify and salvage find what they would have found.
 *
 * <pre>
 * old                                  new
 * a sound record                       the same entry, in the same node and batch
 * bytes that are torn or damaged       a node that holds those bytes, and fails its checksum
 * a header or start that is damaged    one that fails its check
 * </pre>
 */
final class SegmentCopy implements AutoCloseable {
    private static final FieldName UNREADABLE = FieldName.of("unreadable".getBytes(StandardCharsets.US_ASCII));
    private static final int MOST_UNREADABLE_BYTES = 1 << 20;
    private static final int HEADER_CHECKSUM_OFFSET = 12;

    private final OldSegment old;
    private final Segment segment;
    private final UnsafeBuffer buffer;
    private final OldRecords records;
    private final NodeWriter nodes;
    private final boolean hasSoundStart;
    private int nodeOffset;
    private int limit;
    private boolean isAfterDamage;
    private int syncedOffset;
    private int firstDamagedOffset;
    private long firstDamagedOrdinal;

    /** {@code earlierBytes} is negative if the old file's count is to stand. */
    SegmentCopy(Staging staging, OldSegment old, long serial, long rank, int capacity, long earlierBytes) {
        Path file = staging.newPathOf(old.file);
        this.old = old;
        this.records = staging.records;
        this.nodes = records.nodes();
        UnsafeBuffer head = new UnsafeBuffer(Segment.newHead(serial, rank, capacity, false));
        head.putInt(HEADER_CHECKSUM_OFFSET, head.getInt(HEADER_CHECKSUM_OFFSET) ^ (old.hasSoundHeader ? 0 : 1));
        head.putBytes(OldSegment.START_OFFSET, old.bytes, OldSegment.START_OFFSET, OldSegment.START_BYTES);
        head.putLong(OldSegment.TOMBSTONE_COUNT_OFFSET, old.bytes.getLong(OldSegment.TOMBSTONE_COUNT_OFFSET));
        staging.disk.create(file, head.byteArray(), capacity);
        this.segment = new Segment(rank, Objects.requireNonNull(staging.disk.map(file)));
        this.buffer = segment.buffer();
        this.hasSoundStart = DamageLog.IGNORED.passes(file, segment::loadStart);
        if (hasSoundStart && earlierBytes >= 0) {
            buffer.putLong(OldSegment.START_OFFSET, 0);
            segment.start(segment.firstOrdinal(), segment.precedingMillis(), segment.precedingSequence(), earlierBytes);
            segment.loadStart();
        }
    }

    /** False if the file is too small. The log is known to reach {@code knownOrdinal}, and was synced up to {@code syncedOrdinal}. */
    boolean fill(long knownOrdinal, long syncedOrdinal) {
        if (old.bitmapBytes() > segment.recordsOffset() - segment.shapesLimit()) {
            return false;
        }
        buffer.putBytes(segment.shapesLimit(), old.bytes, OldSegment.BITMAP_OFFSET, old.bitmapBytes());
        nodes.start(buffer, segment.shapesLimit(), segment.recordsOffset());
        nodeOffset = syncedOffset = nodes.offset();
        updateLimit();
        old.rewind(records, hasSoundStart ? segment.firstOrdinal() : 1);
        while (true) {
            int from = old.offset();
            long ordinal = old.ordinal();
            OldSegment.Piece piece = old.next(records, ordinal <= knownOrdinal || (isEmpty() && !hasSoundHead()));
            if (piece == OldSegment.Piece.END_MARK || piece == OldSegment.Piece.NOTHING) {
                finish(piece);
                return true;
            }
            nodes.follow(ordinal - 1, nodes.lastMillis(), nodes.lastSequence());
            if (!(piece == OldSegment.Piece.RECORD ? addRecord() : addUnreadable(from))) {
                return false;
            }
            syncedOffset = ordinal <= syncedOrdinal ? nodes.offset() : syncedOffset;
        }
    }

    private boolean isEmpty() {
        return nodes.offset() == segment.recordsOffset();
    }

    private boolean hasSoundHead() {
        return old.hasSoundHeader && hasSoundStart;
    }

    private void updateLimit() {
        limit = (int) segment.limitFor(2);
    }

    private boolean addRecord() {
        int start = nodes.offset();
        if (!records.appendTo(buffer, limit)) {
            return false;
        }
        if (RecordLayout.isMaster(buffer.getInt(start))) {
            nodeOffset = start;
            if (hasSoundStart) {
                segment.addToIndex(nodes.lastMillis(), nodes.lastSequence(), nodes.nextOrdinal() - 1, start);
                updateLimit();
            }
        }
        isAfterDamage = false;
        return true;
    }

    private boolean addUnreadable(int from) {
        if (firstDamagedOffset == 0) {
            firstDamagedOffset = from;
            firstDamagedOrdinal = nodes.nextOrdinal();
        }
        NodeEncoder encoder = new NodeEncoder();
        int start = nodes.offset();
        int end = old.endOfUnreadable();
        nodes.closeNode();
        nodes.markDirty();
        for (int at = from; at == from || at < end; at += MOST_UNREADABLE_BYTES) {
            int length = Math.max(0, Math.min(end - at, MOST_UNREADABLE_BYTES));
            encoder.begin(0);
            if (encoder.mostBytesWith(length + 1 + UNREADABLE.encoded().length) > limit - nodes.offset()) {
                return false;
            }
            encoder.moveTo(buffer, nodes.offset(), limit);
            encoder.fill(encoder.reserve(UNREADABLE, FieldType.BYTES, length), old.bytes, at, length);
            nodes.append(encoder, nodes.lastMillis(), nodes.lastSequence());
        }
        nodes.closeNode();
        int spoiled = start + RecordLayout.SEQUENCE_OFFSET;
        buffer.putByte(spoiled, (byte) ~buffer.getByte(spoiled));
        isAfterDamage = true;
        return true;
    }

    private void finish(OldSegment.Piece last) {
        if (last == OldSegment.Piece.END_MARK) {
            NodeWriter.publishEndMark(buffer, nodes.offset(), nodes.lastChecksum());
        }
        // Or a power loss that keeps the next writer's mark, and takes its records, would take these too.
        if (!isAfterDamage) {
            new NodeChecksums().markForSync(buffer, nodeOffset, nodes.offset());
        }
    }

    /** Tells of the first thing in the old file that is not sound, if there is any up to this ordinal. */
    void report(DamageLog damage, long lastOrdinal) {
        if (!hasSoundHead()) {
            damage.report(old.file, 0, "its header, or its first ordinal and ID, fail their check");
        } else if (firstDamagedOffset != 0 && firstDamagedOrdinal <= lastOrdinal) {
            damage.report(
                    old.file, firstDamagedOffset, "entry number %d cannot be read".formatted(firstDamagedOrdinal));
        }
    }

    /** Where the records end that were synced. */
    int syncedOffset() {
        return syncedOffset;
    }

    /** The bytes of the log's records up to the last that is here; negative if that is not known. */
    long logBytes() {
        return hasSoundStart ? segment.logBytesAt(nodes.offset()) : -1;
    }

    /** What its records and their index take. */
    int usedBytes() {
        return nodes.offset()
                - segment.recordsOffset()
                + segment.capacity()
                - segment.index().lowestOffset();
    }

    @Override
    public void close() {
        segment.close();
    }
}
