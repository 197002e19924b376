package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.offheap.Disk;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A small file that is replaced whole, and is one {@link Checked} record. */
public final class CheckedFile {
    private CheckedFile() {}

    public static void write(Disk disk, Path file, byte[] content) {
        Path directory = Objects.requireNonNull(file.getParent());
        disk.createDirectory(directory);
        disk.replace(file, Checked.toBytes(content), true);
        List.of(directory, directory.resolve("..")).forEach(disk::flush);
    }

    /** Null if there is none. */
    public static byte @Nullable [] read(Disk disk, Path file) {
        byte[] whole = disk.read(file, 0, Integer.MAX_VALUE);
        if (whole == null) {
            return null;
        }
        byte[] content = Checked.read(whole, packet -> Arrays.copyOf(whole, packet.remaining()));
        if (content == null) {
            throw new Refused("%s is damaged. Replace this member with 'millrace cluster seed'.".formatted(file));
        }
        return content;
    }

    public static int checksum(byte[] content) {
        return Checked.checksum(content, content.length);
    }
}
