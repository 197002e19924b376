package dev.millrace.internal.text;

import org.agrona.DirectBuffer;

/** Copies from a buffer to the heap. It allocates, so hot paths do not use it. */
public final class ByteArrays {
    private ByteArrays() {}

    public static byte[] copyOf(DirectBuffer buffer) {
        return copyOf(buffer, 0, buffer.capacity());
    }

    public static byte[] copyOf(DirectBuffer buffer, int offset, int length) {
        byte[] copy = new byte[length];
        buffer.getBytes(offset, copy);
        return copy;
    }
}
