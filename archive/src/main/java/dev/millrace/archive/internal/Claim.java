package dev.millrace.archive.internal;

import dev.millrace.Name;
import dev.millrace.internal.offheap.kernel.LockFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Keeps a second archiver, under another label or on another machine, out of a stream's directory. */
public final class Claim implements AutoCloseable {
    private final LockFile file;

    public Claim(Path directory) throws IOException {
        Path path = directory.resolve(".lock");
        Files.write(path, new byte[0], StandardOpenOption.CREATE);
        file = LockFile.open(path, false);
        try {
            if (file.tryLock(0, 1) == null) {
                throw new IllegalArgumentException(
                        "Another archiver is writing to %s. Give each label and each machine an archive of its own."
                                .formatted(Name.of(directory.toString())));
            }
        } catch (RuntimeException e) {
            file.close();
            throw e;
        }
    }

    @Override
    public void close() {
        file.close();
    }
}
