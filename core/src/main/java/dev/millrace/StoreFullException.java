package dev.millrace;

import java.io.Serial;
import java.nio.file.Path;
import java.util.Locale;

/** The file system has no room for more entries. Reading, acknowledging and trimming still work. */
public final class StoreFullException extends MillraceException {
    @Serial
    private static final long serialVersionUID = 1;

    /** The file system that holds {@code directory} is full. */
    public StoreFullException(Path directory) {
        super(
                Reason.FULL,
                "The file system that holds %s is full. Trim or delete a stream, or free some space, then try again."
                        .formatted(directory));
    }

    /** As {@link #StoreFullException(Path)}, with the bytes that were needed and those that entries may still take. */
    public StoreFullException(Path directory, long neededBytes, long freeBytes) {
        super(
                Reason.FULL,
                String.format(
                        Locale.ROOT,
                        "The file system that holds %s is full: %,d bytes are needed, and %,d are free for entries. Trim or delete a stream, free some space or send less at once.",
                        directory,
                        neededBytes,
                        freeBytes));
    }
}
