package dev.millrace.internal.files;

import dev.millrace.DamagedStoreException;
import dev.millrace.Holdback;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.StoreFullException;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Exceptions that several parts of the engine throw. */
public final class Failures {
    private Failures() {}

    public static MillraceException ofIo(Path store, String operation, Path path, IOException cause) {
        String detail = String.valueOf(cause.getMessage());
        if (detail.contains(textOfNoSpace()) || detail.contains("quota exceeded")) {
            return new StoreFullException(store);
        }
        String message = cause instanceof AccessDeniedException
                ? "Cannot %s %s: permission denied. Run as the store's owner, or create the store with group access."
                        .formatted(operation, path)
                : "Cannot %s %s: %s. Check the file system and this process's limits on files and mappings."
                        .formatted(operation, path, cause);
        return new MillraceException(Reason.IO, message, cause);
    }

    // Java gives an error's text and not its number, and the text is in the process's language.
    private static String textOfNoSpace() {
        try (FileChannel alwaysFull = FileChannel.open(Path.of("/dev/full"), StandardOpenOption.WRITE)) {
            alwaysFull.write(ByteBuffer.allocate(1), 0);
        } catch (FileSystemException | ClosedByInterruptException cannotAsk) {
            // English is the best guess.
        } catch (IOException noSpace) {
            return String.valueOf(noSpace.getMessage());
        }
        return "No space left";
    }

    public static MillraceException deleted(String what) {
        return new MillraceException(
                Reason.DELETED, "The %s has been deleted. Look it up or create it again.".formatted(what));
    }

    public static IllegalStateException closed(String what) {
        return new IllegalStateException("The %s is closed. Open a new one.".formatted(what));
    }

    public static DamagedStoreException missing(Path file) {
        return new DamagedStoreException(file, 0, "the file is missing");
    }

    /** The words of a record that must be intact. */
    public static long[] intact(TwinRecord record, MappedRegion region) {
        long[] words = record.read();
        if (words == null) {
            throw new DamagedStoreException(region.path(), record.offset(), "a record fails its checksum");
        }
        return words;
    }

    public static MillraceException breaksOrder(String what, String remedy) {
        return new MillraceException(
                MillraceException.Reason.BREAKS_ORDER,
                "%s would break the order of this group's keys. %s".formatted(what, remedy));
    }

    public static IllegalStateException emptyEntry() {
        return new IllegalStateException("An entry needs at least one field. Put one before you commit.");
    }

    public static MillraceException oversized(long bytes, int mostBytes, String stream) {
        return new MillraceException(
                MillraceException.Reason.TOO_LARGE,
                "An entry of %d bytes or more is over the limit of %d for %s. Split the entry or raise maxEntryBytes, which a cluster holds to 4 MiB."
                        .formatted(bytes, mostBytes, stream));
    }

    public static MillraceException tooLargeForCluster(int mostBytes) {
        return new MillraceException(
                MillraceException.Reason.TOO_LARGE,
                "In a cluster, an entry or a batch can have %d bytes of names and values. Split it."
                        .formatted(mostBytes));
    }

    public static MillraceException clustered(String what, String remedy) {
        return new MillraceException(
                MillraceException.Reason.CLUSTERED,
                "This store belongs to a cluster, so %s. %s".formatted(what, remedy));
    }

    public static MillraceException heldBack(Holdback held, String stream) {
        return new MillraceException(
                MillraceException.Reason.BACK_PRESSURED,
                "%s holds back %s of %s, which is more than the store has free. %s, or free some space."
                        .formatted(
                                held.describeHolder(),
                                Units.size(held.bytes()),
                                stream,
                                held.kind() == Holdback.Kind.KEPT_KEYS
                                        ? "Raise maxKeptKeys"
                                        : "Let it catch up, remove it"));
    }
}
