package dev.millrace.internal.offheap.record;

import dev.millrace.internal.offheap.MappedRegion;
import java.util.function.Consumer;
import org.agrona.BitUtil;
import org.agrona.collections.Int2IntHashMap;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The shapes of one buffer's records, as its writer adds to them. A shape's number is its offset divided by four.
 *
 * <pre>
 * 136    i32: the end of what has been used
 * 256    for each shape: i32 length | description, padded to four bytes | i32 its CRC32C, with the lowest bit set
 * </pre>
 *
 * <p>Ordering: a shape is complete before the word of the first record that has it.
 *
 * <p>Crash: no byte is written twice. A new writer goes on after both the end and the last word that is not zero, so that neither a power loss
 * nor damage can give one number to two shapes.
 */
public final class ShapeTable {
    public static final int OFFSET = 256;

    /** Numbers have 16 bits. */
    public static final int HIGHEST_LIMIT = 1 << 18;

    static final int UNIT = Integer.BYTES;
    private static final int END_OFFSET = 136;
    private static final int ABSENT = -1;

    private final Int2IntHashMap offsetsByChecksum = new Int2IntHashMap(ABSENT);
    private final Checksum crc = new Checksum();
    private UnsafeBuffer buffer = new UnsafeBuffer();
    private byte[] adopted = new byte[256];
    private int end;
    private int limit;
    private long epoch;

    /** Takes up a table that nothing has been written to. */
    void start(UnsafeBuffer nodes, int tableLimit) {
        buffer = nodes;
        limit = tableLimit;
        end = OFFSET;
        offsetsByChecksum.clear();
        epoch++;
    }

    /** Takes up the table of an earlier writer. */
    void resume(UnsafeBuffer nodes, int tableLimit) {
        start(nodes, tableLimit);
        int used = limit;
        while (used > OFFSET && nodes.getInt(used - UNIT) == 0) {
            used -= UNIT;
        }
        end = Math.max(used, Math.min(nodes.getInt(END_OFFSET) & -UNIT, limit));
        for (int at = OFFSET, next; (next = endOf(nodes, at, used)) > 0; at = next) {
            offsetsByChecksum.put(nodes.getInt(next - UNIT), at);
        }
    }

    /** Changes with the buffer, and is never 0. */
    long epoch() {
        return epoch;
    }

    int usedBytes() {
        return end - OFFSET;
    }

    /**
     * The number of this description, which it adds if need be; {@link RecordLayout#OWN_SHAPE} if there is no room. Shapes that have not
     * {@code recurred} get half the room, so names that never repeat cannot crowd the others out.
     */
    int numberOf(byte[] description, int length, boolean recurred) {
        int checksum = Shape.checksumOf(description, length, crc);
        int found = offsetsByChecksum.get(checksum);
        if (found != ABSENT && holds(found, description, length)) {
            return found / UNIT;
        }
        long next = (long) end + BitUtil.align(length, UNIT) + 2 * UNIT;
        if (next > (recurred ? limit : (OFFSET + limit) / 2)) {
            return RecordLayout.OWN_SHAPE;
        }
        int at = end;
        end = (int) next;
        buffer.putInt(END_OFFSET, end);
        buffer.putInt(at, length);
        buffer.putBytes(at + UNIT, description, 0, length);
        buffer.putInt(end - UNIT, checksum);
        offsetsByChecksum.put(checksum, at);
        return at / UNIT;
    }

    /** As {@link #numberOf}, for a shape that this table's writer added to the one before. */
    int adopt(UnsafeBuffer old, int number) {
        int length = old.getInt(number * UNIT);
        adopted = adopted.length < length ? new byte[2 * length] : adopted;
        old.getBytes((number + 1) * UNIT, adopted, 0, length);
        return numberOf(adopted, length, true);
    }

    private boolean holds(int at, byte[] description, int length) {
        boolean same = buffer.getInt(at) == length;
        for (int i = 0; same && i < length; i++) {
            same = buffer.getByte(at + UNIT + i) == description[i];
        }
        return same;
    }

    /** The offset after the shape at {@code at}; 0 if it would not end by {@code limit}. */
    private static int endOf(UnsafeBuffer nodes, int at, int limit) {
        int length = at >= OFFSET && at <= limit - UNIT ? nodes.getInt(at) : 0;
        return length > 0 && length <= limit - at - 2 * UNIT - (-length & (UNIT - 1))
                ? at + BitUtil.align(length, UNIT) + 2 * UNIT
                : 0;
    }

    /** Copies the description with this number, and returns whether it is sound. */
    static boolean read(UnsafeBuffer nodes, int number, Shape shape, Checksum crc) {
        int at = number * UNIT;
        int next = endOf(nodes, at, Math.min(nodes.capacity(), HIGHEST_LIMIT));
        return next > 0
                && shape.copy(MappedRegion.addressOf(nodes, at + UNIT, 0), nodes.getInt(at), crc)
                        == nodes.getInt(next - UNIT);
    }

    /** Where the shape of a record is, which lies within the buffer: in the table, or else in that record. */
    public static int placeOfShape(UnsafeBuffer nodes, int record) {
        int word = nodes.getInt(record);
        int number = (word & RecordLayout.LONG) == 0
                ? RecordLayout.shortShapeOf(word)
                : nodes.getChar(record + RecordLayout.LONG_SHAPE_OFFSET);
        return number == RecordLayout.OWN_SHAPE ? record : number * UNIT;
    }

    /** The room that the sound shape at this offset takes in the table. */
    public static int bytesAt(UnsafeBuffer nodes, int at) {
        return endOf(nodes, at, HIGHEST_LIMIT) - at;
    }

    /** Shows each sound shape in turn, in one object. Some may belong to no entry that is still there. */
    public static void forEach(UnsafeBuffer nodes, int tableLimit, Consumer<Shape> visitor) {
        Shape shape = new Shape();
        Checksum crc = new Checksum();
        int used = Math.min(nodes.getIntVolatile(END_OFFSET), tableLimit);
        for (int at = OFFSET; at < used; ) {
            int next = endOf(nodes, at, used);
            boolean sound = next > 0 && read(nodes, at / UNIT, shape, crc) && shape.parse();
            if (sound) {
                visitor.accept(shape);
            }
            at = sound ? next : at + UNIT;
        }
    }

    /** Empties a table that no published record refers to. */
    public static void clear(UnsafeBuffer nodes, int tableLimit) {
        nodes.setMemory(OFFSET, tableLimit - OFFSET, (byte) 0);
        nodes.putInt(END_OFFSET, 0);
    }
}
