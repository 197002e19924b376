package dev.millrace.internal.group.pending;

import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.platform.FileHeader;
import dev.millrace.internal.platform.MappedFiles;
import dev.millrace.internal.platform.StoreContext;
import dev.millrace.internal.platform.Words;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One file of a pending list, {@code <rank>.pel}: the slots of one range of ordinals. A full chunk has them all. A packed
 * one has only those that were still pending, in order. Ranges double from 512 ordinals up to 32,768.
 *
 * <pre>
 * header facts: group serial, chunk rank, a random word that tells this file from others of its name, 1 if packed
 *  64 announced      the group's chunk list has been told of this file
 *  72 superseded     set before anything is frozen, linked as its successor, or unlinked
 *  80 has released   set before any slot becomes RELEASED or DEAD
 * 128 slots:  0 state | 8 deliveries - 1, i32 | 12 ordinal - the range's first, i32 (packed only) | 16 id ms | 24 id sequence
 * </pre>
 *
 * <p>Owner: anyone, by CAS on the state. Whoever is about to make a slot a record writes its ID first; all write the same.
 */
public final class PendingChunk extends MappedFiles.Member {
    public static final String SUFFIX = ".pel";
    public static final String SUCCESSOR_SUFFIX = ".next";

    private static final int ANNOUNCED_OFFSET = 64;
    private static final int SUPERSEDED_OFFSET = 72;
    private static final int HAS_RELEASED_OFFSET = 80;
    private static final int SLOTS_OFFSET = 128;
    private static final int SLOT_BYTES = 32;
    private static final int REDELIVERIES = 8;
    private static final int PLACE = 12;
    private static final int ID_MILLIS = 16;
    private static final int ID_SEQUENCE = 24;

    private static final int SMALLEST_SHIFT = 9;
    private static final int LARGEST_SHIFT = 15;
    private static final int GROWING_CHUNKS = LARGEST_SHIFT - SMALLEST_SHIFT;
    private static final long CROWDED_NS = TimeUnit.MILLISECONDS.toNanos(500);

    private final UnsafeBuffer buffer;
    private final long identity;
    private final boolean packed;
    private final long firstOrdinal;
    private final long endOrdinal;
    private final int slotCount;
    private volatile long flushedFingerprint;
    private volatile long crowdedAtNs = System.nanoTime() - CROWDED_NS;

    public PendingChunk(long rank, MappedRegion region) {
        super(rank, region);
        buffer = region.buffer();
        identity = identityOf(buffer);
        packed = FileHeader.fact(buffer, 3) != 0;
        firstOrdinal = firstOrdinalOf(rank);
        endOrdinal = firstOrdinalOf(rank + 1);
        slotCount = (buffer.capacity() - SLOTS_OFFSET) / SLOT_BYTES;
    }

    public static long rankOf(long ordinal) {
        return ordinal >>> LARGEST_SHIFT != 0
                ? GROWING_CHUNKS + (ordinal >>> LARGEST_SHIFT)
                : Long.SIZE - Long.numberOfLeadingZeros(ordinal >>> SMALLEST_SHIFT);
    }

    public static long firstOrdinalOf(long rank) {
        if (rank > GROWING_CHUNKS) {
            return (rank - GROWING_CHUNKS) << LARGEST_SHIFT;
        }
        return rank == 0 ? 0 : 1L << (SMALLEST_SHIFT - 1 + rank);
    }

    static int fullSlotCount(long rank) {
        return (int) (firstOrdinalOf(rank + 1) - firstOrdinalOf(rank));
    }

    public static boolean isLargest(long rank) {
        return rank > GROWING_CHUNKS;
    }

    public static int lengthFor(int slots) {
        return SLOTS_OFFSET + slots * SLOT_BYTES;
    }

    static byte[] newFullHead(int format, long group, long rank) {
        return newHead(format, SLOTS_OFFSET, fullSlotCount(rank), group, rank, false)
                .byteArray();
    }

    /** A whole packed file with a FREE slot for each of these ordinals. */
    static byte[] newPackedFile(int format, long group, long rank, long[] ordinals) {
        UnsafeBuffer file = newHead(format, lengthFor(ordinals.length), ordinals.length, group, rank, true);
        for (int slot = 0; slot < ordinals.length; slot++) {
            file.putInt(offsetOf(slot) + PLACE, (int) (ordinals[slot] - firstOrdinalOf(rank)));
        }
        return file.byteArray();
    }

    private static UnsafeBuffer newHead(int format, int headBytes, int slots, long group, long rank, boolean packed) {
        return FileHeader.PENDING.newHead(
                format,
                headBytes,
                lengthFor(slots),
                group,
                rank,
                ThreadLocalRandom.current().nextLong(),
                packed ? 1 : 0);
    }

    static long identityOf(DirectBuffer head) {
        return FileHeader.fact(head, 2);
    }

    public long identity() {
        return identity;
    }

    public boolean isPacked() {
        return packed;
    }

