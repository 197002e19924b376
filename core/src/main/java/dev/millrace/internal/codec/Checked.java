package dev.millrace.internal.codec;

import java.nio.ByteBuffer;
import java.util.function.Function;
import java.util.zip.CRC32C;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A checked record: a packet that is not empty, and its checksum. A file is one record, or several that each follow their length.
 *
 * <pre>
 * +-----------------------------+--------+--------------------+
 * | varint length, if several   | packet | CRC32C, big-endian |
 * +-----------------------------+--------+--------------------+
 * </pre>
 */
public final class Checked {
    public static final int CHECKSUM_BYTES = Integer.BYTES;

    // Room for the longest name. The limit keeps a search through damaged bytes quick.
    private static final int MOST_BYTES_AMONG_SEVERAL = 1 << 17;

    private Checked() {}

    public static byte[] toBytes(PacketWriter packet) {
        return toBytes(packet.toBytes());
    }

    public static byte[] toBytes(byte[] packet) {
        return ByteBuffer.allocate(packet.length + CHECKSUM_BYTES)
                .put(packet)
                .putInt(checksum(packet, packet.length))
                .array();
    }

    /** Adds a record to a file of several. */
    public static PacketWriter appendTo(PacketWriter file, PacketWriter packet) {
        return file.put(toBytes(packet));
    }

    /** What {@code decoder} makes of the packet; null if the record is absent, fails its checksum or is malformed. */
    public static <T> @Nullable T read(byte @Nullable [] record, Function<PacketReader, T> decoder) {
        int length = record == null ? 0 : record.length - CHECKSUM_BYTES;
        if (record == null || length <= 0 || ByteBuffer.wrap(record).getInt(length) != checksum(record, length)) {
            return null;
        }
        try {
            return decoder.apply(new PacketReader(new UnsafeBuffer(record), 0, length));
        } catch (IllegalArgumentException malformed) {
            return null;
        }
    }

    /** As {@link #read}, for the next of several. After null, {@code file} has not moved: skip a byte to look for the next. */
    public static <T> @Nullable T next(PacketReader file, Function<PacketReader, T> decoder) {
        PacketReader ahead = file.copy();
        T decoded;
        try {
            file.copy().below(MOST_BYTES_AMONG_SEVERAL);
            decoded = read(ahead.bytes(), decoder);
        } catch (IllegalArgumentException cutShort) {
            return null;
        }
        if (decoded != null) {
            file.skip(ahead.offset() - file.offset());
        }
        return decoded;
    }

    /** The CRC32C of the first {@code length} bytes. */
    public static int checksum(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }
}
