package dev.millrace.internal.files;

import static java.nio.file.attribute.PosixFilePermissions.asFileAttribute;
import static java.nio.file.attribute.PosixFilePermissions.fromString;

import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.threads.Independent;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Writes the files of a store's copy, for a backup, a salvage, an upgrade or a new member. Each is private. The caller flushes them. */
public final class FileCopier {
    private final Path target;

    // A kept segment must stay one file with the log's own, or a later delete would not reach it.
    private final Map<Object, Path> copiedLinks = new HashMap<>();

    public FileCopier(Path target) {
        this.target = target.normalize();
    }

    /** Whether a file of this name is still being written, and means nothing. */
    public static boolean isUnfinished(String name) {
        return name.startsWith(Disk.TEMPORARY_PREFIX) || name.matches("keeping|keys\\.saving");
    }

    /** Copies a file that is not changing. {@code name} is its path from the store's directory. */
    public void copy(Path file, Path name) {
        try (FileChannel content = FileChannel.open(file)) {
            Path earlier = (Integer) Files.getAttribute(file, "unix:nlink") > 1
                    ? copiedLinks.putIfAbsent(Files.getAttribute(file, "fileKey"), name)
                    : null;
            if (earlier == null) {
                write(name, content);
            } else {
                Files.createLink(placeFor(name), target.resolve(earlier));
            }
        } catch (IOException e) {
            throw Failures.ofIo(target, "copy", file, e);
        }
    }

    public void write(Path name, ReadableByteChannel content) throws IOException {
        try (FileChannel copy = FileChannel.open(
                placeFor(name),
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                asFileAttribute(fromString("rw-------")))) {
            Channels.newInputStream(content).transferTo(Channels.newOutputStream(copy));
        }
    }

    /** Flushes all that is in a store's directory. */
    public static void flush(Path store) {
        Disk disk = StoreDirectory.disk(store, false, false);
        Independent.sideBySide(disk.list(store), name -> disk.flushTree(store.resolve(name)));
        disk.flush(store);
    }

    private Path placeFor(Path name) throws IOException {
        Path file = target.resolve(name).normalize();
        if (!file.startsWith(target)) {
            throw new IOException("a file's name leads out of the store");
        }
        Files.createDirectories(file.getParent(), asFileAttribute(fromString("rwx------")));
        return file;
    }
}
