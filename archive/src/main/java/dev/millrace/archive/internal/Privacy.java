package dev.millrace.archive.internal;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/** Makes an archive's files no more open than its store: for their owner, and for the store's group if it is shared with that. */
public record Privacy(boolean isShared, int gid) {
    public static Privacy like(Path storeFile) throws IOException {
        return new Privacy(Files.getPosixFilePermissions(storeFile).contains(PosixFilePermission.GROUP_WRITE), (Integer)
                Files.getAttribute(storeFile, "unix:gid"));
    }

    /** Opens a file for writing, and creates it if need be. */
    FileChannel open(Path file) throws IOException {
        FileChannel channel = FileChannel.open(
                file,
                Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        restrict(file, "rw-------", "rw-rw----");
        return channel;
    }

    /** Creates an empty file, unless it is there. */
    public Path touch(Path file) throws IOException {
        open(file).close();
        return file;
    }

    /** Creates a directory, or closes one that is there to others. */
    public Path directory(Path directory) throws IOException {
        Files.createDirectories(
                directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        restrict(directory, "rwx------", "rwxrwx---");
        return directory;
    }

    private void restrict(Path path, String alone, String shared) {
        try {
            if (isShared) {
                Files.setAttribute(path, "unix:gid", gid);
            }
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(isShared ? shared : alone));
        } catch (IOException staysAsItWasCreated) {
            // It is another member's, or its file system has no modes.
        }
    }
}
