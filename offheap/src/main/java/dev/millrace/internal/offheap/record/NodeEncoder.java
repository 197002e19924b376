package dev.millrace.internal.offheap.record;

import static dev.millrace.internal.offheap.record.RecordLayout.LONG_HEAD_BYTES;
import static dev.millrace.internal.offheap.record.RecordLayout.SHORT_HEAD_BYTES;

import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.Varints;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.Objects;
import org.agrona.BufferUtil;
import org.agrona.DirectBuffer;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Builds a record's tags and fields, for one thread. A {@link NodeWriter} gives it its head and its place.
 *
 * <p>A record starts in a private staging area. Left there, it reaches shared memory in one burst: writing it piecemeal would pass the cache line to
 * and fro with each reader that is polling it. A large one must {@link #moveTo} its final place first.
 *
 * <p>A {@code try} method adds a field that the writer has put at this point before, if there is room, and otherwise does nothing. Before any other
 * method adds something, the caller checks {@link #hasRoomFor}.
 */
public class NodeEncoder {
    /** In place of an address: nothing was reserved. */
    public static final long NOWHERE = 0;

    private static final int STAGING_BYTES = 4096;

    // One more end, a shape's length, padding, an end mark, and slack for stores of eight bytes.
    private static final int TRAILER_BYTES = 32;

    private static final long STAGED_START = BufferUtil.ARRAY_BASE_OFFSET + LONG_HEAD_BYTES;

    // On the heap, because the compiler loads every field again after each access to other memory.
    private final byte[] staging = new byte[STAGING_BYTES];
    private final ShapeLearner shapes = new ShapeLearner();

    // The learner's, at hand.
    private long[] steps = shapes.steps;

    private int[] ends = new int[64];

    // Addresses, in Agrona's sense: of the tags, the first value, the next value, and the highest that a try method may
    // reach.
    private long start = STAGED_START;
    private long values = STAGED_START;
    private long at = STAGED_START;
    private long limit;

    private int placedRoom;
    private int step;
    private int endCount;
    private boolean hasId;
    private long millis;
    private long sequence;

    /** Starts a record in the staging area, discarding any other. Its {@code try} methods take this many bytes at most. */
    public final void begin(int uncheckedBytes) {
        shapes.forgetIfFull();
        start = values = at = STAGED_START;
        limit = STAGED_START + Math.min(uncheckedBytes, STAGING_BYTES / 2);
        step = ShapeLearner.ROOT;
        endCount = 0;
        hasId = false;
    }

    public final void setId(long idMillis, long idSequence) {
        hasId = true;
        millis = idMillis;
        sequence = idSequence;
    }

    public final boolean hasId() {
        return hasId;
    }

    public final long millis() {
        return millis;
    }

    public final long sequence() {
        return sequence;
    }

    /** Makes the {@code try} methods fail, until the next record or {@link #allow}. */
    public void shut() {
        limit = 0;
    }

    /** Lets the {@code try} methods take up to this many more bytes, while the record is staged. */
    public final void allow(int uncheckedBytes) {
        limit = isStaged() ? at + Math.min(uncheckedBytes, STAGING_BYTES - mostBytesWith(0)) : 0;
    }

    public final boolean isStaged() {
        return start == STAGED_START;
    }

    /** What its addresses are in: null for memory off the heap. */
    byte @Nullable [] array() {
        return isStaged() ? staging : null;
    }

    public final boolean isEmpty() {
        return step == ShapeLearner.ROOT;
    }

    /** The size of the names and values so far. */
    public final int fieldBytes() {
        return (int) (at - values) + shapes.describedBytes(step);
    }

    /** The most space that the record needs anywhere, once {@code moreBytes} are added. */
    public final int mostBytesWith(int moreBytes) {
        int trailer = Integer.BYTES * endCount + shapes.describedBytes(step) + TRAILER_BYTES;
        return LONG_HEAD_BYTES + (int) (at - start) + moreBytes + trailer;
    }

    public final boolean hasRoomFor(int moreBytes) {
        return mostBytesWith(moreBytes) <= room();
    }

    private int room() {
        return isStaged() ? STAGING_BYTES : placedRoom;
    }

    /** Moves the record to a place that it has room in, which must stay mapped until it is finished or {@link #shut}. */
    public final void moveTo(UnsafeBuffer buffer, int offset, int bufferLimit) {
        long target = MappedRegion.addressOf(buffer, offset, bufferLimit - offset) + LONG_HEAD_BYTES;
        placedRoom = bufferLimit - offset;
        if (mostBytesWith(0) > placedRoom) {
            throw new IndexOutOfBoundsException("The record does not fit its place.");
        }
        UnsafeApi.copyMemory(array(), start, null, target, at - start);
        values += target - start;
        at += target - start;
        start = target;
        limit = 0;
    }

    /** Adds the tags, before any field. They need {@code length + Varints.MOST_BYTES}. */
    public final void putTags(byte[] source, int length) {
        int prefix = Varints.sizeOf(length);
        UnsafeApi.putLong(array(), at, Varints.toWord(length, prefix));
        UnsafeApi.copyMemory(source, BufferUtil.ARRAY_BASE_OFFSET, array(), at + prefix, length);
        values = at += prefix + length;
    }

    /** As {@link #putTags}, in pieces of up to eight bytes that start with the length. A record that has just begun has room for a few. */
    public final void putTagBytes(long piece, int length) {
        UnsafeApi.putLong(staged(), at, piece);
        values = at += length;
    }

    // The check tells the compiler that an access is to the heap.
    byte[] staged() {
        return Objects.requireNonNull(staging);
    }

    /** The next step, if it is known to be for this name and type; otherwise one whose word does not match. */
    private int expect(long key, int hash) {
        return ShapeLearner.matches(steps[step + 1], key) ? step + 1 : shapes.guess(step, hash);
    }

    public final boolean tryPutFixed(FieldName name, int type, long value) {
        long key = ShapeLearner.keyOf(name.id(), type);
        int next = expect(key, name.hash());
        long expected = steps[next];
        long target = at;
        // A shift takes only the low six bits, which are those that the width leaves unused.
        if (!ShapeLearner.matches(expected, key) || value << expected >> expected != value || target >= limit) {
            return false;
        }
        UnsafeApi.putLong(staged(), target, value);
        at = target + Long.BYTES - ((expected & 63) >>> 3);
        step = next;
        return true;
    }

    public final void putFixed(FieldName name, int type, long value) {
        follow(name, type, unusedBitsOf(type, value));
        storeFixed(value);
    }

    private static int unusedBitsOf(int type, long value) {
        if (type == FieldType.DOUBLE || type == FieldType.TIME || value != (int) value) {
            return 0;
        }
        return value == (byte) value ? 56 : value == (short) value ? 48 : 32;
    }

    /** The fewest bytes that a value takes. */
    public static int widthOf(int type, long value) {
        return Long.BYTES - unusedBitsOf(type, value) / Byte.SIZE;
    }

    private void follow(FieldName name, int type, int unusedBits) {
        byte[] text = name.encoded();
        follow(type, unusedBits, name.id(), name.hash(), text, 0, text.length);
    }

    @SuppressWarnings("ReferenceEquality")
    private void follow(int type, int unusedBits, long id, int hash, byte[] text, int from, int to) {
        step = shapes.follow(step, type, unusedBits, id, hash, text, from, to);
        // Stored only when it changes, to spare the collector's write barrier.
        if (steps != shapes.steps) {
            steps = shapes.steps;
        }
    }

    private void storeFixed(long value) {
        UnsafeApi.putLong(array(), at, value);
        if (shapes.typeOf(step) == FieldType.TEXT) {
            endValue(FieldType.lengthOfShortText(value));
        } else {
            at += Long.BYTES - shapes.unusedBitsOf(step) / Byte.SIZE;
        }
    }

    public final boolean tryPutText(FieldName name, CharSequence text) {
        long packed = Utf8.pack(text);
        return (packed >= 0 && tryPutFixed(name, FieldType.SHORT_TEXT, packed)) || tryPutLongText(name, text);
    }

    private boolean tryPutLongText(FieldName name, CharSequence text) {
        int length = text.length();
        return length < limit - at
                && Utf8.tryPutAscii(staging, (int) (at - BufferUtil.ARRAY_BASE_OFFSET), text, length)
                && tryReserve(name, FieldType.TEXT, length) != NOWHERE;
    }

    public final void putText(FieldName name, CharSequence text, int utf8Length) {
        long packed = Utf8.pack(text);
        if (packed >= 0) {
            putFixed(name, FieldType.SHORT_TEXT, packed);
        } else {
            Utf8.put(array(), reserve(name, FieldType.TEXT, utf8Length), utf8Length, text);
        }
    }

    /** As {@link #reserve}, or {@link #NOWHERE}. */
    public final long tryReserve(FieldName name, int type, int length) {
        long key = ShapeLearner.keyOf(name.id(), type);
        int next = expect(key, name.hash());
        if (!ShapeLearner.matches(steps[next], key) || length < 0 || length >= limit - at) {
            return NOWHERE;
        }
        step = next;
        return endValue(length);
    }

    /** Adds a value of this length, and returns the address at which the caller writes it. */
    public final long reserve(FieldName name, int type, int length) {
        follow(name, type, 0);
        return endValue(length);
    }

    /** Fills what was reserved at {@code target}, from a range that the caller has checked. */
    public final void fill(long target, DirectBuffer source, int offset, int length) {
        try {
            byte[] array = source.byteArray();
            if (array == null && isStaged()) {
                ShortCopy.copy(null, source.addressOffset() + offset, staged(), target, length);
            } else {
                ShortCopy.copy(array, source.addressOffset() + offset, array(), target, length);
            }
        } finally {
            Reference.reachabilityFence(source);
        }
    }

    public final void fill(long target, byte[] source) {
        ShortCopy.copy(source, BufferUtil.ARRAY_BASE_OFFSET, array(), target, source.length);
    }

    /** Points {@code window} at what was reserved. */
    public final void show(long target, int length, UnsafeBuffer window) {
        if (isStaged()) {
            window.wrap(staging, (int) (target - BufferUtil.ARRAY_BASE_OFFSET), length);
        } else {
            window.wrap(target, length);
        }
    }

    private long endValue(int length) {
        long value = at;
        at = value + length;
        addEnd((int) (at - values));
        return value;
    }

    private void addEnd(int end) {
        if (endCount == ends.length) {
            ends = Arrays.copyOf(ends, 2 * endCount);
        }
        ends[endCount++] = end;
    }

    /** Takes bytes off the value that was reserved last. */
    public final void shrink(int bytes) {
        at -= bytes;
        ends[endCount - 1] -= bytes;
    }

    public final boolean tryPutConstant(FieldName constant) {
        long key = ShapeLearner.keyOf(constant.id(), FieldType.CONSTANT);
        int next = expect(key, constant.hash());
        boolean known = ShapeLearner.matches(steps[next], key) && at < limit;
        step = known ? next : step;
        return known;
    }

    public final void putConstant(FieldName constant) {
        follow(constant, FieldType.CONSTANT, 0);
    }

    public final boolean tryPutAll(FieldReader source) {
        Shape shape = source.shape();
        long key = ShapeLearner.keyOf(shape.id(), ShapeLearner.RUN);
        int next = expect(key, shape.checksum());
        if (!ShapeLearner.matches(steps[next], key) || source.bytes() >= limit - at) {
            return false;
        }
        step = next;
        copyValues(source, shape);
        return true;
    }

    /** Adds the fields of another record, with their types. They need its {@code mostBytes}. */
    public final void putAll(FieldReader source) {
        Shape shape = source.shape();
        follow(ShapeLearner.RUN, 0, shape.id(), shape.checksum(), shape.description(), 0, shape.length());
        copyValues(source, shape);
    }

    private void copyValues(FieldReader source, Shape shape) {
        int before = (int) (at - values);
        for (int place = 0; place < shape.variables(); place++) {
            addEnd(before + source.end(shape, place));
        }
        int length = source.valueBytes();
        ShortCopy.copy(null, source.address(), array(), at, length);
        at += length;
    }

    /** Adds one field of another record, with its type. */
    public final void putOne(FieldReader source, int index) {
        Shape shape = source.shape();
        int type = shape.type(index);
        long fixed = FieldType.isFixed(type) ? source.fixed(index) : 0;
        int from = shape.start(index);
        int to = shape.end(index);
        int hash = FieldName.hashOf(shape.description(), from, to);
        int unusedBits = FieldType.isFixed(type) ? unusedBitsOf(type, fixed) : 0;
        follow(type, unusedBits, FieldName.ANONYMOUS, hash, shape.description(), from, to);
        if (FieldType.isFixed(type)) {
            storeFixed(fixed);
        } else if (FieldType.isVariable(type)) {
            int length = source.lengthOf(index);
            ShortCopy.copy(null, source.addressOf(index), array(), endValue(length), length);
        }
    }

    /** The shape's number in the table of this epoch, if that is known and a short head will do; otherwise 0. */
    int usualShape(long epoch) {
        long known = shapes.numbers[step];
        boolean small = at - STAGED_START + 2L * endCount <= RecordLayout.MOST_SHORT_BYTES - SHORT_HEAD_BYTES;
        return known >>> Character.SIZE == epoch && isStaged() && small ? (char) known : 0;
    }

    int shapeIn(ShapeTable table) {
        return shapes.numberIn(table, step);
    }

    /** Writes what follows the values, and returns the record's length without its head. It can be done again. */
    int finish(int shape) {
        long end = putEnds(array());
        return pad(array(), shape == RecordLayout.OWN_SHAPE ? describeAt(end) : end);
    }

    /** As {@link #finish}, for a record that has a {@link #usualShape}. */
    int finishUsual() {
        return pad(staged(), putEnds(staged()));
    }

    private long putEnds(byte @Nullable [] array) {
        long end = at;
        int count = endCount;
        if (count > 0) {
            int width = RecordLayout.endWidthFor((int) (end - values), count);
            int place = 0;
            // Not a counted loop, which the compiler would set up for many turns.
            do {
                UnsafeApi.putInt(array, end, ends[place++]);
                end += width;
            } while (place != count);
        }
        return end;
    }

    // Padding is under the checksum, and would spoil an archive's compression if it varied.
    private int pad(byte @Nullable [] array, long end) {
        UnsafeApi.putInt(array, end, 0);
        return (int) (end - start);
    }

    private long describeAt(long address) {
        int length = shapes.describedBytes(step);
        UnsafeApi.copyMemory(shapes.describe(step), BufferUtil.ARRAY_BASE_OFFSET, array(), address, length);
        UnsafeApi.putInt(array(), address + length, length);
        return address + length + Integer.BYTES;
    }

    /** The address that the head comes just before. */
    long start() {
        return start;
    }

    int taggedFlag() {
        return values == start ? 0 : RecordLayout.TAGGED;
    }

    /** Writes all of a long head but its word and checksum, and returns its address. */
    long putLongHead(long idMillis, long idSequence, long ordinal, int shape) {
        long record = start - LONG_HEAD_BYTES;
        UnsafeApi.putLong(array(), record + RecordLayout.MILLIS_OFFSET, idMillis);
        UnsafeApi.putLong(array(), record + RecordLayout.SEQUENCE_OFFSET, idSequence);
        UnsafeApi.putLong(array(), record + RecordLayout.ORDINAL_OFFSET, (long) shape << 48 | ordinal);
        return record;
    }

    /** Completes a record that stands alone, with its own shape and checksum, where it has been moved to. Nobody else may be looking. */
    public final void finishAlone(long idMillis, RecordChecksum checksum) {
        int word = RecordLayout.longWord(LONG_HEAD_BYTES + finish(RecordLayout.OWN_SHAPE)) | taggedFlag();
        long record = putLongHead(idMillis, 0, 0, RecordLayout.OWN_SHAPE);
        UnsafeApi.putInt(array(), record, word);
        UnsafeApi.putInt(array(), record + RecordLayout.CHECKSUM_OFFSET, checksum.of(array(), record, word));
    }
}
