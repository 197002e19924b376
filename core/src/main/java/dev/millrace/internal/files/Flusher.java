package dev.millrace.internal.files;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.text.ByteArrays;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Flushes a store's files, if anyone relies on that. Once one process has opened the store to sync it, a process that
 * never syncs must flush too: otherwise it would unlink and replace files that the other's promise rests on.
 */
public final class Flusher {
    private final Path directory;
    private final Disk disk;
    private final MappedRegion header;
    private final boolean asked;
    private final boolean inMemory;
    private final @Nullable Object headerKey;
    private volatile long flushedNames;

    public Flusher(Path directory, Disk disk, MappedRegion header, boolean asked, boolean inMemory) {
        this.directory = directory;
        this.disk = disk;
        this.header = header;
        this.asked = asked;
        this.inMemory = inMemory;
        this.headerKey = keyOf(header.path());
    }

    /** Under the catalogue's lock, for the first process that opens the store to sync it: flushes what the others have written so far. */
    public void promise() {
        header.buffer().putLongVolatile(StoreHeader.SYNC_PROMISED_OFFSET, 1);
        if (isActive()) {
            // The other names are sockets, which cannot be flushed, or are not the engine's.
            disk.list(directory).stream()
                    .filter(name -> name.matches("s[0-9]+|(catalogue|values)-[0-9]+"))
                    .forEach(name -> disk.flushTree(directory.resolve(name)));
        }
        flush(directory);
        header.buffer().putLongVolatile(StoreHeader.SYNC_PROMISED_OFFSET, StoreHeader.SYNC_PROMISED);
        flush(header);
    }

    public boolean awaitsPromise() {
        return asked && promised() != StoreHeader.SYNC_PROMISED;
    }

    private long promised() {
        return header.buffer().getLongVolatile(StoreHeader.SYNC_PROMISED_OFFSET);
    }

    /** Whether changes must be made in such a way that what was synced survives a power loss. */
    public boolean isPromised() {
        return asked || promised() != 0;
    }

    /** Whether flushing does anything here. */
    public boolean isActive() {
        return !inMemory && isPromised();
    }

    /** Flushes a file, or the names in a directory. */
    public void flush(Path path) {
        if (isActive()) {
            disk.flush(path);
        }
    }

    public void flush(MappedRegion region) {
        flush(region, 0, region.buffer().capacity());
    }

    public void flush(MappedRegion region, int offset, int length) {
        if (isActive()) {
            region.force(offset, length);
        }
    }

    /**
     * Flushes the start of a new file, and its last page. With delayed allocation, a file's length on the device grows only
     * as far as what has been written back.
     */
    public void flushStart(MappedRegion region, int length) {
        flush(region, 0, length);
        flush(region, region.buffer().capacity() - 1, 1);
    }

    /** Writes all of a file to the device, whatever the kernel takes for clean. */
    public void rewrite(MappedRegion region) {
        region.markDirty();
        flush(region);
    }

    /** Makes sure that the names in the catalogue are on the device, since whoever added one may have died first. */
    public void flushNames() {
        // Both only rise, and recovery relies on each.
        long names = header.buffer().getLongVolatile(StoreHeader.CATALOGUE_OFFSET)
                + header.buffer().getLongVolatile(StoreHeader.FLUSHED_NAMES_OFFSET);
        if (names != flushedNames) {
            flush(header);
            flushedNames = names;
        }
    }

    /** At the first opening, and not at creation, because the creator may have died first. */
    public void flushOwnName() {
        flush(directory);
        try {
            Path parent = directory.toRealPath().getParent();
            // The name of a mount point is not this volume's, and its own may be one that cannot be flushed.
            if (parent != null
                    && Files.isReadable(parent)
                    && Files.getAttribute(parent, "unix:dev").equals(Files.getAttribute(directory, "unix:dev"))) {
                flush(parent);
            }
        } catch (IOException e) {
            throw Failures.ofIo(directory, "inspect", directory, e);
        }
    }

    /** Whether the directory has been removed or moved, even if another store has taken its place. */
    public boolean isStoreGone() {
        return !Objects.equals(headerKey, keyOf(header.path()));
    }

    private @Nullable Object keyOf(Path file) {
        try {
            return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
        } catch (NoSuchFileException gone) {
            return null;
        } catch (IOException e) {
            throw Failures.ofIo(directory, "inspect", file, e);
        }
    }

    /** Throws unless the file that is mapped still has its name. Flushing one that has none succeeds, and saves nothing. */
    public void requireStillNamed(MappedRegion region) {
        byte[] mapped = ByteArrays.copyOf(region.buffer(), 0, FileHeader.BYTES);
        byte[] named = disk.read(region.path(), 0, mapped.length);
        if (named == null || named.length < mapped.length || !FileHeader.hasSameFacts(named, mapped) || isStoreGone()) {
            throw new DamagedStoreException(
                    region.path(), 0, "the file was removed or replaced while it was in use, so nothing can be synced");
        }
    }
}
