package dev.millrace.internal.log.file;

import dev.millrace.DamagedStoreException;
import dev.millrace.StreamId;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.Flusher;
import dev.millrace.internal.files.MappedFiles;
import dev.millrace.internal.files.Space;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.record.NodeChecksums;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.offheap.record.ShapeTable;
import dev.millrace.internal.threads.Words;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One file of a log, {@code <rank>.seg}. Its header's facts are the log's serial and its own rank.
 *
 * <pre>
 * 0        64             128          192          256
 * +--------+--------------+------------+------------+--------+------------------+-------------- - - -------------+
 * | header | start, marks | tombstones | radix root | shapes | tombstone bitmap | records, rising  nodes, falling |
 * +--------+--------------+------------+------------+--------+------------------+-------------- - - -------------+
 *
 * marks   see {@link NodeChecksums}; the shapes are a {@link ShapeTable}
 * start   64 first ordinal | 72, 80 the last ID before it | 88 record bytes in earlier segments | 96 check
 * index   maps each node's first ID to (its first ordinal - the segment's) &lt;&lt; 32 | its offset
 * </pre>
 *
 * <p>Owner: the writer, except for the {@link Tombstones}. Ordering: a segment is made ahead of need, and its start is
 * written before the end mark in the previous segment that leads to it. Until then the start means nothing.
 */
public final class Segment extends MappedFiles.Member {
    public static final String SUFFIX = ".seg";
    public static final int SMALLEST_BYTES = 32 << 10;

    private static final int FIRST_ORDINAL_OFFSET = 64;
    private static final int PRECEDING_MILLIS_OFFSET = 72;
    private static final int PRECEDING_SEQUENCE_OFFSET = 80;
    private static final int EARLIER_BYTES_OFFSET = 88;
    private static final int CHECK_OFFSET = 96;

    private static final int INDEX_OFFSET = 192;
    private static final int TOMBSTONE_COUNT_OFFSET = 128;
    public static final int HEAD_BYTES = ShapeTable.OFFSET;
    private static final int LEAST_SHAPE_BYTES = 2048;
    private static final int BYTES_PER_SHAPE_BYTE = 128;

    // From this size on, the next segment is wanted at once. A smaller one may belong to a quiet stream.
    private static final int BUSY_BYTES = 1 << 20;

    // Stepping over more records than this costs more than a seek.
    private static final int MOST_STEPS = 256;

    private final UnsafeBuffer buffer;
    private final RadixTree index;
    private final Tombstones tombstones;
    private final int recordsOffset;
    private final int capacity;

    // A copy of the start, so that searches can use it without a pin. The ordinal is stored last.
    private volatile long firstOrdinal;
    private long precedingMillis;
    private long precedingSequence;
    private long earlierBytes;

    // Where this process last found the end: its place among the entries << 32 | its offset. Zero if it has not looked.
    private volatile long knownEnd;

    private volatile boolean isLengthFlushed;
    private boolean touched;
    private volatile boolean readyForWriter;

    public Segment(long rank, MappedRegion region) {
        super(rank, region);
        buffer = region.buffer();
        capacity = buffer.capacity();

        recordsOffset = recordsOffsetFor(capacity);
        index = new RadixTree(buffer, INDEX_OFFSET);
        tombstones = new Tombstones(region, TOMBSTONE_COUNT_OFFSET, shapesLimit(), recordsOffset);
    }

    public static byte[] newHead(long log, long rank, int capacity, boolean first) {
        UnsafeBuffer head = FileHeader.SEGMENT.newHead(HEAD_BYTES, capacity, log, rank);
        if (first) {
            writeStart(head, 1, 0, 0, 0);
        }
        return head.byteArray();
    }

    private static int shapesLimitFor(int capacity) {
        return Math.min(
                ShapeTable.HIGHEST_LIMIT,
                HEAD_BYTES + LEAST_SHAPE_BYTES + BitUtil.align(capacity / BYTES_PER_SHAPE_BYTE, 64));
    }

    private static int recordsOffsetFor(int capacity) {
        return shapesLimitFor(capacity) + BitUtil.align(capacity / (RecordLayout.SHORT_HEAD_BYTES * Byte.SIZE) + 1, 64);
    }

    /** A segment with room for this many bytes of records has room for these bytes of shapes. */
    public static long bytesForShapes(int shapeBytes) {
        return (long) BYTES_PER_SHAPE_BYTE * Math.max(0, shapeBytes - LEAST_SHAPE_BYTES);
    }

