package dev.millrace.internal.offheap;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * A listpack element: one name or value, led by a tag byte.
 *
 * <pre>
 * 00-7F  that many bytes follow        F0-F7  a signed integer in the next 1 to 8 bytes
 * 80-EF  the integer 0 to 111          F8, F9 a u16 or i32 length follows, then the bytes
 * </pre>
 *
 * <p>Integers are loaded and stored eight bytes at a time, so a buffer needs that much slack after its last element.
 */
public final class Elements {
    private static final int SMALL_INTEGER = 0x80;
    private static final int INTEGER = 0xF0;
    private static final int MEDIUM_BYTES = 0xF8;
    private static final int LARGE_BYTES = 0xF9;

    private Elements() {}

    /** The size of the tag and length that lead this many bytes. */
    public static int headerBytesFor(long length) {
        return length < SMALL_INTEGER ? 1 : length <= 0xFFFF ? 3 : 5;
    }

    /** A header of a size that is at least {@link #headerBytesFor}, in the low bytes of a word. */
    static long headerOf(int headerBytes, int length) {
        return headerBytes == 1 ? length : (long) length << Byte.SIZE | (headerBytes == 3 ? MEDIUM_BYTES : LARGE_BYTES);
    }

    /** Writes {@link #headerOf} and nothing beyond it. Returns the offset of the bytes. */
    static int putHeader(MutableDirectBuffer buffer, int offset, int headerBytes, int length) {
        long header = headerOf(headerBytes, length);
        buffer.putByte(offset, (byte) header);
        for (int i = 1; i < headerBytes; i++) {
            buffer.putByte(offset + i, (byte) (header >> (Byte.SIZE * i)));
        }
        return offset + headerBytes;
    }

    public static int sizeOfLong(long value) {
        return value >= 0 && value < INTEGER - SMALL_INTEGER
                ? 1
                : 2 + (Long.SIZE - Long.numberOfLeadingZeros(value ^ (value >> 63))) / Byte.SIZE;
    }

    /** The tag of an integer of this size. The value's low bytes follow it, up to that size. */
    static byte tagOfLong(long value, int size) {
        return (byte) (size == 1 ? SMALL_INTEGER + value : INTEGER + size - 2);
    }

    public static boolean isLong(MappedBytes buffer, int offset) {
        int tag = buffer.getUnsignedByte(offset);
        return tag >= SMALL_INTEGER && tag < MEDIUM_BYTES;
    }

    public static long getLong(MappedBytes buffer, int offset) {
        int tag = buffer.getUnsignedByte(offset);
        if (tag < INTEGER) {
            return (long) tag - SMALL_INTEGER;
        }
        int unusedBits = Byte.SIZE * (7 - (tag - INTEGER));
        return buffer.getLong(offset + 1) << unusedBits >> unusedBits;
    }

    /** Where the bytes of an element that is not an integer start. */
    public static int bytesOffset(MappedBytes buffer, int offset) {
        int tag = buffer.getUnsignedByte(offset);
        return offset + (tag < SMALL_INTEGER ? 1 : tag == MEDIUM_BYTES ? 3 : 5);
    }

    /** The offset after the element. */
    public static int end(MappedBytes buffer, int offset) {
        int tag = buffer.getUnsignedByte(offset);
        if (tag < SMALL_INTEGER) {
            return offset + 1 + tag;
        }
        if (tag < MEDIUM_BYTES) {
            return offset + (tag < INTEGER ? 1 : 2 + tag - INTEGER);
        }
        return tag == MEDIUM_BYTES
                ? offset + 3 + buffer.getUnsignedShort(offset + 1)
                : offset + 5 + buffer.getInt(offset + 1);
    }

    /** Writes bytes as an element, and returns the offset after it. */
    public static int put(MutableDirectBuffer buffer, int offset, byte[] bytes) {
        int start = putHeader(buffer, offset, headerBytesFor(bytes.length), bytes.length);
        buffer.putBytes(start, bytes);
        return start + bytes.length;
    }

    /** How many elements exactly fill a range of bytes that may be anything; -1 if none do. */
    public static int count(DirectBuffer buffer, int from, int to) {
        int count = 0;
        long at = from;
        for (; at < to; count++) {
            int offset = (int) at;
            int tag = Byte.toUnsignedInt(buffer.getByte(offset));
            if (tag > LARGE_BYTES || (tag >= MEDIUM_BYTES && to - offset < (tag == MEDIUM_BYTES ? 3 : 5))) {
                return -1;
            }
            at += tag < SMALL_INTEGER
                    ? 1L + tag
                    : tag < INTEGER
                            ? 1
                            : tag < MEDIUM_BYTES
                                    ? 2L + tag - INTEGER
                                    : tag == MEDIUM_BYTES
                                            ? 3L + buffer.getChar(offset + 1)
                                            : 5 + Integer.toUnsignedLong(buffer.getInt(offset + 1));
        }
        return at == to ? count : -1;
    }
}
