package dev.millrace.internal.schedule;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.FileSpan;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordChecksum;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.threads.Words;
import java.util.stream.IntStream;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One file of a queue. Its header's facts: the stream's serial, its last rank, its generation, its number of slots and, if it
 * is packed, the last ticket that its ranks ever had.
 *
 * <pre>
 *  64 used       anyone, by CAS: the offset at which the next record goes
 *  72 hint       anyone: at least this many slots are filled
 * 128 finished   anyone, by adding: about how many bytes of records no longer wait
 * 136 edited     anyone, after changing a fate; the holder of the sync lock clears it before a flush
 * 144 synced     the holder of the sync lock: an {@link #end} that is on the device
 * 152 moving     1 in a packed page until all its originals are frozen
 * 192 bounds     a binary tree of i64, with its root at index 1 and a leaf for 16 slots; see {@link Search}
 *     slots      i32 each: 0, then a record's offset or CLOSED, by one CAS. They fill in order, and tickets rise along them
 *     records    i64 {@link Fate}, i64 ticket, i32 length and i32 hash of a {@link Label}, that label padded to 8 bytes,
 *                and a master record whose ID's ms is the due time
 * </pre>
 *
 * <p>Ordering: a record is written in space of its own, and the CAS of its slot publishes it. After that only its fate changes.
 * The ticket is mixed into the checksum, so an adder that loses a slot need not read its record again.
 */
final class TimerPage extends RefCounted {
    static final int LEAF_SLOTS = 16;
    static final int CLOSED = -1;

    private static final int USED = 64;
    private static final int HINT = 72;
    private static final int FINISHED = 128;
    private static final int EDITED = 136;
    private static final int SYNCED = 144;
    private static final int MOVING = 152;
    private static final int BOUNDS = 192;
    private static final int TICKET = 8;

    private static final int LABEL_LENGTH = 16;
    private static final int LABEL_HASH = 20;
    private static final int LABEL = 24;
    static final int LEAST_RECORD_BYTES = LABEL + RecordLayout.LONG_HEAD_BYTES;
    // A cursor wants room for a word after its record.
    private static final int SLACK = Long.BYTES;
    private static final long WITNESSED_FOR_MS = 10_000;

    final PageName name;
    final MappedRegion region;
    final int slots;
    final int leaves;
    private final UnsafeBuffer bytes;
    private final int slotsOffset;
    private final int recordsOffset;
    // Where recovery would end the page, while that has yet to run; otherwise 0.
    private int soundEnd;
    // What this process has found of finished records that must stay for now, so that it does not look again at once.
    private volatile long witnessBytes;
    private volatile long witnessedAtMillis;

    TimerPage(PageName name, MappedRegion region) {
        this.name = name;
        this.region = region;
        bytes = region.buffer();
        slots = (int) FileHeader.fact(bytes, 3);
        leaves = leavesFor(slots);
        slotsOffset = slotsOffsetFor(slots);
        recordsOffset = recordsOffsetFor(slots);
    }

    private static int leavesFor(int slots) {
        return BitUtil.findNextPositivePowerOfTwo(Math.max(1, (slots + LEAF_SLOTS - 1) / LEAF_SLOTS));
    }

    private static int slotsOffsetFor(int slots) {
        return BOUNDS + 2 * leavesFor(slots) * Long.BYTES;
    }

    private static int recordsOffsetFor(int slots) {
        return BitUtil.align(slotsOffsetFor(slots) + slots * Integer.BYTES, Long.BYTES);
    }

    /** Of a {@link Draft}'s record. */
    static int lengthOf(UnsafeBuffer entry) {
        return RecordLayout.lengthOf(entry.getInt(0));
    }

    static int recordBytesFor(UnsafeBuffer entry, Label label) {
        return entryAfter(label.length()) + BitUtil.align(lengthOf(entry), Long.BYTES);
    }

    private static int entryAfter(int labelLength) {
        return LABEL + BitUtil.align(labelLength, Long.BYTES);
    }

    static int capacityFor(int slots, int recordBytes) {
        return BitUtil.align(recordsOffsetFor(slots) + recordBytes + SLACK, MappedRegion.PAGE_BYTES);
    }

    /** The start of an empty page. */
    static UnsafeBuffer newHead(long serial, PageName name, int slots, int headBytes, int capacity, long lastTicket) {
        UnsafeBuffer head = FileHeader.TIMERS.newHead(
                Math.max(BOUNDS, headBytes), capacity, serial, name.last(), name.generation(), slots, lastTicket);
        head.putInt(USED, recordsOffsetFor(slots));
        return head;
    }

    /** Puts a copy of a record in the next slot of a packed page that is being built. */
    void copyTo(UnsafeBuffer packed, int slot) {
        int count = packed.getInt(HINT);
        int offset = packed.getInt(USED);
        packed.putBytes(offset, bytes, recordOf(slot), recordBytes(slot));
        packed.putLong(offset, Fate.plain(fate(slot)) | Fate.COPIED);
        packed.putInt(slotsOffsetFor((int) FileHeader.fact(packed, 3)) + count * Integer.BYTES, offset);
        packed.putInt(USED, offset + recordBytes(slot));
        packed.putInt(HINT, count + 1);
        packed.putInt(SYNCED, closedAt(count + 1));
        packed.putInt(MOVING, 1);
    }

    static int countOf(int end) {
        return end >> 1;
    }

    static boolean isClosed(int end) {
        return (end & 1) != 0;
    }

    static int closedAt(int count) {
        return count << 1 | 1;
    }

    /** Twice the number of entries, plus one if there will never be more. */
    int end() {
        int settled = soundEnd != 0 ? soundEnd : syncedEnd();
        if (isClosed(settled)) {
            return settled;
        }
        int count = Math.max(0, bytes.getIntVolatile(HINT));
        int offset = slotAt(count);
        while (offset > 0) {
            offset = slotAt(++count);
        }
        return offset == 0 ? count << 1 : closedAt(Math.min(count, slots));
    }

    int count() {
        return countOf(end());
    }

    /** By an adder, or by recovery. */
    boolean isClosedAt(int count) {
        return syncedEnd() == closedAt(count) || slotAt(count) == CLOSED;
    }

    int slotAt(int slot) {
        // Acquire: pairs with the CAS in fill.
        return slot >= slots ? CLOSED : bytes.getIntVolatile(slotsOffset + slot * Integer.BYTES);
    }

    /** Takes space for a record, and writes its entry there. Returns its offset, or 0 if the page has no room. */
    int write(UnsafeBuffer entry, Label label, long fate) {
        int length = recordBytesFor(entry, label);
        while (true) {
            int offset = bytes.getIntVolatile(USED);
            if (offset < recordsOffset || length > bytes.capacity() - SLACK - offset || isClosed(end())) {
                return 0;
            }
            if (bytes.compareAndSetInt(USED, offset, offset + length)) {
                bytes.putLong(offset, fate);
                bytes.putInt(offset + LABEL_LENGTH, label.length());
                bytes.putBytes(offset + LABEL, label.buffer(), 0, label.length());
                bytes.putInt(offset + LABEL_HASH, hashOfLabel(offset, label.length()));
                bytes.putBytes(offset + entryAfter(label.length()), entry, 0, lengthOf(entry));
                return offset;
            }
        }
    }

    /** Publishes what {@link #write} wrote of this entry. False if someone else has had the slot. */
    boolean tryPublish(int slot, int offset, UnsafeBuffer entry, long ticket) {
        bytes.putLong(offset + TICKET, ticket);
        bytes.putInt(
                offset + entryAfter(bytes.getInt(offset + LABEL_LENGTH)) + RecordLayout.CHECKSUM_OFFSET,
                entry.getInt(RecordLayout.CHECKSUM_OFFSET) ^ Long.hashCode(ticket));
        boolean published = fill(slot, offset);
        if (published) {
            bytes.putIntRelease(HINT, slot + 1);
        }
        return published;
    }

    private boolean fill(int slot, int offset) {
        return bytes.compareAndSetInt(slotsOffset + slot * Integer.BYTES, 0, offset);
    }

    /** Makes sure that the page gains no more entries. */
    void shut() {
        for (int end = end(); !isClosed(end); end = end()) {
            fill(countOf(end), CLOSED);
        }
    }

    private int recordOf(int slot) {
        int offset = slotAt(slot);
        if (offset < recordsOffset || offset > bytes.capacity() - LEAST_RECORD_BYTES || offset % Long.BYTES != 0) {
            throw damage(slot, "a slot does not lead to a scheduled entry");
        }
        return offset;
    }

    DamagedStoreException damage(int slot, String problem) {
        return new DamagedStoreException(region.path(), slotsOffset + (long) slot * Integer.BYTES, problem);
    }

    long ticket(int slot) {
        return bytes.getLong(recordOf(slot) + TICKET);
    }

    /** 0 if its ranks never had an entry. */
    long lastTicket() {
        int count = count();
        return name.generation() > 0 || count == 0 ? FileHeader.fact(bytes, 4) : ticket(count - 1);
    }

    long fate(int slot) {
        long fate = bytes.getLongVolatile(recordOf(slot));
        if (!Fate.isKnown(fate)) {
            throw damage(slot, "what became of a scheduled entry cannot be read");
        }
        return fate;
    }

    boolean change(int slot, long from, long to) {
        boolean changed = bytes.compareAndSetLong(recordOf(slot), from, to);
        if (changed && !isEdited()) {
            setEdited(true);
        }
        return changed;
    }

    int recordBytes(int slot) {
        int offset = recordOf(slot);
        int entry = entryOf(slot);
        int length = entry - offset + BitUtil.align(RecordLayout.lengthOf(bytes.getInt(entry)), Long.BYTES);
        if (length < LEAST_RECORD_BYTES || length > bytes.capacity() - offset) {
            throw damage(slot, "a scheduled entry does not fit its file");
        }
        return length;
    }

    private int hashOfLabel(int record, int length) {
        long hash = length;
        for (int at = 0; at < length; at += Long.BYTES) {
            hash = Words.mix(hash, bytes.getLong(record + LABEL + at));
        }
        return Long.hashCode(hash);
    }

    /** It checks the label. */
    private int labelLength(int slot) {
        int record = recordOf(slot);
        int length = bytes.getInt(record + LABEL_LENGTH);
        if (length < 0
                || length > bytes.capacity() - LEAST_RECORD_BYTES - record
                || hashOfLabel(record, length) != bytes.getInt(record + LABEL_HASH)) {
            throw damage(slot, "the label of a scheduled entry fails its checksum");
        }
        return length;
    }

    private int entryOf(int slot) {
        return recordOf(slot) + entryAfter(labelLength(slot));
    }

    Label label(int slot) {
        int length = labelLength(slot);
        return length == 0 ? Label.NONE : Label.read(new PacketReader(bytes, recordOf(slot) + LABEL, length));
    }

    /** What the entry bears in the stream. */
    EntryTags.Builder addTags(int slot, EntryTags.Builder tags) {
        return Tickets.tag(tags, ticket(slot), bytes, recordOf(slot) + LABEL, labelLength(slot));
    }

    /** Checks a record, and has {@code cursor} load its entry. */
    void load(int slot, NodeCursor cursor, RecordChecksum checksum) {
        int offset = entryOf(slot);
        int word = bytes.getInt(offset);
        cursor.moveTo(bytes, offset, 0);
        if (!checksum.matches(bytes, offset, word, Long.hashCode(ticket(slot))) || !cursor.load(word)) {
            throw damage(slot, "a scheduled entry fails its checksum");
        }

        long fate = fate(slot);
        if (Fate.kind(fate) == Fate.WAITING && Fate.value(fate) != cursor.millis()) {
            throw damage(slot, "a scheduled entry waits for another time than its own");
        } else if (Fate.kind(fate) == Fate.CANCELLED
                && Fate.value(fate) != 0
                && label(slot).owner() == 0) {
            throw damage(slot, "what became of a scheduled entry cannot be read");
        }
    }

    long bound(int node) {
        return soundEnd != 0 ? 0 : bytes.getLongVolatile(BOUNDS + node * Long.BYTES);
    }

    void setBound(int node, long millis) {
        // Release: pairs with the load in bound.
        bytes.putLongRelease(BOUNDS + node * Long.BYTES, millis);
    }

    int capacity() {
        return bytes.capacity();
    }

    int usedBytes() {
        return bytes.getIntVolatile(USED) - recordsOffset;
    }

    /** An estimate of the bytes of the records that still wait. */
    long liveBytes() {
        return bound(1) == QueueWords.NEVER ? 0 : Math.max(0, usedBytes() - bytes.getLongVolatile(FINISHED));
    }

    /** As {@link #liveBytes}, with the {@link Witnesses}. */
    long neededBytes(long nowMillis) {
        return liveBytes() + (Math.abs(nowMillis - witnessedAtMillis) < WITNESSED_FOR_MS ? witnessBytes : 0);
    }

    void noteWitnesses(long recordBytes, long nowMillis) {
        witnessBytes = recordBytes;
        witnessedAtMillis = nowMillis;
    }

    void addFinished(long recordBytes) {
        bytes.getAndAddLong(FINISHED, recordBytes);
    }

    /** Once the page is closed: gives up the space of adders that came too late, or died. */
    void finishUnpublished() {
        addFinished(usedBytes()
                - IntStream.range(0, count()).mapToLong(this::recordBytes).sum());
    }

    void setLiveBytes(long recordBytes) {
        bytes.putLongVolatile(FINISHED, usedBytes() - recordBytes);
    }

    boolean isEdited() {
        return bytes.getIntVolatile(EDITED) != 0;
    }

    void setEdited(boolean edited) {
        bytes.putIntVolatile(EDITED, edited ? 1 : 0);
    }

    int syncedEnd() {
        return bytes.getIntVolatile(SYNCED);
    }

    void setSyncedEnd(int end) {
        bytes.putIntVolatile(SYNCED, end);
    }

    boolean isMoving() {
        return bytes.getIntVolatile(MOVING) != 0;
    }

    void markMoved() {
        bytes.putIntVolatile(MOVING, 0);
    }

    /** Before the page is shared: has this process see only so many entries, and distrust the bounds. */
    void showOnly(int count) {
        soundEnd = closedAt(count);
    }

    FileSpan boundsSpan() {
        return new FileSpan(region.path(), BOUNDS, slotsOffset);
    }

    FileSpan headSpan() {
        return new FileSpan(region.path(), USED, recordsOffset);
    }

    @Override
    protected void free() {
        region.close();
    }
}
