package dev.millrace.archive.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.agrona.CloseHelper;

/**
 * One file of an archive, open for reading. It throws {@link DamagedStoreException}, with the entries that are lost.
 *
 * <pre>
 * +--------+----------+---------------+-----------------+------------+
 * | blocks | contents | length of i32 | checksum of i32 | "mrarchv2" |     little-endian; CRC32C
 * +--------+----------+---------------+-----------------+------------+
 * </pre>
 */
public final class PartFile implements AutoCloseable {
    static final int TRAILER_BYTES = 16;
    static final long MAGIC = ByteBuffer.wrap("mrarchv2".getBytes(US_ASCII))
            .order(ByteOrder.LITTLE_ENDIAN)
            .getLong();

    // It ends in 1, its table has no producers, and its blocks have the records of 0.2.0.
    private static final long FIRST_MAGIC = MAGIC - (1L << 56);
    private static final int MOST_CONTENTS_BYTES = 1 << 20;

    private final Path path;
    private final Part part;
    private final FileChannel channel;
    private final Contents contents;
    private boolean isFirstFormat;

    public PartFile(Path stream, Part part) {
        this.path = part.in(stream);
        this.part = part;
        FileChannel opened = null;
        try {
            channel = opened = FileChannel.open(path);
            contents = readContents();
        } catch (IOException | IllegalArgumentException e) {
            CloseHelper.quietClose(opened);
            throw damage(
                    stream,
                    part,
                    e instanceof NoSuchFileException ? "it is missing" : "it cannot be read (" + e.getMessage() + ")");
        }
    }

    public static DamagedStoreException damage(Path stream, Part part, String problem) {
        return lost(part.in(stream), 0, problem, part);
    }

    private static DamagedStoreException lost(Path file, long offset, String problem, Part entries) {
        return new DamagedStoreException(
                file,
                offset,
                "%s. It held the entries number %d to %d, up to ID %s"
                        .formatted(problem, entries.firstOrdinal(), entries.lastOrdinal(), entries.lastId()));
    }

    private Contents readContents() throws IOException {
        long end = channel.size() - TRAILER_BYTES;
        ByteBuffer trailer = read(ByteBuffer.allocate(TRAILER_BYTES).order(ByteOrder.LITTLE_ENDIAN), end);
        int length = trailer.getInt();
        int checksum = trailer.getInt();
        long magic = trailer.getLong();
        if ((magic != MAGIC && magic != FIRST_MAGIC) || length < 0 || length > MOST_CONTENTS_BYTES) {
            throw new IOException("it is cut short, or from a later release");
        }
        ByteBuffer table = read(ByteBuffer.allocate(length), end - length);
        if (checksumOf(table, new CRC32C()) != checksum) {
            throw new IOException("its table fails its checksum");
        }
        isFirstFormat = magic == FIRST_MAGIC;
        Contents found = Contents.decode(table.array(), !isFirstFormat);
        if (!found.part().equals(part)) {
            throw new IOException("it has another file's name");
        }
        return found;
    }

    private ByteBuffer read(ByteBuffer target, long offset) throws IOException {
        while (target.hasRemaining()) {
            if (offset < 0 || channel.read(target, offset + target.position()) < 0) {
                throw new IOException("it is cut short");
            }
        }
        return target.flip();
    }

    /** It leaves the buffer as it was. */
    static int checksumOf(ByteBuffer bytes, CRC32C crc) {
        crc.reset();
        crc.update(bytes);
        bytes.rewind();
        return (int) crc.getValue();
    }

    public Contents contents() {
        return contents;
    }

    boolean isFirstFormat() {
        return isFirstFormat;
    }

    /** Reads a block's frame into {@code target}, and checks it. */
    void readBlock(int index, ByteBuffer target, CRC32C crc) {
        Contents.Block block = contents.blocks().get(index);
        String problem = "a block fails its checksum";
        try {
            if (checksumOf(read(target.clear().limit(block.bytes()), block.offset()), crc) == block.checksum()) {
                return;
            }
        } catch (ClosedByInterruptException e) {
            throw new MillraceException(
                    MillraceException.Reason.INTERRUPTED, "The read was interrupted. Seek to go on.", e);
        } catch (IOException e) {
            problem = "a block cannot be read (" + e.getMessage() + ")";
        }
        throw blockDamage(index, problem);
    }

    DamagedStoreException blockDamage(int index, String problem) {
        Contents.Block block = contents.blocks().get(index);
        long first = index == 0
                ? part.firstOrdinal()
                : contents.blocks().get(index - 1).lastOrdinal() + 1;
        return lost(path, block.offset(), problem, new Part(first, block.lastOrdinal(), block.lastId()));
    }

    @Override
    public void close() {
        CloseHelper.quietClose(channel);
    }
}
