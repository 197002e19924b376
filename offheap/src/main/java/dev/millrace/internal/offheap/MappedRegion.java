package dev.millrace.internal.offheap;

import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.IoUtil;
import org.agrona.concurrent.UnsafeBuffer;

/** A whole file, mapped. Its buffer may be touched only while a reference is held. */
public final class MappedRegion extends RefCounted {
    public static final int PAGE_BYTES = 4096;

    private final IoFailures failures;
    private final Path path;
    private final MappedByteBuffer mapping;
    private final UnsafeBuffer buffer;

    // The compiler drops a load whose value goes nowhere, even a volatile one.
    @SuppressWarnings("unused")
    private volatile int touched;

    MappedRegion(IoFailures failures, Path path, MappedByteBuffer mapping) {
        this.failures = failures;
        this.path = path;
        this.mapping = mapping;
        this.buffer = new UnsafeBuffer(mapping);
        Mappings.add(1);
    }

    public Path path() {
        return path;
    }

    public UnsafeBuffer buffer() {
        return buffer;
    }

    /** A view with a position of its own. */
    public ByteBuffer newByteBuffer() {
        return mapping.duplicate();
    }

    /** Writes this range to the device. Forcing more than is needed makes every page in it fault again. */
    public void force(int offset, int length) {
        if (length == 0) {
            return;
        }
        try {
            mapping.force(offset, length);
        } catch (UncheckedIOException e) {
            // The error may be for any page of the file.
            markDirty();
            throw failures.of("flush", path, Objects.requireNonNull(e.getCause()));
        }
    }

    /** Has the next flush write every page. Linux takes a page that it failed to write for clean, and would skip it. */
    public void markDirty() {
        for (int page = 0; page + Integer.BYTES <= buffer.capacity(); page += PAGE_BYTES) {
            buffer.getAndAddInt(page, 0);
        }
    }

    /** Takes the page faults of reading this range now, on this thread. */
    public void touchForReading(int offset, int length) {
        int sum = 0;
        for (int page = offset; page < offset + length; page += PAGE_BYTES) {
            sum += buffer.getInt(page);
        }
        touched = sum;
    }

    /** Takes the page faults of writing this range now. It changes nothing, even if another thread writes there. */
    public void touchForWriting(int offset, int length) {
        for (int page = offset; page < offset + length; page += PAGE_BYTES) {
            buffer.compareAndSetInt(page, 0, 0);
        }
    }

    @Override
    protected void free() {
        // A stray use then fails a bounds check instead of crashing the JVM.
        buffer.wrap(new byte[0]);
        IoUtil.unmap(mapping);
        Mappings.add(-1);
    }

    @Override
    public String toString() {
        return path.toString();
    }

    /** The address of a range of an off-heap buffer, once its bounds have been checked. */
    public static long addressOf(DirectBuffer offHeap, int offset, int length) {
        offHeap.boundsCheck(offset, length);
        if (offHeap.byteArray() != null) {
            throw new IllegalArgumentException("Only off-heap memory stays at one address.");
        }
        return offHeap.addressOffset() + offset;
    }
}
