package dev.millrace.internal.offheap;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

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

    static void put(MutableDirectBuffer buffer, int offset, CharSequence text) {
        int at = offset;
        for (int i = 0; i < text.length(); i++) {
            int codePoint = codePointAt(text, i);
            int size = sizeOf(codePoint);
            for (int place = 0; place < size; place++) {
                buffer.putByte(at++, byteOf(codePoint, size, place));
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

    /** For text that takes a byte for each character. */
    static void putSingleBytes(byte[] bytes, int offset, CharSequence text, int length) {
        for (int i = 0; i < length; i++) {
            char unit = text.charAt(i);
            bytes[offset + i] = (byte) (unit < 0x80 ? unit : '?');
        }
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
