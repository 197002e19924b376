package dev.millrace.internal.durability;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileSpan;
import dev.millrace.internal.offheap.MappedRegion;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * The file {@code seal}, which the last process to use a stream leaves and the next removes. It says that everything was
 * flushed, and holds checksums of the words that change by CAS and so cannot carry their own.
 *
 * <pre>
 * for each span of at most a page:  path length u16, path from the stream's directory, offset i32, length i32, CRC32C i32
 * CRC32C of all the above, i32      all big-endian
 * </pre>
 */
final class Seal {
    private static final String FILE_NAME = "seal";

    private final StoreContext store;
    private final Path directory;
    private final Path file;

    Seal(StoreContext store, Path directory) {
        this.store = store;
        this.directory = directory;
        this.file = directory.resolve(FILE_NAME);
    }

    boolean exists() {
        return Files.exists(file);
    }

    void write(List<FileSpan> spans) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            for (FileSpan span : spans) {
                byte[] content = read(span.file(), span.from(), span.to() - span.from());
                for (int at = 0; at < content.length; at += MappedRegion.PAGE_BYTES) {
                    int length = Math.min(MappedRegion.PAGE_BYTES, content.length - at);
                    out.writeUTF(directory.relativize(span.file()).toString());
                    out.writeInt(span.from() + at);
                    out.writeInt(length);
                    out.writeInt(checksum(content, at, length));
                }
            }
            out.writeInt(checksum(bytes.toByteArray(), 0, bytes.size()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // Not flushed: a seal that is lost or torn only means that recovery runs.
        store.disk().replace(file, bytes.toByteArray(), false);
    }

    /** Returns whether there is a whole seal, and throws if the files no longer match it. */
    boolean verify() {
        byte[] bytes = store.disk().read(file, 0, Integer.MAX_VALUE);
        int end = bytes == null ? -1 : bytes.length - Integer.BYTES;
        if (bytes == null || end <= 0 || ByteBuffer.wrap(bytes).getInt(end) != checksum(bytes, 0, end)) {
            return false;
        }
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes, 0, end))) {
            while (in.available() > 0) {
                verifySpan(directory.resolve(in.readUTF()), in.readInt(), in.readInt(), in.readInt());
            }
            return true;
        } catch (DamagedStoreException e) {
            // A read-only opening holds no lock, so a writable one may have removed the seal and gone to work.
            if (Arrays.equals(bytes, store.disk().read(file, 0, Integer.MAX_VALUE))) {
                throw e;
            }
            return false;
        } catch (IOException e) {
            throw new DamagedStoreException(file, 0, "it cannot be read as a seal");
        }
    }

    private void verifySpan(Path sealed, int offset, int length, int expected) {
        if (!sealed.normalize().startsWith(directory.normalize()) || offset < 0 || length < 0) {
            throw new DamagedStoreException(file, 0, "it names a place outside its stream");
        }
        byte[] content = read(sealed, offset, length);
        if (content.length != length || checksum(content, 0, length) != expected) {
            throw new DamagedStoreException(
                    sealed,
                    offset,
                    "the %d bytes from here have changed since the stream was closed".formatted(length));
        }
    }

    /** The removal must be on the device before anything that the seal covers can change there. */
    void remove(boolean mayHaveBeenRemoved) {
        if ((store.disk().delete(file) || mayHaveBeenRemoved) && !store.space().isInMemory()) {
            store.disk().flush(directory);
        }
    }

    private byte[] read(Path sealed, int offset, int length) {
        byte[] content = store.disk().read(sealed, offset, length);
        if (content == null) {
            throw Failures.missing(sealed);
        }
        return content;
    }

    private static int checksum(byte[] bytes, int offset, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, offset, length);
        return (int) crc.getValue();
    }
}
