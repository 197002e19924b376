package dev.millrace.internal.offheap.record;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.agrona.BufferUtil;
import org.agrona.UnsafeApi;
import org.agrona.collections.Int2IntHashMap;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The fields of the record that a cursor has loaded, for one thread. It keeps the shapes that it has met, and for each a row of <i>slots</i> that
 * remember where fields were found. So the usual read is one look at a slot, and one load.
 *
 * <p>A slot is two words. The first is a {@link FieldName}'s ID {@code << 6}, plus the type if the value has a fixed width. From its low end, the second has:
 *
 * <pre>
 * 16 bits  where the value ends, counting from the end of the last value before it that has no fixed width
 *  6       the bits of a long that its width leaves unused
 * 10       how many values before it have no fixed width
 * 32       the field's index
 * </pre>
 */
public final class FieldReader {
    private static final int SLOTS = 64;
    private static final int MOST_SHAPES = 256;
    private static final int SLOT_BYTES = 16;
    private static final int ROW_BYTES = SLOTS * SLOT_BYTES;
    private static final ByteBuffer NO_SLOTS = ByteBuffer.allocateDirect(ROW_BYTES);
    private static final long EMPTY_ROW = BufferUtil.address(NO_SLOTS);
    private static final int ABSENT = -1;
    private static final int ANCHOR_SHIFT = 22;
    private static final int MOST_ANCHORS = -1 >>> ANCHOR_SHIFT;

    // The first shape stays empty, and stands for no record.
    private static final int NONE = 0;

    private final Int2IntHashMap byChecksum = new Int2IntHashMap(ABSENT);
    private final Checksum crc = new Checksum();
    private Shape[] shapes = {new Shape(), new Shape()};
    private int known = 1;

    // Where in shapes each number of the segment's table leads. A hash map's probes would be mispredicted among mixed
    // types.
    private short[] byNumber = {};

    // Off the heap, where a read takes fewer instructions. It grows when a shape is first searched, so most cursors
    // never have any.
    private ByteBuffer slots = NO_SLOTS;
    private long firstRow;
    private int rows;

    private int number = ABSENT;
    private int current;
    private long row = EMPTY_ROW;
    private int leastBytes;
    private int variables;
    private long values;
    private int bytes;

    /** Call it when the numbers of shapes may mean something else, and before the record's memory can be unmapped. */
    void forget() {
        Arrays.fill(byNumber, (short) NONE);
        number = ABSENT;
        select(NONE);
    }

    /** As {@link #load}, if the record has a shape from the table that it has met. Otherwise it changes nothing. */
    boolean tryLoad(int shapeNumber, long address, int length) {
        if ((shapeNumber != number && !trySelect(shapeNumber, length)) || length < leastBytes) {
            return false;
        }
        values = address;
        bytes = length;
        return true;
    }

    private int met(int shapeNumber) {
        return shapeNumber < byNumber.length ? byNumber[shapeNumber] : NONE;
    }

    private boolean trySelect(int shapeNumber, int length) {
        int found = met(shapeNumber);
        if (found == NONE || length < shapes[found].leastBytes()) {
            return false;
        }
        number = shapeNumber;
        select(found);
        return true;
    }

    /** Moves to a record's values, which with what follows them take {@code length}. False if it or its shape is damaged. */
    boolean load(UnsafeBuffer nodes, int shapeNumber, long address, int length) {
        values = address;
        bytes = length;
        return (shapeNumber == number || find(nodes, shapeNumber)) && (bytes >= leastBytes || refuse());
    }

    private boolean refuse() {
        forget();
        return false;
    }

    private boolean find(UnsafeBuffer nodes, int shapeNumber) {
        int found = met(shapeNumber);
        if (found == NONE) {
            found = shapeNumber == RecordLayout.OWN_SHAPE ? readOwn() : read(nodes, shapeNumber);
        }
        if (found == NONE) {
            return refuse();
        }
        number = shapeNumber == RecordLayout.OWN_SHAPE ? ABSENT : shapeNumber;
        select(found);
        return true;
    }

