package dev.millrace.internal.offheap;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** Unsigned 64-bit numbers in 7-bit groups, lowest first. The top bit of a byte says that another follows. */
public final class Varints {
    public static final int MOST_BYTES = 10;

    private static final long MORE_BITS = 0x8080_8080_8080_8080L;
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Varints() {}

    /** Returns the offset after it. */
    public static int put(MutableDirectBuffer buffer, int offset, long value) {
        int at = offset;
        long rest = value;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            buffer.putByte(at++, (byte) (rest | 0x80));
        }
        buffer.putByte(at, (byte) rest);
        return at + 1;
    }

    /** As above, and it may change the bytes up to {@link #MOST_BYTES} from the offset. */
    public static int put(byte[] bytes, int offset, long value) {
        if (value >>> 56 != 0) {
            LONGS.set(bytes, offset, spread(value) | MORE_BITS);
            return putLast(bytes, offset + Long.BYTES, value >>> 56);
        }
        int size = sizeOf(value);
        LONGS.set(bytes, offset, toWord(value, size));
        return offset + size;
    }

    /** The bytes of a value that takes {@code size}, eight at most, lowest first. */
    public static long toWord(long value, int size) {
        return spread(value) | (MORE_BITS & ~(-1L << (Byte.SIZE * (size - 1))));
    }

    private static int putLast(byte[] bytes, int offset, long topByte) {
        bytes[offset] = (byte) topByte;
        bytes[offset + 1] = 1;
        return offset + sizeOf(topByte);
    }

    /** The low 56 bits, seven in each byte. */
    private static long spread(long value) {
        long halves = (value & 0xFFF_FFFFL) | (value & 0xFF_FFFF_F000_0000L) << 4;
        long quarters = (halves & 0x0000_3FFF_0000_3FFFL) | (halves & 0x0FFF_C000_0FFF_C000L) << 2;
        return (quarters & 0x007F_007F_007F_007FL) | (quarters & 0x3F80_3F80_3F80_3F80L) << 1;
    }

    public static long get(DirectBuffer buffer, int offset) {
        long value = 0;
        for (int i = 0; i < MOST_BYTES; i++) {
            byte group = buffer.getByte(offset + i);
            value |= (group & 0x7FL) << (7 * i);
            if (group >= 0) {
                break;
            }
        }
        return value;
    }

    public static int sizeOf(long value) {
        return (70 - Long.numberOfLeadingZeros(value | 1)) / 7;
    }
}
