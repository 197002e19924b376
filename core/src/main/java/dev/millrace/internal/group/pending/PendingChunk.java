package dev.millrace.internal.group.pending;

import static dev.millrace.internal.group.slot.SlotLayout.ID_MILLIS;
import static dev.millrace.internal.group.slot.SlotLayout.ID_SEQUENCE;
import static dev.millrace.internal.group.slot.SlotLayout.PLACE;
import static dev.millrace.internal.group.slot.SlotLayout.REDELIVERIES;
import static dev.millrace.internal.group.slot.SlotLayout.offsetOf;

import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.MappedFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.slot.ChangeWatch;
import dev.millrace.internal.group.slot.SlotLayout;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.threads.Words;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.agrona.DirectBuffer;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One file of a pending list, {@code <rank>.pel}: the slots of one range of ordinals. A full chunk has them all. A packed
 * one has only those that were still pending, in order. Ranges double from 512 ordinals up to 32,768.
 *
 * <pre>
 * header facts: group serial, chunk rank, a random word that tells this file from others of its name, 1 if packed,
 *               and the number of slots
 *  64 announced      the group's chunk list has been told of this file
 *  72 superseded     set before anything is frozen, linked as its successor, or unlinked
 *  80 has released   set before any slot becomes RELEASED, DEAD or ORDERED
 * 88   changed       a {@link ChangeWatch} word, with a bit for each 1,024 ordinals: see {@link PendingCount}
 * 128  slots: see {@link SlotLayout}
 * then a {@link DueIndex}, and in a packed chunk an i32 chain for each slot
 * </pre>
 */
public final class PendingChunk extends MappedFiles.Member {
    public static final String SUFFIX = ".pel";
    public static final String SUCCESSOR_SUFFIX = ".next";

    private static final int ANNOUNCED_OFFSET = 64;
    private static final int SUPERSEDED_OFFSET = 72;
    private static final int HAS_RELEASED_OFFSET = 80;
    private static final int CHANGED_OFFSET = 88;

    /** How many ordinals share a bit in the word of changes. */
    static final int BLOCK_SLOTS = 1024;

    private static final int SMALLEST_SHIFT = 9;
    private static final int LARGEST_SHIFT = 15;
    private static final int GROWING_CHUNKS = LARGEST_SHIFT - SMALLEST_SHIFT;
    private static final long CROWDED_NS = TimeUnit.MILLISECONDS.toNanos(500);

    private final UnsafeBuffer buffer;
    private final long address;
    private final long identity;
    private final boolean packed;
    private final long firstOrdinal;
    private final long endOrdinal;
    private final int slotCount;
    private final int chainsOffset;
    private final int chainStride;
    private final DueIndex index;
    private volatile long flushedFingerprint;
    private volatile long crowdedAtNs = System.nanoTime() - CROWDED_NS;

