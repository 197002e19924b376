package dev.millrace.internal.append.inbox;

import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.offheap.record.Shape;
import dev.millrace.internal.offheap.record.ShapeTable;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.zip.CRC32C;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Reads an inbox's records, for one thread. It copies each before it checks it, so the producer cannot change what has been checked.
 *
 * <pre>
 * 0        4          8        16                            24
 * +--------+----------+--------+-----------------------------+--------+------+--------------------+
 * | length | checksum | number | shape &lt;&lt; 48 | its position | values | ends | zeros, to 8 bytes |
 * +--------+----------+--------+-----------------------------+--------+------+--------------------+
 * </pre>
 *
 * <p>With eight bytes before it, the copy is a record with a long head and the ID {@code 0-<number>}, just as a lane would hold.
 */
public final class InboxReader {
    private static final int HEAD_BYTES = 24;
    private static final int POSITION_BITS = 48;
    // The private buffer has the shapes where the inbox does, and then the record.
    private static final int RECORD = InboxFile.SHAPES_END;
    private static final int COPY = RECORD + Long.BYTES;

    private final InboxFile file;
    private final NodeCursor node = new NodeCursor();
    private final CRC32C crc = new CRC32C();
    // Of the private table. While it is empty, that table is out of date.
    private final BitSet allowedShapes = new BitSet();
    private final UnsafeBuffer own = new UnsafeBuffer();
    private final UnsafeBuffer description = new UnsafeBuffer();
    // What goes before and after a record's values and shape.
    private final UnsafeBuffer frame = new UnsafeBuffer(new byte[RecordLayout.LONG_HEAD_BYTES + Long.BYTES]);
    private ByteBuffer bytes = ByteBuffer.allocate(0);
    private long epoch;
    private long position;
    private long after;
    private long number;
    private int stride = HEAD_BYTES;

    // Stored only so that the compiler keeps the load.
    @SuppressWarnings("UnusedVariable")
    private byte watched;

    InboxReader(InboxFile file) {
        this.file = file;
    }

    /** Makes the next record the first above this number. */
    InboxReader seekAfter(long lastNumber) {
        long present = file.epoch();
        if (present != epoch) {
            // A producer that found its table damaged may have given a shape's number to another.
            allowedShapes.clear();
        }
        epoch = present;
        position = file.start();
        after = lastNumber;
        return this;
    }

    /** Loads the next record; false if there is none yet. It throws at one that is not sound. */
    public boolean load() {
        while (true) {
            // Asks for the cache line in which a record like the last would end, so that it travels with the first.
            watched = file.words.getByte(file.offsetOf(position) + Math.min(stride, 128) - 1);
            long head = file.headAt(position);
            boolean isWhole = head != 0 && copy(head);
            // The words that are read next tell whether the producer may have written over what was copied.
            VarHandle.acquireFence();
            // Even a whole record is not the next if the producer has cut the ring behind this place, and filled it
            // again.
            if (file.epoch() != epoch || (!isWhole && file.start() > position)) {
                seekAfter(after);
            } else if (isWhole) {
                if (number > after) {
                    decode((int) head);
                    return true;
                }
                position += stride;
            } else if (head == 0 || file.mayBeTorn()) {
                return false;
            } else if (file.headAt(position) == head) {
                throw file.badRecord(position, "fails its checksum");
            }
        }
    }

    private boolean copy(long head) {
        int length = (int) head;
        if (length < HEAD_BYTES || length > file.mostRecordBytes) {
            return false;
        }
        stride = BitUtil.align(length, Long.BYTES);
        if (COPY + stride + Long.BYTES > own.capacity()) {
            bytes = ByteBuffer.allocateDirect(COPY + Math.max(2 * stride, 4096));
            own.wrap(bytes);
            allowedShapes.clear();
        }
        own.putBytes(COPY + Long.BYTES, file.words, file.offsetOf(position) + Long.BYTES, stride - Long.BYTES);
        crc.reset();
        crc.update(bytes.limit(COPY + stride).position(COPY + Long.BYTES));
        number = own.getLong(RECORD + RecordLayout.SEQUENCE_OFFSET);
        return ((int) crc.getValue() ^ length) == (int) (head >>> Integer.SIZE)
                && (stamp() ^ position) << (Long.SIZE - POSITION_BITS) == 0
                && number > 0;
    }

    private long stamp() {
        return own.getLong(COPY + 2 * Long.BYTES);
    }

    private void decode(int length) {
        int shape = (int) (stamp() >>> POSITION_BITS);
        if (allowedShapes.isEmpty() || !fits(shape, length)) {
            own.putBytes(ShapeTable.OFFSET, file.words, ShapeTable.OFFSET, RECORD - ShapeTable.OFFSET);
            node.moveTo(own, RECORD, 0);
            allowedShapes.clear();
            if (!fits(shape, length)) {
                throw file.badRecord(position, "does not fit its shape, or has one that is not sound");
            }
        }
    }

    /** Loads the copied record against the copied table. */
    private boolean fits(int shape, int length) {
        if (shape == 0
                || shape >= RECORD / Integer.BYTES
                || !node.load(RecordLayout.longWord(Long.BYTES + length))
                || !node.fields().isWellFormed()) {
            return false;
        }
        if (!allowedShapes.get(shape) && isAllowed(node.fields().shape())) {
            allowedShapes.set(shape);
        }
        return allowedShapes.get(shape);
    }

    /** Readers take the encoding of the two types of text on trust, so a producer must send bytes. */
    private static boolean isAllowed(Shape shape) {
        for (int index = 0; index < shape.count(); index++) {
            if (shape.type(index) == FieldType.TEXT || shape.type(index) == FieldType.SHORT_TEXT) {
                return false;
            }
        }
        return true;
    }

    /** The loaded record. Its sequence is the producer's number. */
    public NodeCursor node() {
        return node;
    }

    /** Adds the loaded record as a log would hold it, with a long head and its own shape. */
    public void appendWithOwnShape(PacketWriter target) {
        Shape shape = node.fields().shape();
        int valueBytes = node.fields().bytes();
        int length = RecordLayout.LONG_HEAD_BYTES + valueBytes + shape.length() + Integer.BYTES;
        description.wrap(shape.description());
        frame.putInt(0, RecordLayout.longWord(length));
        frame.putLong(RecordLayout.SEQUENCE_OFFSET, number);
        frame.putInt(RecordLayout.LONG_HEAD_BYTES, shape.length());
        target.append(frame, 0, RecordLayout.LONG_HEAD_BYTES)
                .append(own, COPY + HEAD_BYTES, valueBytes)
                .append(description, 0, shape.length())
                .append(frame, RecordLayout.LONG_HEAD_BYTES, Integer.BYTES + (-length & (RecordLayout.ALIGNMENT - 1)));
    }

    /** Steps over the loaded record. */
    public void advance() {
        position += stride;
        after = number;
    }

    long position() {
        return position;
    }

    long epoch() {
        return epoch;
    }
}
