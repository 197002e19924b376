package dev.millrace.internal.locks;

import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.Flusher;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.files.StoreFormat;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.LockFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The lock file {@code open/lock}, where each stream that is mapped has its {@link Presence} from format 2 on. The kernel and
 * the JDK both search a file's locks in turn, so thousands of these would slow every role if they were in the store's own.
 */
public final class StreamLocks implements AutoCloseable {
    private final Path store;
    private final Disk disk;
    private final Flusher flusher;
    private final StoreFormat format;
    private @Nullable LockFile file;

    public StreamLocks(Path store, Disk disk, Flusher flusher, StoreFormat format) {
        this.flusher = flusher;
        this.store = store;
        this.disk = disk;
        this.format = format;
    }

    /** Null in format 1, since 0.1.0 would not look here. */
    synchronized @Nullable LockFile file() {
        if (file == null && format.version() > 1) {
            Path directory = store.resolve("open");
            Path path = directory.resolve(StoreDirectory.LOCK_FILE_NAME);
            if (!Files.exists(path)) {
                disk.createDirectory(directory);
                disk.create(path, new byte[0], 0);
                List.of(path, directory, store).forEach(flusher::flush);
            }
            try {
                file = LockFile.open(path);
            } catch (IOException e) {
                throw Failures.ofIo(store, "open", path, e);
            }
        }
        return file;
    }

    @Override
    public synchronized void close() {
        if (file != null) {
            file.close();
            file = null;
        }
    }
}