    private void select(int index) {
        current = index;
        row = rowOf(index);
        leastBytes = shapes[index].leastBytes();
        variables = shapes[index].variables();
    }

    private long rowOf(int index) {
        return index == NONE || index > rows ? EMPTY_ROW : firstRow + (index - 1L) * ROW_BYTES;
    }

    private int readOwn() {
        int length = bytes < Integer.BYTES ? 0 : UnsafeApi.getInt(values + bytes - Integer.BYTES);
        if (length <= 0 || length > bytes - Integer.BYTES) {
            return NONE;
        }
        bytes -= length + Integer.BYTES;
        spare().copy(values + bytes, length, crc);
        return adoptSpare();
    }

    private int read(UnsafeBuffer nodes, int shapeNumber) {
        int found = ShapeTable.read(nodes, shapeNumber, spare(), crc) ? adoptSpare() : NONE;
        if (found != NONE) {
            if (shapeNumber >= byNumber.length) {
                byNumber = Arrays.copyOf(byNumber, 2 * shapeNumber);
            }
            byNumber[shapeNumber] = (short) found;
        }
        return found;
    }

    private Shape spare() {
        if (known > MOST_SHAPES) {
            Arrays.fill(byNumber, (short) NONE);
            byChecksum.clear();
            known = 1;
        }
        if (known == shapes.length) {
            shapes = Arrays.copyOf(shapes, Math.min(2 * known, MOST_SHAPES + 1));
            for (int i = known; i < shapes.length; i++) {
                shapes[i] = new Shape();
            }
        }
        return shapes[known];
    }

    /** The same shape turns up in segment after segment, and keeps its slots. */
    private int adoptSpare() {
        Shape spare = shapes[known];
        int same = byChecksum.get(spare.checksum());
        if (same != ABSENT && shapes[same].isSameAs(spare)) {
            return same;
        }
        if (!spare.parse()) {
            return NONE;
        }
        if (known <= rows) {
            UnsafeApi.setMemory(rowOf(known), ROW_BYTES, (byte) 0);
        }
        byChecksum.put(spare.checksum(), known);
        return known++;
    }

    private long slotOf(FieldName name) {
        return row + (name.id() & (SLOTS - 1)) * SLOT_BYTES;
    }

    /** Whether {@link #valueOf} can read this field, which has this type. */
    public boolean holds(FieldName name, int type) {
        return UnsafeApi.getLong(slotOf(name)) == ShapeLearner.keyOf(name.id(), type);
    }

    public long valueOf(FieldName name) {
        int found = UnsafeApi.getInt(slotOf(name) + 8);
        int end = (char) found;
        if (found >>> ANCHOR_SHIFT != 0) {
            end = Objects.checkIndex(end((found >>> ANCHOR_SHIFT) - 1) + end - 1, bytes) + 1;
        }
        return endingAt(end) >> (found >>> Character.SIZE);
    }

    // Backwards, into the head if need be, since the bytes after a record may be in a cache line that the writer has.
    private long endingAt(int end) {
        return UnsafeApi.getLong(values - Long.BYTES + end);
    }

    /** The first field with this name, or -1. */
    public int indexOf(FieldName name) {
        long slot = slotOf(name);
        return UnsafeApi.getLong(slot) >>> FieldType.BITS == name.id() ? UnsafeApi.getInt(slot + 12) : search(name);
    }

