package dev.millrace.internal.offheap.record;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import org.agrona.BufferUtil;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * The names and types of a record's fields, in order. It is reused, by one thread.
 *
 * <p>Its description has, for each field, a byte and then the {@link FieldName}. The byte is the {@link FieldType}, plus 64 times the base 2
 * logarithm of a fixed width. Each value starts where the last one ends:
 *
 * <pre>
 * id: INTEGER of 4    note: TEXT    price: DECIMAL of 8
 * 0                   4             the first end          plus 8
 * </pre>
 */
public final class Shape {
    // Where the field's FieldName starts in the description, where the name's own bytes start and end, and their hash.
    private static final int START = 0;
    private static final int NAME = 1;
    private static final int NAME_END = 2;
    private static final int HASH = 3;

    private static final int STRIDE = 4;
    private static final int PLACE_BITS = 27;
    private static final int PLACE_MASK = (1 << PLACE_BITS) - 1;

    private byte[] description = {};
    private int length;
    private int checksum;
    private long id;
    private int[] fields = {};
    private long[] places = {};
    private @Nullable String[] constants = {};
    private byte @Nullable [][] sharedNames;
    private int count;
    private int variables;
    private int fixedBytes;

    /** Copies a description from memory that has been bounds-checked, and returns its checksum. Then {@link #parse} it. */
    int copy(long address, int bytes, Checksum crc) {
        description = description.length < bytes ? new byte[bytes] : description;
        UnsafeApi.copyMemory(null, address, description, BufferUtil.ARRAY_BASE_OFFSET, bytes);
        length = bytes;
        count = 0;
        sharedNames = null;
        checksum = checksumOf(description, bytes, crc);
        return checksum;
    }

    /** Never zero. */
    static int checksumOf(byte[] description, int length, Checksum crc) {
        return crc.reset().add(description, length).value() | 1;
    }

    /** False if it is malformed. */
    boolean parse() {
        id = FieldName.nextId();
        count = variables = fixedBytes = 0;
        Arrays.fill(constants, null);
        int offset = 0;
        for (int at = 0; at < length; count++) {
            int type = description[at] & FieldType.MASK;
            int nameEnd = endOfBytes(at + 1);
            int end = type == FieldType.CONSTANT && nameEnd > 0 ? endOfBytes(nameEnd) : nameEnd;
            if (end < 0 || !FieldType.isKnown(type)) {
                return false;
            }
            int row = count * STRIDE;
            if (count == places.length) {
                places = Arrays.copyOf(places, Math.max(2 * count, 8));
                fields = Arrays.copyOf(fields, places.length * STRIDE);
            }
            fields[row + START] = at + 1;
            fields[row + NAME] = startOfBytes(at + 1);
            fields[row + NAME_END] = nameEnd;
            fields[row + HASH] = FieldName.hashOf(description, at + 1, nameEnd);
            places[count] = ((long) variables << PLACE_BITS | (offset & PLACE_MASK)) << Byte.SIZE
                    | Byte.toUnsignedInt(description[at]);
            int width = FieldType.isFixed(type) ? widthOf(description[at]) : 0;
            fixedBytes += width;
            offset = FieldType.isVariable(type) ? 0 : offset + width;
            variables += FieldType.isVariable(type) ? 1 : 0;
            at = end;
        }
        return count > 0;
    }

    private int startOfBytes(int varint) {
        int at = varint;
        while (at < length && description[at] < 0) {
            at++;
        }
        return at + 1;
    }

    /** -1 if they do not end within the description. */
    private int endOfBytes(int varint) {
        int start = startOfBytes(varint);
        if (start > length || start - varint > 4) {
            return -1;
        }
        int bytes = 0;
        for (int at = start - 1; at >= varint; at--) {
            bytes = bytes << 7 | (description[at] & 0x7F);
        }
        return bytes <= length - start ? start + bytes : -1;
    }

    /** All that is needed to find a value: its {@link #anchorOf}, its {@link #offsetOf} and its byte of the description. */
    long place(int index) {
        return places[Objects.checkIndex(index, count)];
    }

    static int typeOf(long place) {
        return (int) place & FieldType.MASK;
    }

    static int widthOf(long place) {
        return 1 << (((int) place >>> FieldType.BITS) & 3);
    }

    /** How many values before it have no fixed width. */
    static int anchorOf(long place) {
        return (int) (place >>> (PLACE_BITS + Byte.SIZE));
    }

    /** How far beyond the last of those it starts. */
    static int offsetOf(long place) {
        return (int) (place >>> Byte.SIZE) & PLACE_MASK;
    }

    boolean isSameAs(Shape other) {
        return Arrays.equals(description, 0, length, other.description, 0, other.length);
    }

    /** The first field with this name, or -1. */
    int indexOf(FieldName name) {
        for (int index = 0; index < count; index++) {
            if (isNamed(index, name)) {
                return index;
            }
        }
        return -1;
    }

    public boolean isNamed(int index, FieldName name) {
        byte[] wanted = name.encoded();
        return get(index, HASH) == name.hash()
                && Arrays.equals(description, start(index), nameEnd(index), wanted, 0, wanted.length);
    }

    public int count() {
        return count;
    }

    public int type(int index) {
        return typeOf(place(index));
    }

    /** Do not change it. It may be longer than {@link #length}. */
    public byte[] description() {
        return description;
    }

    public int length() {
        return length;
    }

    public int nameStart(int index) {
        return get(index, NAME);
    }

    public int nameEnd(int index) {
        return get(index, NAME_END);
    }

    public byte[] name(int index) {
        return Arrays.copyOfRange(description, nameStart(index), nameEnd(index));
    }

    /** Each name, with an empty place after it, for all copies of entries to share. Do not change them. */
    public byte[][] sharedNames() {
        if (sharedNames == null) {
            byte[][] names = new byte[2 * count][];
            for (int index = 0; index < count; index++) {
                names[2 * index] = name(index);
            }
            sharedNames = names;
        }
        return sharedNames;
    }

    /** Where a constant's bytes start in the description. They end where its field does. */
    public int constantStart(int index) {
        return startOfBytes(nameEnd(index));
    }

    /** Where the field ends in the description. */
    public int end(int index) {
        return index + 1 < count ? start(index + 1) - 1 : length;
    }

    /** A constant's text, as an object that is the same for every equal one. */
    public String constant(int index) {
        constants = constants.length < count ? Arrays.copyOf(constants, count) : constants;
        String text = constants[index];
        if (text == null) {
            int start = constantStart(index);
            text = new String(description, start, end(index) - start, StandardCharsets.UTF_8).intern();
            constants[index] = text;
        }
        return text;
    }

    int start(int index) {
        return get(index, START);
    }

    private int get(int index, int column) {
        return fields[Objects.checkIndex(index, count) * STRIDE + column];
    }

    /** Changes whenever the description may have. */
    public long id() {
        return id;
    }

    int checksum() {
        return checksum;
    }

    /** How many values have no fixed width. */
    int variables() {
        return variables;
    }

    /** The least that a record's values and ends take. */
    int leastBytes() {
        return fixedBytes + variables;
    }
}
