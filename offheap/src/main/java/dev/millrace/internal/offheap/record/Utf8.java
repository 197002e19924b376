package dev.millrace.internal.offheap.record;

import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/** Encodes text as {@code String.getBytes(UTF_8)} does, straight into a buffer. */
public final class Utf8 {
    private Utf8() {}

    public static long lengthOf(CharSequence text) {
        long length = 0;
        for (int i = 0; i < text.length(); i++) {
            int codePoint = codePointAt(text, i);
            int size = sizeOf(codePoint);
            length += size;
            i += size >> 2;
        }
        return length;
    }

    /** Writes no more than {@code length} bytes, even if the text has changed since it was measured. */
    static void put(byte @Nullable [] array, long address, int length, CharSequence text) {
        int at = 0;
        for (int i = 0; i < text.length(); i++) {
            int codePoint = codePointAt(text, i);
            int size = sizeOf(codePoint);
            for (int place = 0; place < size; place++) {
                UnsafeApi.putByte(array, address + Objects.checkIndex(at++, length), byteOf(codePoint, size, place));
            }
            i += size >> 2;
        }
    }

    /** Whether the text would be encoded as these bytes. */
    public static boolean matches(DirectBuffer bytes, CharSequence text) {
        int at = 0;
        for (int i = 0; i < text.length(); i++) {
            int codePoint = codePointAt(text, i);
            int size = sizeOf(codePoint);
            for (int place = 0; place < size; place++) {
                if (at == bytes.capacity() || bytes.getByte(at++) != byteOf(codePoint, size, place)) {
                    return false;
                }
            }
            i += size >> 2;
        }
        return at == bytes.capacity();
    }

    private static byte byteOf(int codePoint, int size, int place) {
        int bits = codePoint >> (6 * (size - 1 - place));
        return (byte) (size == 1 ? bits : place == 0 ? 0xF00 >> size | bits : 0x80 | (bits & 0x3F));
    }

    /** Writes a byte for each character, and returns whether that was right. */
    static boolean tryPutAscii(byte[] array, int offset, CharSequence text, int length) {
        int all = 0;
        for (int i = 0; i < length; i++) {
            char unit = text.charAt(i);
            all |= unit;
            array[offset + i] = (byte) unit;
        }
        return all < 0x80;
    }

    /** The text as a {@link FieldType#SHORT_TEXT}, or -1 if it is not one. */
    public static long pack(CharSequence text) {
        int length = text.length();
        if (length > Long.BYTES) {
            return -1;
        }
        long packed = 0;
        int all = 0;
        for (int i = 0; i < length; i++) {
            char unit = text.charAt(i);
            all |= unit | (unit - 1);
            packed |= (long) unit << (Byte.SIZE * i);
        }
        return (all & ~0x7F) == 0 ? packed : -1;
    }

    private static int codePointAt(CharSequence text, int index) {
        char unit = text.charAt(index);
        if (!Character.isSurrogate(unit)) {
            return unit;
        }
        int codePoint = Character.codePointAt(text, index);
        return codePoint == unit ? '?' : codePoint;
    }

    private static int sizeOf(int codePoint) {
        return codePoint < 0x80 ? 1 : codePoint < 0x800 ? 2 : codePoint < 0x1_0000 ? 3 : 4;
    }
}