    public PendingChunk(long rank, MappedRegion region) {
        super(rank, region);
        buffer = region.buffer();
        identity = identityOf(buffer);
        packed = FileHeader.fact(buffer, 3) != 0;
        firstOrdinal = firstOrdinalOf(rank);
        endOrdinal = firstOrdinalOf(rank + 1);
        slotCount = (int) FileHeader.fact(buffer, 4);
        buffer.boundsCheck(0, offsetOf(slotCount));
        address = buffer.addressOffset();
        index = new DueIndex(buffer, slotCount);
        chainsOffset = packed ? lengthFor(slotCount, false) : offsetOf(0) + PLACE;
        chainStride = packed ? Integer.BYTES : SlotLayout.BYTES;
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

    public static int lengthFor(int slots, boolean packed) {
        return offsetOf(slots) + DueIndex.bytesFor(slots) + (packed ? slots * Integer.BYTES : 0);
    }

    static int fullLength(long rank) {
        return lengthFor(fullSlotCount(rank), false);
    }

    static byte[] newFullHead(long group, long rank) {
        return newHead(fullSlotCount(rank), group, rank, false).byteArray();
    }

    /** A whole packed file with a FREE slot for each of these ordinals. */
    static byte[] newPackedFile(long group, long rank, long[] ordinals) {
        UnsafeBuffer file = newHead(ordinals.length, group, rank, true);
        for (int slot = 0; slot < ordinals.length; slot++) {
            file.putInt(offsetOf(slot) + PLACE, (int) (ordinals[slot] - firstOrdinalOf(rank)));
        }
        return file.byteArray();
    }

    private static UnsafeBuffer newHead(int slots, long group, long rank, boolean packed) {
        int length = lengthFor(slots, packed);
        return FileHeader.PENDING.newHead(
                packed ? length : SlotLayout.FIRST_OFFSET,
                length,
                group,
                rank,
                ThreadLocalRandom.current().nextLong(),
                packed ? 1 : 0,
                slots);
    }

    /** Fills in the index of a file that was put together from its slots alone. */
    public static void buildIndex(UnsafeBuffer file) {
        int slots = (int) FileHeader.fact(file, 4);
        DueIndex index = new DueIndex(file, slots);
        for (int slot = 0; slot < slots; slot++) {
            index.add(slot, file.getLong(offsetOf(slot)));
        }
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

    /** Of a slot of a full chunk. */
    public long addressOf(long ordinal) {
        return address + offsetOf(Objects.checkIndex(slotOf(ordinal), slotCount));
    }

    /** After the CAS that changed a record. It looks at both bits, since whoever set the first may have stopped there. */
    public void noteChanged(long ordinal, GroupControl control) {
        long block = ChangeWatch.bitOf(blockOf(ordinal, firstOrdinal));
        if ((UnsafeApi.getLongVolatile(null, address + CHANGED_OFFSET) & block) == 0
                || !control.isMarkedChanged(rank())) {
            markChanged(block);
            control.markChanged(rank());
        }
    }

    static int blockOf(long ordinal, long firstOfChunk) {
        return (int) (ordinal - firstOfChunk) / BLOCK_SLOTS;
    }

    void addTo(Tally tally, long from, long to) {
        for (int slot = slotFrom(from), end = slotFrom(to); slot < end; ) {
            long state = stateInBounds(slot);
            int first = slot++;
            while (slot < end && stateInBounds(slot) == state) {
                slot++;
            }
            if (SlotState.isRecord(state)) {
                tally.add(state, slot - first, ordinalOf(first), ordinalOf(slot - 1));
            }
        }
    }

    /** Passes over the slots that are neither frozen nor to be claimed before {@code order}, and returns the ordinal after them. */
    long skipClaimedLater(long from, long to, long order) {
        for (int slot = slotFrom(from), end = slotFrom(to); slot < end; slot++) {
            long state = stateInBounds(slot);
            if (state == SlotState.FROZEN || (SlotState.isOpen(state) && SlotState.claimOrder(state) < order)) {
                return ordinalOf(slot);
            }
        }
        return to;
    }

    /** For a slot below a result of {@link #slotFrom}. The check would be most of a scan's time. */
    private long stateInBounds(int slot) {
        return UnsafeApi.getLongVolatile(null, address + offsetOf(slot));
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
        addToIndex(slot, state);
    }

    private void noteIfReleased(long state) {
        if (SlotState.kind(state) != SlotState.PENDING && SlotState.isRecord(state)) {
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

    DueIndex index() {
        return index;
    }

    /** After the slot has been given this state. */
    void addToIndex(int slot, long state) {
        index.add(slot, state);
    }

    void markChanged(long blocks) {
        Words.setBits(buffer, CHANGED_OFFSET, blocks);
    }

    long takeChanged(ChangeWatch watch, boolean clears) {
        return watch.take(buffer, CHANGED_OFFSET, clears);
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

    public int gate(int slot) {
        return buffer.getChar(chainOffset(slot));
    }

    /** The CAS on the state that follows publishes it. */
    void setGate(int slot, int gate) {
        buffer.putChar(chainOffset(slot), (char) gate);
    }

    public int link(int slot) {
        return buffer.getCharVolatile(chainOffset(slot) + Character.BYTES);
    }

    void setLink(int slot, int link) {
        buffer.putCharVolatile(chainOffset(slot) + Character.BYTES, (char) link);
    }

    private int chainOffset(int slot) {
        return chainsOffset + slot * chainStride;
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
    public void flushIfChanged(StoreContext store, int endSlot, long revivals) {
        // A slot can return to the state that was flushed last, after another has reached the device.
        long fingerprint = Words.mix(1, revivals);
        for (int slot = 0; slot < endSlot; slot++) {
            fingerprint =
                    Words.mix(fingerprint, state(slot) + redeliveries(slot) + ((long) gate(slot) << Integer.SIZE));
        }
        if (fingerprint != flushedFingerprint) {
            int length = packed ? buffer.capacity() : offsetOf(endSlot);
            if (flushedFingerprint == 0) {
                store.flusher().flushStart(region(), length);
            } else {
                store.flusher().flush(region(), 0, length);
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
}
