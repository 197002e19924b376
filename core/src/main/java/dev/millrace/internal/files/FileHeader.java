package dev.millrace.internal.files;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.text.ByteArrays;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The first 64 bytes of each of a store's mapped files. They never change.
 *
 * <pre>
 * 0       8        12         16            24                 64
 * +-------+--------+----------+-------------+------------------+
 * | magic | format | checksum | file length | five 64-bit facts |      checksum: CRC32C of bytes 16 to 63
 * +-------+--------+----------+-------------+------------------+
 * </pre>
 */
public enum FileHeader {
    STORE("millrace"),
    STREAM("mrstream"),
    SEGMENT("mrsegmnt"),
    GROUP("mrgroup_"),
    PENDING("mrpendng"),
    LANE("mrlane__"),
    SEATS("mrseats_"),
    GATES("mrgates_"),
    POSITION("mrpositn"),
    NODE("mrnode__"),
    SHARES("mrshares"),
    VALUES("mrvalues"),
    RUN("mrindex_"),
    KEY_TABLE("mrlatest"),
    TIMERS("mrtimers"),
    INBOX("mrinbox_");

    /** What the engine reads and writes. A file that an upgrade had no need to change still has its earlier number. */
    public static final int FORMAT = 3;

    public static final int BYTES = 64;

    private static final int FORMAT_OFFSET = 8;
    private static final int CHECKSUM_OFFSET = 12;
    private static final int LENGTH_OFFSET = 16;
    private static final int FACTS_OFFSET = 24;

    private final long magic;

    FileHeader(String magic) {
        this.magic = ByteBuffer.wrap(magic.getBytes(StandardCharsets.US_ASCII))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
    }

    /** The first {@code headBytes} of a new file, for the caller to complete. */
    public UnsafeBuffer newHead(int headBytes, int fileLength, long... facts) {
        UnsafeBuffer head = new UnsafeBuffer(new byte[headBytes]);
        head.putLong(0, magic);
        head.putInt(FORMAT_OFFSET, FORMAT);
        head.putLong(LENGTH_OFFSET, fileLength);
        for (int i = 0; i < facts.length; i++) {
            head.putLong(FACTS_OFFSET + i * Long.BYTES, facts[i]);
        }
        head.putInt(CHECKSUM_OFFSET, checksum(head));
        return head;
    }

    public static long fact(DirectBuffer file, int index) {
        return file.getLong(FACTS_OFFSET + index * Long.BYTES);
    }

    /** Whether a file, however damaged, has the checksum that goes with these facts. */
    public boolean vouchesFor(DirectBuffer file, long... facts) {
        return file.getInt(CHECKSUM_OFFSET)
                == newHead(BYTES, file.capacity(), facts).getInt(CHECKSUM_OFFSET);
    }

    static boolean hasSameFacts(byte[] one, byte[] other) {
        return Arrays.equals(one, FACTS_OFFSET, BYTES, other, FACTS_OFFSET, BYTES);
    }

    /** Maps a file of this kind whose first facts must be {@code expectedFacts}; null if there is no file. */
    public @Nullable MappedRegion map(Disk disk, Path file, long... expectedFacts) {
        MappedRegion region = disk.map(file);
        if (region != null) {
            try {
                check(file, region.buffer(), expectedFacts);
            } catch (RuntimeException | Error e) {
                region.close();
                throw e;
            }
        }
        return region;
    }

    /** As {@link #map}, for a file whose absence is damage. */
    public MappedRegion mapExisting(Disk disk, Path file, long... expectedFacts) {
        MappedRegion region = map(disk, file, expectedFacts);
        if (region == null) {
            throw Failures.missing(file);
        }
        return region;
    }

    private void check(Path path, DirectBuffer file, long[] expectedFacts) {
        if (file.capacity() < BYTES) {
            throw new DamagedStoreException(path, file.capacity(), "the file ends inside its header");
        }
        if (file.getLong(0) != magic) {
            throw new DamagedStoreException(path, 0, "it does not start as this kind of file should");
        }
        int format = file.getInt(FORMAT_OFFSET);
        if (format > FORMAT) {
            throw new MillraceException(
                    MillraceException.Reason.NEWER_FORMAT,
                    "%s is in format %d, and this release reads up to format %d. Upgrade Millrace."
                            .formatted(path, format, FORMAT));
        }
        if (format < 1 || file.getInt(CHECKSUM_OFFSET) != checksum(file)) {
            throw new DamagedStoreException(path, FORMAT_OFFSET, "its header fails its checksum");
        }
        if (file.getLong(LENGTH_OFFSET) != file.capacity()) {
            throw new DamagedStoreException(
                    path, file.capacity(), "it should be %d bytes long".formatted(file.getLong(LENGTH_OFFSET)));
        }
        for (int i = 0; i < expectedFacts.length; i++) {
            if (fact(file, i) != expectedFacts[i]) {
                throw new DamagedStoreException(
                        path, FACTS_OFFSET + (long) i * Long.BYTES, "it belongs somewhere else");
            }
        }
    }

    private static int checksum(DirectBuffer file) {
        CRC32C crc = new CRC32C();
        crc.update(ByteArrays.copyOf(file, LENGTH_OFFSET, BYTES - LENGTH_OFFSET));
        return (int) crc.getValue();
    }
}
