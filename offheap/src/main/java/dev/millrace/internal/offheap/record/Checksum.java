package dev.millrace.internal.offheap.record;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.agrona.BufferUtil;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/** A running CRC32C of memory whose bounds the caller has checked. For one thread, and it allocates nothing. */
final class Checksum {
    private static final int PIECE_BYTES = 8192;
    private static final ByteBuffer TEMPLATE = ByteBuffer.allocateDirect(PIECE_BYTES);

    private final CRC32C crc = new CRC32C();

    // CRC32C reads off-heap memory only through a ByteBuffer, and one for each mapping would be garbage. So this one is
    // moved.
    private final ByteBuffer window = TEMPLATE.duplicate();

    Checksum reset() {
        crc.reset();
        return this;
    }

    Checksum add(long address, int length) {
        int done = 0;
        for (; length - done > PIECE_BYTES; done += PIECE_BYTES) {
            addPiece(address + done, PIECE_BYTES);
        }
        addPiece(address + done, length - done);
        return this;
    }

    private void addPiece(long address, int length) {
        UnsafeApi.putLong(window, BufferUtil.BYTE_BUFFER_ADDRESS_FIELD_OFFSET, address);
        crc.update(window.clear().limit(length));
    }

    /** From an address in Agrona's sense. */
    Checksum add(byte @Nullable [] array, long address, int length) {
        if (array == null) {
            return add(address, length);
        }
        crc.update(array, (int) (address - BufferUtil.ARRAY_BASE_OFFSET), length);
        return this;
    }

    Checksum add(byte[] bytes, int length) {
        crc.update(bytes, 0, length);
        return this;
    }

    Checksum addInt(int value) {
        for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
            crc.update(value >>> shift);
        }
        return this;
    }

    int value() {
        return (int) crc.getValue();
    }
}
