package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.offheap.Disk;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A small file that is replaced whole, and ends in its CRC32C. */
public final class CheckedFile {
    private CheckedFile() {}

    public static void write(Disk disk, Path file, byte[] content) {
        Path directory = Objects.requireNonNull(file.getParent());
        disk.createDirectory(directory);
        disk.replace(
                file,
                ByteBuffer.allocate(content.length + Integer.BYTES)
                        .put(content)
                        .putInt(checksum(content))
                        .array(),
                true);
        List.of(directory, directory.resolve("..")).forEach(disk::flush);
    }

    /** Null if there is none. */
    public static byte @Nullable [] read(Disk disk, Path file) {
        byte[] whole = disk.read(file, 0, Integer.MAX_VALUE);
        if (whole == null) {
            return null;
        }
        byte[] content = Arrays.copyOf(whole, Math.max(0, whole.length - Integer.BYTES));
        if (whole.length < Integer.BYTES || ByteBuffer.wrap(whole).getInt(content.length) != checksum(content)) {
            throw new Refused("%s is damaged. Replace this member with 'millrace cluster seed'.".formatted(file));
        }
        return content;
    }

    public static int checksum(byte[] content) {
        CRC32C crc = new CRC32C();
        crc.update(content);
        return (int) crc.getValue();
    }
}