    /** Where the table of shapes ends. */
    public int shapesLimit() {
        return shapesLimitFor(capacity);
    }

    /** A file size with room for this many bytes of records and index. */
    public static long capacityFor(long bytes) {
        return Math.max(SMALLEST_BYTES, BitUtil.align(bytes + bytes / 32 + 2 * MappedRegion.PAGE_BYTES, (long)
                MappedRegion.PAGE_BYTES));
    }

    /** Discards what a dead writer may have begun here. Call it before {@link #start}. */
    public void clearIfBegun(Flusher flusher) {
        if (buffer.getLong(FIRST_ORDINAL_OFFSET) != 0) {
            ShapeTable.clear(buffer, shapesLimit());
            buffer.setMemory(recordsOffset, capacity - recordsOffset, (byte) 0);
            // Or a power loss could bring its shapes back, under numbers that new records use for others.
            flusher.flush(region());
        }
    }

    /** Flushes up to this offset and, the first time, what makes the file's length safe. */
    public void flushStart(Flusher flusher, int end) {
        if (isLengthFlushed) {
            flusher.flush(region(), 0, end);
        } else {
            flusher.flushStart(region(), end);
            isLengthFlushed = true;
        }
    }

    /** Makes this the segment that follows the given entry. */
    public void start(long ordinal, long lastMillis, long lastSequence, long bytesBefore) {
        writeStart(buffer, ordinal, lastMillis, lastSequence, bytesBefore);
    }

    private static void writeStart(UnsafeBuffer head, long ordinal, long millis, long sequence, long bytesBefore) {
        head.putLong(FIRST_ORDINAL_OFFSET, ordinal);
        head.putLong(PRECEDING_MILLIS_OFFSET, millis);
        head.putLong(PRECEDING_SEQUENCE_OFFSET, sequence);
        head.putLong(EARLIER_BYTES_OFFSET, bytesBefore);
        head.putLong(CHECK_OFFSET, checkOf(head));
    }

    // Not a CRC32C, which would be an allocation on the writer's thread.
    private static long checkOf(UnsafeBuffer head) {
        long check = 1;
        for (int offset = FIRST_ORDINAL_OFFSET; offset < CHECK_OFFSET; offset += Long.BYTES) {
            check = Words.mix(check, head.getLong(offset));
        }
        return check;
    }

    public boolean isStartLoaded() {
        return firstOrdinal != 0;
    }

    /** Reads the start, once an end mark or the control file has shown that it is final. */
    public void loadStart() {
        if (buffer.getLong(CHECK_OFFSET) != checkOf(buffer)) {
            throw damage(FIRST_ORDINAL_OFFSET, "its first ordinal and ID fail their check");
        }
        precedingMillis = buffer.getLong(PRECEDING_MILLIS_OFFSET);
        precedingSequence = buffer.getLong(PRECEDING_SEQUENCE_OFFSET);
        earlierBytes = buffer.getLong(EARLIER_BYTES_OFFSET);
        firstOrdinal = buffer.getLong(FIRST_ORDINAL_OFFSET);
    }

    /** For recovery: whether the start is intact and follows on from the previous segment. */
    public boolean startsAt(long ordinal) {
        return buffer.getLong(CHECK_OFFSET) == checkOf(buffer) && buffer.getLong(FIRST_ORDINAL_OFFSET) == ordinal;
    }

    public long firstOrdinal() {
        return firstOrdinal;
    }

    public long precedingMillis() {
        return precedingMillis;
    }

    public long precedingSequence() {
        return precedingSequence;
    }

    public StreamId precedingId() {
        return new StreamId(precedingMillis, precedingSequence);
    }

    /** The bytes of all the log's records before this offset. */
    public long logBytesAt(int offset) {
        return earlierBytes + offset - recordsOffset;
    }

    public void noteEnd(long nextOrdinal, int offset) {
        knownEnd = (nextOrdinal - firstOrdinal) << Integer.SIZE | offset;
    }

    /** The log's last ordinal, if that is in this segment and soon after the end that was noted; otherwise -1. */
    public long lastOrdinalIfNear() {
        long known = knownEnd;
        long next = firstOrdinal + (known >>> Integer.SIZE);
        int offset = (int) known;
        for (int steps = 0; known != 0 && steps < MOST_STEPS; steps++) {
            // Acquire: pairs with the release in NodeWriter.publish.
            int word = buffer.getIntAcquire(offset);
            if (word == 0) {
                if (steps > 0) {
                    noteEnd(next + steps, offset);
                }
                return next + steps - 1;
            } else if (word < 0 || RecordLayout.strideOf(word) > capacity - Long.BYTES - offset) {
                break;
            }
            offset += RecordLayout.strideOf(word);
        }
        return -1;
    }

