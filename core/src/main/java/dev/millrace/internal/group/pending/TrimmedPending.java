package dev.millrace.internal.group.pending;

import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.internal.offheap.Disk;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The file {@code trimmed}: the IDs of the latest 65,536 entries that were trimmed while they were pending. Each is its ms and
 * sequence, in a ring. It is never flushed.
 */
public final class TrimmedPending {
    private static final int CAPACITY = 1 << 16;
    private static final int ROW_BYTES = 2 * Long.BYTES;

    private TrimmedPending() {}

    public static void note(Chunks chunks, long idMillis, long idSequence) {
        Disk disk = chunks.log().store().disk();
        long number = chunks.control().countTrimmedId();
        byte[] row = ByteBuffer.allocate(ROW_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(idMillis)
                .putLong(idSequence)
                .array();
        try {
            if (!Files.exists(fileOf(chunks))) {
                disk.create(fileOf(chunks), new byte[0], 0);
            }
            disk.write(fileOf(chunks), Math.floorMod(number, CAPACITY) * (long) ROW_BYTES, row);
        } catch (StoreFullException stillCounted) {
            // Consumers must be able to go on, or nothing frees the disk.
        }
    }

    /** In order of ID. */
    public static List<StreamId> read(Chunks chunks) {
        byte[] bytes = chunks.log().store().disk().read(fileOf(chunks), 0, CAPACITY * ROW_BYTES);
        ByteBuffer rows = ByteBuffer.wrap(bytes == null ? new byte[0] : bytes).order(ByteOrder.LITTLE_ENDIAN);
        return IntStream.range(0, rows.capacity() / ROW_BYTES)
                .map(row -> row * ROW_BYTES)
                .mapToObj(at -> new StreamId(rows.getLong(at), rows.getLong(at + Long.BYTES)))
                .filter(id -> !id.equals(StreamId.MIN))
                .sorted()
                .distinct()
                .toList();
    }

    private static Path fileOf(Chunks chunks) {
        return chunks.directory().resolve("trimmed");
    }
}
