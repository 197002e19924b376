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

    // With the fixed values that can follow them unchecked, these stay within the staging area.
    private static final int MOST_UNCHECKED_BYTES = 2048;

    private static final long FIRST_WORD = UnsafeApi.arrayBaseOffset(long[].class);

    // One more end, a shape's length, padding, an end mark, and slack for stores of eight bytes.
    private static final int TRAILER_BYTES = 32;

    private static final long STAGED_START = BufferUtil.ARRAY_BASE_OFFSET + LONG_HEAD_BYTES;

    // On the heap, because the compiler loads every field again after each access to other memory.
    private final byte[] staging = new byte[STAGING_BYTES];
    private final ShapeLearner shapes = new ShapeLearner();

    // The learner's, at hand.
    private long[] steps = shapes.steps;

    private int[] ends = new int[64];

    // Addresses, in Agrona's sense: of the tags, the first value, the end of the last value of no fixed width, the
    // highest that a try method may take that to, and the next value.
    private long start = STAGED_START;
    private long values = STAGED_START;
    private long anchor = STAGED_START;
    private long limit;
    private long at = STAGED_START;

    // The last step is in one of these. While the try methods may be used it is in the first, doubled to be an index of
    // its words.
    private long probe = ShapeLearner.NONE;
    private int step = ShapeLearner.ROOT;

    private boolean mustForget;
    private int placedRoom;
    private int endCount;
    private boolean hasId;
    private long millis;
    private long sequence;

    /** Starts a record in the staging area, discarding any other. Its {@code try} methods take this many bytes of long values at most. */
    public final void begin(int uncheckedBytes) {
        if (mustForget) {
            mustForget = false;
            shapes.forget();
        }
        start = values = anchor = at = STAGED_START;
        limit = STAGED_START + Math.min(uncheckedBytes, MOST_UNCHECKED_BYTES);
        probe = 2 * ShapeLearner.ROOT;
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
        stopTrying();
    }

    private void stopTrying() {
        step = step();
        probe = ShapeLearner.NONE;
    }

    private int step() {
        return probe == ShapeLearner.NONE ? step : (int) probe >> 1;
    }

    /** Lets the {@code try} methods take up to this many more bytes, while the record is staged. */
    public final void allow(int uncheckedBytes) {
        limit = Math.min(at + uncheckedBytes, STAGED_START + MOST_UNCHECKED_BYTES);
        resume();
    }

    private void resume() {
        stopTrying();
        probe = isStaged() && anchor < limit ? 2L * step : ShapeLearner.NONE;
    }

    public final boolean isStaged() {
        return start == STAGED_START;
    }

    /** What its addresses are in: null for memory off the heap. */
    byte @Nullable [] array() {
        return isStaged() ? staging : null;
    }

    public final boolean isEmpty() {
        return step() == ShapeLearner.ROOT;
    }

    /** The size of the names and values so far. */
    public final int fieldBytes() {
        return (int) (at - values) + shapes.describedBytes(step());
    }

    /** The most space that the record needs anywhere, once {@code moreBytes} are added. */
    public final int mostBytesWith(int moreBytes) {
        int trailer = Integer.BYTES * endCount + shapes.describedBytes(step()) + TRAILER_BYTES;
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
        anchor += target - start;
        at += target - start;
        start = target;
        stopTrying();
    }

    /** Adds the tags, before any field. They need {@code length + Varints.MOST_BYTES}. */
    public final void putTags(byte[] source, int length) {
        int prefix = Varints.sizeOf(length);
        UnsafeApi.putLong(array(), start, Varints.toWord(length, prefix));
        UnsafeApi.copyMemory(source, BufferUtil.ARRAY_BASE_OFFSET, array(), start + prefix, length);
        values = at = anchor += prefix + length;
        resume();
    }

    /** As {@link #putTags}, in pieces of up to eight bytes that start with the length. A record that has just begun has room for a few. */
    public final void putTagBytes(long piece, int length) {
        UnsafeApi.putLong(staged(), anchor, piece);
        values = at = anchor += length;
    }

    // The check tells the compiler that an access is to the heap.
    byte[] staged() {
        return Objects.requireNonNull(staging);
    }

    /** Every probe is within the learner's array, and so is the step after it. Bounds checks would be a tenth of a put. */
    private long keyAt(long index) {
        return UnsafeApi.getLong(Objects.requireNonNull(steps), FIRST_WORD + index * Long.BYTES);
    }

    private int halfwordAt(long index, int offset) {
        return UnsafeApi.getChar(Objects.requireNonNull(steps), FIRST_WORD + (index + 1) * Long.BYTES + offset);
    }

    /** The probe of the next step, if it is known to have this key; otherwise {@link ShapeLearner#NONE}. */
    private long expect(long key, int hash) {
        long next = probe + 2;
        return keyAt(next) == key ? next : branch(key, hash);
    }

    private long branch(long key, int hash) {
        long next = 2L * shapes.guess((int) probe >> 1, hash);
        return keyAt(next) == key ? next : ShapeLearner.NONE;
    }

    public final boolean tryPutFixed(FieldName name, int type, long value) {
        long key = ShapeLearner.keyOf(name.id(), type);
        long next = probe + 2;
        if (keyAt(next) != key && (next = branch(key, name.hash())) == ShapeLearner.NONE) {
            return false;
        }
        int unusedBits = halfwordAt(next, 2);
        if (value << unusedBits >> unusedBits != value) {
            return false;
        }
        long target = at;
        at = anchor + halfwordAt(next, 0);
        probe = next;
        UnsafeApi.putLong(staged(), target, value);
        return true;
    }

    public final void putFixed(FieldName name, int type, long value) {
        storeFixed(follow(name, type, widthOf(type, value)), value);
    }

    /** The fewest bytes that a value takes. */
    public static int widthOf(int type, long value) {
        if (type == FieldType.DOUBLE || type == FieldType.TIME || value != (int) value) {
            return Long.BYTES;
        }
        return value == (byte) value ? 1 : value == (short) value ? 2 : 4;
    }

    private long follow(FieldName name, int type, int width) {
        byte[] text = name.encoded();
        return follow(type, width, name.id(), name.hash(), text, 0, text.length);
    }

    /** Takes a step, and returns the address of its value. */
    @SuppressWarnings("ReferenceEquality")
    private long follow(int type, int width, long id, int hash, byte[] text, int from, int to) {
        long value = at;
        int next = shapes.follow(step(), type, width, id, hash, text, from, to);
        // Stored only when it changes, to spare the collector's write barrier.
        if (steps != shapes.steps) {
            steps = shapes.steps;
        }
        mustForget = shapes.isFull();
        step = next;
        at = anchor + shapes.endOf(next);
        probe = probe == ShapeLearner.NONE ? probe : 2L * next;
        return value;
    }

    private void storeFixed(long target, long value) {
        UnsafeApi.putLong(array(), target, value);
        if (shapes.typeOf(step) == FieldType.TEXT) {
            endValue(target, FieldType.lengthOfShortText(value));
        }
    }

    public final boolean tryPutText(FieldName name, CharSequence text) {
        long packed = Utf8.pack(text);
        return (packed >= 0 && tryPutFixed(name, FieldType.SHORT_TEXT, packed)) || tryPutLongText(name, text);
    }

    private boolean tryPutLongText(FieldName name, CharSequence text) {
        int length = text.length();
        long target = at;
        return probe != ShapeLearner.NONE
                && length < limit - target
                && Utf8.tryPutAscii(staging, (int) (target - BufferUtil.ARRAY_BASE_OFFSET), text, length)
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
        long next = expect(ShapeLearner.keyOf(name.id(), type), name.hash());
        long target = at;
        if (next == ShapeLearner.NONE || length < 0 || length >= limit - target) {
            return NOWHERE;
        }
        probe = next;
        at = anchor = target + length;
        addEnd(at);
        return target;
    }

    /** Adds a value of this length, and returns the address at which the caller writes it. */
    public final long reserve(FieldName name, int type, int length) {
        return endValue(follow(name, type, 0), length);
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

    private long endValue(long target, int length) {
        at = anchor = target + length;
        addEnd(at);
        stopIfBeyondLimit();
        return target;
    }

    private void stopIfBeyondLimit() {
        if (anchor >= limit) {
            stopTrying();
        }
    }

    private void addEnd(long address) {
        if (endCount == ends.length) {
            ends = Arrays.copyOf(ends, 2 * endCount);
        }
        ends[endCount++] = (int) (address - values);
    }

    /** Takes bytes off the value that was reserved last. */
    public final void shrink(int bytes) {
        at = anchor -= bytes;
        ends[endCount - 1] -= bytes;
    }

    public final boolean tryPutConstant(FieldName constant) {
        long next = expect(ShapeLearner.keyOf(constant.id(), FieldType.CONSTANT), constant.hash());
        if (next == ShapeLearner.NONE) {
            return false;
        }
        probe = next;
        return true;
    }

    public final void putConstant(FieldName constant) {
        follow(constant, FieldType.CONSTANT, 0);
    }

    public final boolean tryPutAll(FieldReader source) {
        Shape shape = source.shape();
        long next = expect(ShapeLearner.keyOf(shape.id(), ShapeLearner.RUN), shape.checksum());
        long target = at;
        if (next == ShapeLearner.NONE || source.bytes() >= limit - target) {
            return false;
        }
        probe = next;
        ShortCopy.copy(null, source.address(), staged(), target, takeRun(source, shape, target));
        return true;
    }

    /** Adds the fields of another record, with their types. They need its {@code mostBytes}. */
    public final void putAll(FieldReader source) {
        Shape shape = source.shape();
        long target = follow(ShapeLearner.RUN, 0, shape.id(), shape.checksum(), shape.description(), 0, shape.length());
        ShortCopy.copy(null, source.address(), array(), target, takeRun(source, shape, target));
        stopIfBeyondLimit();
    }

    /** Returns the length of its values. */
    private int takeRun(FieldReader source, Shape shape, long target) {
        for (int place = 0; place < shape.variables(); place++) {
            addEnd(target + source.end(place));
        }
        int length = source.valueBytes();
        at = anchor = target + length;
        return length;
    }

    /** Adds one field of another record, with its type. */
    public final void putOne(FieldReader source, int index) {
        Shape shape = source.shape();
        int type = shape.type(index);
        long fixed = FieldType.isFixed(type) ? source.fixed(index) : 0;
        int from = shape.start(index);
        int to = shape.end(index);
        int hash = FieldName.hashOf(shape.description(), from, to);
        int width = FieldType.isFixed(type) ? widthOf(type, fixed) : 0;
        long target = follow(type, width, FieldName.ANONYMOUS, hash, shape.description(), from, to);
        if (FieldType.isFixed(type)) {
            storeFixed(target, fixed);
        } else if (FieldType.isVariable(type)) {
            int offset = source.startOf(shape.place(index));
            int length = source.lengthOf(shape.place(index), offset);
            ShortCopy.copy(null, source.address() + offset, array(), endValue(target, length), length);
        }
    }

    /**
     * As {@link #finish}, for a small record within {@code mostFieldBytes} whose shape is in the table of this epoch. Returns its word with a short head; otherwise 0.
     */
    int tryFinishShort(long epoch, int mostFieldBytes) {
        int last = step();
        long known = shapes.numbers[last];

        long described = (known & ((1L << ShapeLearner.EPOCH_SHIFT) - 1)) >>> Character.SIZE;
        if (known >>> ShapeLearner.EPOCH_SHIFT != epoch
                || !isStaged()
                || at - STAGED_START + 2L * endCount > RecordLayout.MOST_SHORT_BYTES - SHORT_HEAD_BYTES
                || at - values + described > mostFieldBytes) {
            return 0;
        }
        return taggedFlag()
                | (char) known << RecordLayout.SHAPE_SHIFT
                | (SHORT_HEAD_BYTES + pad(staged(), putEnds(staged())));
    }

    int shapeIn(ShapeTable table) {
        return shapes.numberIn(table, step());
    }

    /** Writes what follows the values, and returns the record's length without its head. It can be done again. */
    int finish(int shape) {
        long end = putEnds(array());
        return pad(array(), shape == RecordLayout.OWN_SHAPE ? describeAt(end) : end);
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
        int length = shapes.describedBytes(step());
        UnsafeApi.copyMemory(shapes.describe(step()), BufferUtil.ARRAY_BASE_OFFSET, array(), address, length);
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