    public UnsafeBuffer buffer() {
        return buffer;
    }

    public int capacity() {
        return capacity;
    }

    public int recordsOffset() {
        return recordsOffset;
    }

    /** The offset from which writer and readers want the next segment made ready. */
    public int lookAheadOffset() {
        return isSmall() ? capacity / 4 : recordsOffset;
    }

    public boolean isSmall() {
        return capacity < BUSY_BYTES;
    }

    /** For the housekeeper: takes the page faults of reading it, unless that has been done. */
    void touchOnce() {
        if (!touched) {
            touched = true;
            region().touchForReading(0, capacity);
        }
    }

    /** Takes the faults of writing to it. */
    void touchForWriting(Space space) {
        space.touchForWriting(region());
        touched = true;
        readyForWriter = true;
    }

    boolean isReadyForWriter() {
        return readyForWriter;
    }

    public RadixTree index() {
        return index;
    }

    public Tombstones tombstones() {
        return tombstones;
    }

    /** How far records may reach if this many more nodes are to be indexed. */
    public long limitFor(int nodes) {
        try {
            return index.lowestOffset() - RadixTree.mostBytesFor(nodes);
        } catch (IndexOutOfBoundsException e) {
            throw indexDamage();
        }
    }

    public void addToIndex(long millis, long sequence, long ordinal, int offset) {
        try {
            index.append(millis, sequence, (ordinal - firstOrdinal) << Integer.SIZE | offset);
        } catch (IndexOutOfBoundsException e) {
            throw indexDamage();
        }
    }

    /** Indexes the nodes before {@code end} that the index lacks: after a batch, a writer's death or a recovery. */
    public void completeIndex(NodeCursor cursor, int end) {
        long last = findNode(Long.MAX_VALUE);
        int indexed = last == RadixTree.NONE ? 0 : (int) last;
        moveToNode(cursor, last);
        // Writers that died in mid-insert have wasted space. A search still finds what does not fit, by scanning.
        while (cursor.offset() < end && limitFor(1) >= end + Long.BYTES) {
            int word = cursor.peek();
            if (word <= 0 || RecordLayout.strideOf(word) > end - cursor.offset() || !cursor.loadId(word)) {
                throw damage(cursor.offset(), "there is no entry here");
            }
            if (RecordLayout.isMaster(word) && cursor.offset() > indexed) {
                addToIndex(cursor.millis(), cursor.sequence(), cursor.ordinal(), cursor.offset());
            }
            cursor.advance();
        }
    }

    /** The index value of the last node that starts at or before this place among the segment's entries. */
    public long findNode(long place) {
        try {
            return index.floorValue(Math.min(place, Integer.MAX_VALUE) << Integer.SIZE | 0xFFFF_FFFFL);
        } catch (IndexOutOfBoundsException e) {
            throw indexDamage();
        }
    }

    /** The index value of the last node whose first ID is not above this one. */
    public long findNode(long millis, long sequence) {
        try {
            return index.floor(millis, sequence);
        } catch (IndexOutOfBoundsException e) {
            throw indexDamage();
        }
    }

    /** Puts {@code cursor} before the node that an index value names, or before the first for {@link RadixTree#NONE}. */
    public void moveToNode(NodeCursor cursor, long indexValue) {
        if (indexValue == RadixTree.NONE) {
            cursor.moveTo(buffer, recordsOffset, firstOrdinal);
            return;
        }
        int offset = (int) indexValue;
        if (offset < recordsOffset || offset > capacity - Long.BYTES || offset % RecordLayout.ALIGNMENT != 0) {
            throw indexDamage();
        }
        cursor.moveTo(buffer, offset, firstOrdinal + (indexValue >>> Integer.SIZE));
        if (!RecordLayout.isMaster(cursor.peek())) {
            throw damage(offset, "the index names a node that is not here");
        }
    }

    public DamagedStoreException indexDamage() {
        return damage(INDEX_OFFSET, "the index that starts here leads astray");
    }

    public DamagedStoreException damage(long offset, String problem) {
        return new DamagedStoreException(region().path(), offset, problem);
    }
}
