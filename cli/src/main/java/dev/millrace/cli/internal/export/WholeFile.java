package dev.millrace.cli.internal.export;

import dev.millrace.cli.internal.shell.Failure;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;

/** A file that is written under a hidden name, and gets its own only once it is whole and on the device. */
final class WholeFile implements Closeable {
    final Path draft;
    private final Path target;

    WholeFile(Path file) throws IOException {
        boolean exists = Files.exists(file);
        if (exists ? !Files.isRegularFile(file) : !Files.isDirectory(file.resolveSibling("."))) {
            throw new Failure("%s cannot be a regular file. Name one in a directory that exists.".formatted(file));
        }
        target = exists ? file.toRealPath() : file;
        draft = Files.createFile(target.resolveSibling(".millrace-" + UUID.randomUUID() + ".unfinished"));
        // For SIGINT and SIGTERM.
        draft.toFile().deleteOnExit();
        if (exists) {
            Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(target));
        }
    }

    void commit() throws IOException {
        try (FileChannel written = FileChannel.open(draft)) {
            written.force(true);
        }
        Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(draft);
    }
}
