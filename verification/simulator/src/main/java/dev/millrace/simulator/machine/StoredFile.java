package dev.millrace.simulator.machine;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.agrona.CloseHelper;

/** One file as the device has it, beside the real file, which stands for the page cache. */
final class StoredFile implements Device.Node {
    private static final int PAGE_BYTES = 4096;
    private static final byte[] ZEROS = new byte[PAGE_BYTES];

    // Kept open, because an unlinked file can come back after a power loss.
    private final FileChannel cache;
    private byte[] stored;

    private StoredFile(FileChannel cache, byte[] stored) {
        this.cache = cache;
        this.stored = stored;
    }

    /** A file that has just been created. */
    static StoredFile track(Path path) throws IOException {
        return new StoredFile(FileChannel.open(path), new byte[0]);
    }

    static StoredFile restore(Path path, byte[] content) throws IOException {
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            for (int at = 0; at < content.length; at += PAGE_BYTES) {
                int length = Math.min(PAGE_BYTES, content.length - at);
                if (at + length == content.length || !Arrays.equals(content, at, at + length, ZEROS, 0, length)) {
                    file.write(ByteBuffer.wrap(content, at, length), at);
                }
            }
        }
        return new StoredFile(FileChannel.open(path), content.clone());
    }

    /** Stores every page that this range touches. With delayed allocation, the stored file grows no further than those. */
    void flush(int offset, int length) {
        int end = (int) Math.min(size(), ((long) offset + length + PAGE_BYTES - 1) & -PAGE_BYTES);
        if (stored.length < end) {
            stored = Arrays.copyOf(stored, end);
        }
        read(stored, offset & -PAGE_BYTES, end);
    }

    /** The kernel writes some pages unasked, so the device can hold a page that is neither the flushed nor the latest. */
    void writeBack(SplittableRandom random) {
        stored = afterPowerLoss(random);
    }

    byte[] afterPowerLoss(SplittableRandom random) {
        double survival = Device.survival(random);
        byte[] content = Arrays.copyOf(stored, random.nextDouble() < Math.sqrt(survival) ? size() : stored.length);
        for (int at = 0; at < content.length; at += PAGE_BYTES) {
            if (random.nextDouble() < survival) {
                read(content, at, Math.min(at + PAGE_BYTES, content.length));
            }
        }
        return content;
    }

    private int size() {
        try {
            return Math.toIntExact(cache.size());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void read(byte[] content, int from, int to) {
        try {
            for (int at = from; at < to; ) {
                at += cache.read(ByteBuffer.wrap(content, at, to - at), at);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void close() {
        CloseHelper.close(cache);
    }
}
