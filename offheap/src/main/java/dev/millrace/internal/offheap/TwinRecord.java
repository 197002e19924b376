package dev.millrace.internal.offheap;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.AtomicBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Several words that change together. Readers take no lock; writers must exclude each other.
 *
 * <pre>
 * +---------+----------------------+---------------------+
 * | version | even copy | checksum | odd copy | checksum |      all 64-bit; a checksum covers version and copy
 * +---------+----------------------+---------------------+
 * </pre>
 *
 * <p>Crash: a writer fills the copy that is not in use and then raises the version, so one that dies changes nothing.
 */
public final class TwinRecord {
    private final AtomicBuffer buffer;
    private final int offset;
    private final int words;

    public TwinRecord(AtomicBuffer buffer, int offset, int words) {
        this.buffer = buffer;
        this.offset = offset;
        this.words = words;
    }

    public static int bytesFor(int words) {
        return Long.BYTES * (1 + 2 * (words + 1));
    }

    public int offset() {
        return offset;
    }

    /** The version, for a hot path. */
    public WatchedWord watchVersion() {
        return new WatchedWord(buffer, offset);
    }

    /** Rises with each write, from 1. */
    public long version() {
        // Acquire: pairs with the release in write.
        return buffer.getLongAcquire(offset);
    }

    /** Writes a first version into a file that is still being put together, with plain stores: it may be an array. */
    public static void initialise(MutableDirectBuffer head, int offset, int words, long... values) {
        writeCopy(head, offset, 1, Arrays.copyOf(values, words));
        head.putLong(offset, 1);
    }

    /** Writes these values as the first words. The rest stay as they are, since a later release may have set them. */
    public void write(long... values) {
        long[] all = Objects.requireNonNullElseGet(read(), () -> new long[words]);
        System.arraycopy(values, 0, all, 0, values.length);
        long version = version() + 1;
        VarHandle.storeStoreFence();
        writeCopy(buffer, offset, version, all);
        // Release: pairs with the acquire in version.
        buffer.putLongRelease(offset, version);
    }

    private static void writeCopy(MutableDirectBuffer buffer, int offset, long version, long[] values) {
        int copy = copyOffset(offset, values.length, version);
        for (int i = 0; i < values.length; i++) {
            buffer.putLong(copy + i * Long.BYTES, values[i]);
        }
        buffer.putLong(copy + values.length * Long.BYTES, checksum(version, values));
    }

    /** The words; null if they fail their checksum. */
    public long @Nullable [] read() {
        while (true) {
            long version = version();
            long[] values = readCopy(version);
            VarHandle.loadLoadFence();
            if (version() == version) {
                return values;
            }
        }
    }

    /** The words before the latest write, for recovery from a torn one; null if they fail their checksum. */
    public long @Nullable [] readPrevious() {
        return readCopy(version() - 1);
    }

    /** Goes back to {@link #readPrevious}. Nobody else may be using the record. */
    public void undoWrite() {
        buffer.putLongVolatile(offset, version() - 1);
    }

    private long @Nullable [] readCopy(long version) {
        int copy = copyOffset(version);
        long[] values = new long[words];
        for (int i = 0; i < words; i++) {
            values[i] = buffer.getLong(copy + i * Long.BYTES);
        }
        return version > 0 && buffer.getLong(copy + words * Long.BYTES) == checksum(version, values) ? values : null;
    }

    private int copyOffset(long version) {
        return copyOffset(offset, words, version);
    }

    private static int copyOffset(int offset, int words, long version) {
        return offset + Long.BYTES * (1 + (int) (version & 1) * (words + 1));
    }

    private static long checksum(long version, long[] values) {
        ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * (values.length + 1)).order(ByteOrder.LITTLE_ENDIAN);
        bytes.putLong(version);
        for (long value : values) {
            bytes.putLong(value);
        }
        CRC32C crc = new CRC32C();
        crc.update(bytes.array());
        return crc.getValue();
    }
}
