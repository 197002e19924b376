package dev.millrace.internal.index;

import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.offheap.Disk;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A file that is written a piece at a time, and gets its header last. Closing it before it has its name discards it. */
final class NewFile implements AutoCloseable {
    static final int PIECE_BYTES = 32 << 10;

    private final Disk disk;
    private final Path file;
    private final Path temporary;
    private final UnsafeBuffer piece;
    private long written = FileHeader.BYTES;
    private int filled;

    /** It borrows {@code scratch}, of {@link #PIECE_BYTES}. */
    NewFile(Disk disk, Path file, byte[] scratch) {
        this.disk = disk;
        this.file = file;
        this.piece = new UnsafeBuffer(scratch);
        temporary = file.resolveSibling(Disk.TEMPORARY_PREFIX
                + Long.toHexString(ThreadLocalRandom.current().nextLong()));
        disk.create(temporary, new byte[0], 0);
    }

    /** For a file of nothing but words. */
    void putLong(long word) {
        piece.putLong(filled, word);
        advance(Long.BYTES);
    }

    void put(DirectBuffer source, int length) {
        for (int offset = 0; offset < length; ) {
            int count = Math.min(length - offset, PIECE_BYTES - filled);
            piece.putBytes(filled, source, offset, count);
            offset += count;
            advance(count);
        }
    }

    private void advance(int count) {
        filled += count;
        if (filled == PIECE_BYTES) {
            write(piece.byteArray());
        }
    }

    private void write(byte[] bytes) {
        disk.write(temporary, written, bytes);
        written += bytes.length;
        filled = 0;
    }

    long length() {
        return written + filled;
    }

    /** Returns where it is for now, so that it can be flushed. */
    Path finish(FileHeader kind, long... facts) {
        write(Arrays.copyOf(piece.byteArray(), filled));
        disk.write(
                temporary,
                0,
                kind.newHead(FileHeader.BYTES, Math.toIntExact(written), facts).byteArray());
        return temporary;
    }

    void publish() {
        disk.rename(temporary, file);
    }

    @Override
    public void close() {
        disk.delete(temporary);
    }
}