    private int search(FieldName name) {
        Shape shape = shape();
        int index = shape.indexOf(name);
        if (name.id() != FieldName.ANONYMOUS) {
            long place = index < 0 ? FieldType.BYTES : shape.place(index);
            boolean isFixed = FieldType.isFixed(Shape.typeOf(place));
            int end = Shape.offsetOf(place) + Shape.widthOf(place);
            boolean isDirect = isFixed && end <= Character.MAX_VALUE && Shape.anchorOf(place) <= MOST_ANCHORS;
            int where = Shape.anchorOf(place) << ANCHOR_SHIFT | unusedBitsOf(place) << Character.SIZE | end;
            if (current > rows) {
                addRows();
            }
            UnsafeApi.putLong(slotOf(name), ShapeLearner.keyOf(name.id(), isDirect ? Shape.typeOf(place) : 0));
            UnsafeApi.putLong(
                    slotOf(name) + 8, (long) index << Integer.SIZE | (isDirect ? Integer.toUnsignedLong(where) : 0));
        }
        return index;
    }

    private void addRows() {
        slots = ByteBuffer.allocateDirect((shapes.length - 1) * ROW_BYTES);
        firstRow = BufferUtil.address(slots);
        rows = shapes.length - 1;
        row = rowOf(current);
    }

    private static int unusedBitsOf(long place) {
        return Long.SIZE - Byte.SIZE * Shape.widthOf(place);
    }

    public Shape shape() {
        if (current == NONE) {
            throw new IndexOutOfBoundsException(
                    "This view of an entry is no longer valid. Copy what you need before your handler returns.");
        }
        return shapes[current];
    }

    /** A value whose type is fixed. */
    public long fixed(int index) {
        long place = shape().place(index);
        int end = startOf(place) + Shape.widthOf(place);
        return endingAt(Objects.checkIndex(end - 1, bytes) + 1) >> unusedBitsOf(place);
    }

    /** Points {@code window} at a value whose type is not fixed. */
    public void show(int index, UnsafeBuffer window) {
        Shape shape = shape();
        long place = shape.place(index);
        if (Shape.typeOf(place) == FieldType.CONSTANT) {
            int start = shape.constantStart(index);
            window.wrap(shape.description(), start, shape.end(index) - start);
        } else {
            int start = startOf(place);
            window.wrap(values + start, lengthOf(place, start));
        }
    }

    /** Of a value whose type is variable. */
    int lengthOf(long place, int start) {
        int end = end(Shape.anchorOf(place));
        return end - Objects.checkFromToIndex(start, end, bytes);
    }

    int startOf(long place) {
        int anchor = Shape.anchorOf(place);
        return Shape.offsetOf(place) + (anchor == 0 ? 0 : end(anchor - 1));
    }

    /** Where the value ends that has this rank among those of no fixed width. */
    int end(int rank) {
        int width = RecordLayout.endWidthIn(bytes);
        int end = Objects.checkIndex(bytes - (variables - 1 - rank) * width - 1, bytes) + 1;
        return (int) (endingAt(end) >>> (Long.SIZE - Byte.SIZE * width));
    }

    /** Where the values start. Their ends follow them. */
    public long address() {
        return values;
    }

    /** The size of the values and their ends. */
    public int bytes() {
        return bytes;
    }

    int valueBytes() {
        return Objects.checkIndex(bytes - variables * RecordLayout.endWidthIn(bytes), bytes + 1);
    }

    /** The size of the names and values, as a limit on entries counts it. */
    public int fieldBytes() {
        return valueBytes() + shape().length();
    }

    /** What a copy of the fields needs at most. */
    public int mostBytes() {
        return fieldBytes() + Integer.BYTES * variables;
    }

    /** For bytes that no checksum vouches for: whether the values lie end to end, and fill their room. */
    public boolean isWellFormed() {
        Shape shape = shape();
        if (shape.variables() == 0) {
            return bytes == shape.leastBytes();
        }
        long ends = (long) shape.variables() * RecordLayout.endWidthIn(bytes);
        long end = 0;
        for (int index = 0; index < shape.count() && ends <= bytes; index++) {
            int type = shape.type(index);
            long start = end;
            end = FieldType.isVariable(type)
                    ? end(Shape.anchorOf(shape.place(index)))
                    : start + (FieldType.isFixed(type) ? Shape.widthOf(shape.place(index)) : 0);
            if (end < start) {
                return false;
            }
        }
        return end + ends == bytes;
    }
}