    public int slotCount() {
        return slotCount;
    }

    long firstOrdinal() {
        return firstOrdinal;
    }

    long endOrdinal() {
        return endOrdinal;
    }

    public boolean covers(long ordinal) {
        return ordinal >= firstOrdinal && ordinal < endOrdinal;
    }

    /** The first slot whose ordinal is not below this one; {@link #slotCount} if there is none. */
    public int slotFrom(long ordinal) {
        if (!packed) {
            return (int) Math.max(0, Math.min(ordinal - firstOrdinal, slotCount));
        }
        int lowest = 0;
        int end = slotCount;
        while (lowest < end) {
            int middle = (lowest + end) >>> 1;
            if (ordinalOf(middle) < ordinal) {
                lowest = middle + 1;
            } else {
                end = middle;
            }
        }
        return lowest;
    }

    /** The slot of an ordinal that this chunk covers, or -1. */
    public int slotOf(long ordinal) {
        if (!packed) {
            return (int) (ordinal - firstOrdinal);
        }
        int slot = slotFrom(ordinal);
        return slot < slotCount && ordinalOf(slot) == ordinal ? slot : -1;
    }

    public long ordinalOf(int slot) {
        return firstOrdinal + (packed ? buffer.getInt(offsetOf(slot) + PLACE) : slot);
    }

    public long state(int slot) {
        return buffer.getLongVolatile(offsetOf(slot));
    }

    boolean compareAndSetState(int slot, long expected, long state) {
        noteIfReleased(state);
        return buffer.compareAndSetLong(offsetOf(slot), expected, state);
    }

    /** For a slot that nobody else can be using yet. */
    public void setState(int slot, long state) {
        noteIfReleased(state);
        // Release: pairs with the volatile load in state.
        buffer.putLongRelease(offsetOf(slot), state);
    }

    private void noteIfReleased(long state) {
        if (SlotState.kind(state) == SlotState.RELEASED || SlotState.kind(state) == SlotState.DEAD) {
            markMayHaveReleased();
        }
    }

    public void markMayHaveReleased() {
        if (!mayHaveReleased()) {
            buffer.putLongVolatile(HAS_RELEASED_OFFSET, 1);
        }
    }

    boolean mayHaveReleased() {
        return buffer.getLongVolatile(HAS_RELEASED_OFFSET) != 0;
    }

    public int redeliveries(int slot) {
        return buffer.getIntVolatile(offsetOf(slot) + REDELIVERIES);
    }

    public void setRedeliveries(int slot, int redeliveries) {
        buffer.putIntVolatile(offsetOf(slot) + REDELIVERIES, redeliveries);
    }

    boolean compareAndSetRedeliveries(int slot, int expected, int redeliveries) {
        return buffer.compareAndSetInt(offsetOf(slot) + REDELIVERIES, expected, redeliveries);
    }

    public long idMillis(int slot) {
        return buffer.getLong(offsetOf(slot) + ID_MILLIS);
    }

    public long idSequence(int slot) {
        return buffer.getLong(offsetOf(slot) + ID_SEQUENCE);
    }

    void setId(int slot, long millis, long sequence) {
        buffer.putLong(offsetOf(slot) + ID_MILLIS, millis);
        buffer.putLong(offsetOf(slot) + ID_SEQUENCE, sequence);
    }

    boolean isAnnounced() {
        return buffer.getLongVolatile(ANNOUNCED_OFFSET) != 0;
    }

    void markAnnounced() {
        buffer.putLongVolatile(ANNOUNCED_OFFSET, 1);
    }

    /** While false, this file has its chunk's name and no successor, and nobody need ask the file system. */
    public boolean isSuperseded() {
        return buffer.getLongVolatile(SUPERSEDED_OFFSET) != 0;
    }

    void markSuperseded() {
        buffer.putLongVolatile(SUPERSEDED_OFFSET, 1);
    }

    /** Under the group's lock. Flushing even a clean file can cost a trip to the device, and there may be thousands. */
    public void flushIfChanged(StoreContext store, int endSlot) {
        long fingerprint = 1;
        for (int slot = 0; slot < endSlot; slot++) {
            fingerprint = Words.mix(fingerprint, state(slot) + redeliveries(slot));
        }
        if (fingerprint != flushedFingerprint) {
            if (flushedFingerprint == 0) {
                store.flushStart(region(), lengthFor(endSlot));
            } else {
                store.flush(region(), 0, lengthFor(endSlot));
            }
            flushedFingerprint = fingerprint;
        }
    }

    /** Notes that most slots are records, so that a long pending list is not counted again at every new chunk. */
    public void noteCrowded() {
        crowdedAtNs = System.nanoTime();
    }

    public boolean wasCrowdedLately() {
        return System.nanoTime() - crowdedAtNs < CROWDED_NS;
    }

    private static int offsetOf(int slot) {
        return SLOTS_OFFSET + slot * SLOT_BYTES;
    }
}
