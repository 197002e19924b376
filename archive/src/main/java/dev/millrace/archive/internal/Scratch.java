package dev.millrace.archive.internal;

import java.nio.ByteBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Off-heap room for one block, which grows for a large entry. Its memory goes with the object. */
final class Scratch {
    // A cursor reads whole words, and the word after the last record.
    private static final int SLACK = 64;

    final UnsafeBuffer buffer = new UnsafeBuffer();
    ByteBuffer bytes = ByteBuffer.allocateDirect(0);

    /** If it must grow, what it held is lost. */
    ByteBuffer withRoomFor(int length) {
        if (bytes.capacity() < length + SLACK) {
            bytes = ByteBuffer.allocateDirect(length + length / 8 + SLACK);
            buffer.wrap(bytes);
        }
        return bytes.clear();
    }
}
