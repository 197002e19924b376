package dev.millrace.internal.files;

import dev.millrace.internal.offheap.Disk;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Short texts beside a group's or a reader's files: {@code <seat>.error} and {@code <ordinal>.reason}, in UTF-8. */
public final class Notes {
    private static final int MOST_CHARACTERS = 1000;

    private final Disk disk;
    private final Path directory;
    private final String suffix;

    public Notes(Disk disk, Path directory, String suffix) {
        this.disk = disk;
        this.directory = directory;
        this.suffix = suffix;
    }

    public void write(long key, String text) {
        disk.replace(fileOf(key), encode(text), false);
    }

    public static byte[] encode(String text) {
        return text.substring(0, Math.min(text.length(), MOST_CHARACTERS)).getBytes(StandardCharsets.UTF_8);
    }

    public @Nullable String read(long key) {
        byte[] bytes = disk.read(fileOf(key), 0, 4 * MOST_CHARACTERS);
        return bytes == null || bytes.length == 0 ? null : new String(bytes, StandardCharsets.UTF_8);
    }

    public void delete(long key) {
        disk.delete(fileOf(key));
    }

    private Path fileOf(long key) {
        return directory.resolve(key + suffix);
    }
}
