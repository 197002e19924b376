package dev.millrace.archive.internal;

import dev.millrace.Name;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Keeps a second archiver, under another label or on another machine, out of a stream's directory. */
public final class Claim implements AutoCloseable {
    // Closing any channel to a file would drop this process's lock on it.
    private static final Set<Path> HELD_HERE = ConcurrentHashMap.newKeySet();

    private final Path file;
    private @Nullable FileChannel channel;

    public Claim(Path directory) throws IOException {
        file = directory.toRealPath().resolve(".lock");
        if (!HELD_HERE.add(file)) {
            throw taken(directory);
        }
        try {
            channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            if (channel.tryLock() == null) {
                throw taken(directory);
            }
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    private static IllegalArgumentException taken(Path directory) {
        return new IllegalArgumentException(
                "Another archiver is writing to %s. Give each label and each machine an archive of its own."
                        .formatted(Name.of(directory.toString())));
    }

    @Override
    public void close() {
        CloseHelper.quietClose(channel);
        HELD_HERE.remove(file);
    }
}
