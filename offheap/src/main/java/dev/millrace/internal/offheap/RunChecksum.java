package dev.millrace.internal.offheap;

import static dev.millrace.internal.offheap.RecordLayout.ALIGNMENT;
import static dev.millrace.internal.offheap.RecordLayout.BODY_OFFSET;
import static dev.millrace.internal.offheap.RecordLayout.CHECKSUM_OFFSET;
import static dev.millrace.internal.offheap.RecordLayout.lengthOf;
import static org.agrona.BufferUtil.ARRAY_BASE_OFFSET;

import java.util.zip.CRC32C;
import org.agrona.BitUtil;
import org.agrona.DirectBuffer;
import org.agrona.UnsafeApi;

/**
 * Checks a run of small records in one pass, which costs a fraction of a pass for each. For one thread.
 *
 * <p>A CRC register that is fed its own value becomes zero, and zeros keep it so. In a copy of the run, the gap between
 * two bodies is therefore overwritten to cancel the first body, if its checksum is right, and to start the next afresh:
 *
 * <pre>
 * stored   | body | padding | word | checksum | body |
 * copy     | body | register | zeros | RESTART | body |
 * </pre>
 *
 * One wrong body or checksum leaves a remainder that no later bytes remove.
 */
public final class RunChecksum {
    private static final int RUN_BYTES = 4096;
    // Fed to a register of zero, this leaves all ones, from which every CRC32C starts.
    private static final int RESTART = 0x641F_6454;

    private final CRC32C crc = new CRC32C();
    private final byte[] copy = new byte[RUN_BYTES];

    /** Whether records of this size are checked faster in runs than where they lie. */
    public static boolean suits(int word) {
        return lengthOf(word) <= RUN_BYTES / 8;
    }

    /**
     * The end of the whole records that lie within a few KiB from {@code offset}, if all are sound. Otherwise {@code
     * offset}, as also when the copy raced with the writer; then check them one by one.
     */
    public int soundUntil(DirectBuffer buffer, int offset, long firstOrdinal) {
        int length = Math.min(RUN_BYTES, buffer.capacity() - offset);
        buffer.getBytes(offset, copy, 0, length);
        int runBytes = cancelBodies(copy, length, (int) firstOrdinal);
        crc.reset();
        crc.update(copy, BODY_OFFSET, runBytes);
        return crc.getValue() == 0 ? offset + runBytes : offset;
    }

    /** Returns the size of the whole records. The loop's own test keeps each access inside the copy. */
    private static int cancelBodies(byte[] run, int length, int firstOrdinal) {
        long lastHeader = ARRAY_BASE_OFFSET + length - BODY_OFFSET;
        long record = ARRAY_BASE_OFFSET;
        long header = UnsafeApi.getLong(run, record);
        for (int ordinal = firstOrdinal; ; ordinal++) {
            int word = (int) header;
            long bodyEnd = record + lengthOf(word);
            long next = BitUtil.align(bodyEnd, (long) ALIGNMENT);
            if (word < 0 || lengthOf(word) <= BODY_OFFSET || next > lastHeader) {
                return (int) (record - ARRAY_BASE_OFFSET);
            }
            int register = ~((int) (header >>> Integer.SIZE) ^ word ^ ordinal);
            header = UnsafeApi.getLong(run, next);
            UnsafeApi.putLong(run, bodyEnd, Integer.toUnsignedLong(register));
            UnsafeApi.putInt(run, next + CHECKSUM_OFFSET, RESTART);
            record = next;
        }
    }
}
