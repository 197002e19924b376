package dev.millrace.internal.append.request;

import dev.millrace.DamagedStoreException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * The bytes of a stream's file {@code keys}.
 *
 * <pre>
 * last ordinal replayed i64, keys ever added i64
 * for each key: ordinal i64, ms u64, sequence u64, producer length i32, producer, key length i32, key
 * CRC32C of all the above, i32
 * </pre>
 */
final class KeyFile {
    static final int EMPTY_BYTES = 2 * Long.BYTES + Integer.BYTES;

    record Row(long ordinal, StreamId id, AppendRequest.Key key) {}

    record Saved(long replayedUpTo, long added, List<Row> rows) {}

    private KeyFile() {}

    static int bytesOf(AppendRequest.Key key) {
        return 3 * Long.BYTES
                + 2 * Integer.BYTES
                + key.producer().toBytes().length
                + key.value().toBytes().length;
    }

    @SuppressWarnings("ByteBufferBackingArray") // Each buffer is a whole array.
    static byte[] encode(Saved saved) {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        file.writeBytes(allocate(2 * Long.BYTES)
                .putLong(saved.replayedUpTo)
                .putLong(saved.added)
                .array());
        for (Row row : saved.rows) {
            byte[] producer = row.key.producer().toBytes();
            byte[] key = row.key.value().toBytes();
            ByteBuffer bytes = allocate(3 * Long.BYTES + 2 * Integer.BYTES + producer.length + key.length);
            bytes.putLong(row.ordinal).putLong(row.id.millis()).putLong(row.id.sequence());
            bytes.putInt(producer.length).put(producer).putInt(key.length).put(key);
            file.writeBytes(bytes.array());
        }
        file.writeBytes(allocate(Integer.BYTES)
                .putInt(checksum(file.toByteArray(), file.size()))
                .array());
        return file.toByteArray();
    }

    static Saved decode(Path path, byte[] file) {
        ByteBuffer bytes = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);
        int end = file.length - Integer.BYTES;
        if (end < 2 * Long.BYTES || bytes.getInt(end) != checksum(file, end)) {
            throw new DamagedStoreException(path, 0, "the idempotency keys fail their checksum");
        }
        Saved saved = new Saved(bytes.getLong(), bytes.getLong(), new ArrayList<>());
        while (bytes.position() < end) {
            saved.rows.add(new Row(
                    bytes.getLong(),
                    new StreamId(bytes.getLong(), bytes.getLong()),
                    new AppendRequest.Key(readName(bytes), readName(bytes))));
        }
        return saved;
    }

    private static Name readName(ByteBuffer bytes) {
        byte[] name = new byte[bytes.getInt()];
        bytes.get(name);
        return Name.of(name);
    }

    private static ByteBuffer allocate(int length) {
        return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static int checksum(byte[] file, int length) {
        CRC32C crc = new CRC32C();
        crc.update(file, 0, length);
        return (int) crc.getValue();
    }
}
