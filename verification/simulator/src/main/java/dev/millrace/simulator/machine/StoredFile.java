package dev.millrace.simulator.machine;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.NavigableMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.agrona.CloseHelper;

/** One file as the device has it, beside the real file, which stands for the page cache. */
final class StoredFile implements Device.Node {
    private static final int PAGE_BYTES = 4096;
    private static final int SECTOR_BYTES = 512;
    private static final byte[] ZEROS = new byte[PAGE_BYTES];

    // Kept open, because an unlinked file can come back after a power loss.
    private final FileChannel cache;
    // What the pages held whose flush failed. Linux writes one again only once something is stored to it.
    private final NavigableMap<Integer, byte[]> dropped = new TreeMap<>();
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
    void flush(int offset, int length, boolean fails) {
        int end = (int) Math.min(size(), ((long) offset + length + PAGE_BYTES - 1) & -PAGE_BYTES);
        if (stored.length < end && !fails) {
            stored = Arrays.copyOf(stored, end);
        }
        for (int at = offset & -PAGE_BYTES; at < end; at += PAGE_BYTES) {
            if (fails) {
                dropped.put(at, pageAt(at));
            } else if (isDirty(at)) {
                read(stored, at, Math.min(at + PAGE_BYTES, end));
            }
        }
    }

    void dirtied(int offset, int length) {
        dropped.subMap(offset & -PAGE_BYTES, offset + length).clear();
    }

    private boolean isDirty(int page) {
        if (dropped.containsKey(page) && !Arrays.equals(dropped.get(page), pageAt(page))) {
            dropped.remove(page);
        }
        return !dropped.containsKey(page);
    }

    private byte[] pageAt(int page) {
        ByteBuffer bytes = ByteBuffer.allocate(PAGE_BYTES);
        try {
            cache.read(bytes, page);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.array();
    }

    /** The kernel writes some pages unasked, so the device can hold a page that is neither the flushed nor the latest. */
    void writeBack(SplittableRandom random) {
        stored = afterPowerLoss(random);
    }

    byte[] afterPowerLoss(SplittableRandom random) {
        double survival = Device.survival(random);
        byte[] content = Arrays.copyOf(stored, random.nextDouble() < Math.sqrt(survival) ? size() : stored.length);
        // A device writes only a sector whole.
        int unit = survival == 0.5 && random.nextBoolean() ? SECTOR_BYTES : PAGE_BYTES;
        for (int at = 0; at < content.length; at += unit) {
            if (random.nextDouble() < survival && isDirty(at & -PAGE_BYTES)) {
                read(content, at, Math.min(at + unit, content.length));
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
