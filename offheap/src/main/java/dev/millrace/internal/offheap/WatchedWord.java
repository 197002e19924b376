package dev.millrace.internal.offheap;

import org.agrona.UnsafeApi;
import org.agrona.concurrent.AtomicBuffer;

/**
 * A mapped word that a hot path reads with every entry. Its bounds are checked once, here, which takes four dependent
 * loads off each read. So nothing catches a read after the unmap: its holder must keep the mapping pinned.
 */
public final class WatchedWord {
    private final long address;

    public WatchedWord(AtomicBuffer mapped, int offset) {
        address = MappedRegion.addressOf(mapped, offset, Long.BYTES);
    }

    /** A volatile load. */
    public long get() {
        return UnsafeApi.getLongVolatile(null, address);
    }

    /** A plain load, for a caller that has just made an ordered one. After each of those the compiler loads every field again. */
    public long peek() {
        return UnsafeApi.getLong(address);
    }
}
