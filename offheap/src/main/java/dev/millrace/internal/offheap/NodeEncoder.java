package dev.millrace.internal.offheap;

import static dev.millrace.internal.offheap.RecordLayout.BODY_OFFSET;
import static dev.millrace.internal.offheap.RecordLayout.CHECKSUM_OFFSET;
import static dev.millrace.internal.offheap.RecordLayout.MASTER;
import static dev.millrace.internal.offheap.RecordLayout.MASTER_ID_END;
import static dev.millrace.internal.offheap.RecordLayout.MASTER_MILLIS_OFFSET;
import static dev.millrace.internal.offheap.RecordLayout.MASTER_ORDINAL_OFFSET;
import static dev.millrace.internal.offheap.RecordLayout.MASTER_SEQUENCE_OFFSET;
import static dev.millrace.internal.offheap.RecordLayout.MORE;
import static dev.millrace.internal.offheap.RecordLayout.NAMED;
import static dev.millrace.internal.offheap.RecordLayout.TAGGED;
import static dev.millrace.internal.offheap.RecordLayout.lengthOf;
import static dev.millrace.internal.offheap.RecordLayout.strideOf;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.nio.ByteOrder;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Builds the records of listpack nodes, one at a time, for one thread.
 *
 * <p>A record starts in a private staging area. Left there, it reaches shared memory in one burst: writing it piecemeal,
 * or reading it back for its checksum, would pass the cache line to and fro with each reader that is polling it. A large
 * or claimed value instead needs the record to {@link #moveTo} its final place first.
 *
 * <p>The caller checks {@link #hasRoomFor} before it adds anything.
 */
public final class NodeEncoder {
    /** A staged record, with its padding and the word after it, takes no more than this. */
    public static final int STAGING_BYTES = 2048;

    // Fields are staged after room for a master's ID, so a record with a two-byte ID starts here.
    private static final int USUAL_START = MASTER_ID_END - 2 - BODY_OFFSET;

    // Beyond a record's values and names: the names offset, padding, the next word, and slack for 8-byte stores.
    private static final int TRAILER_BYTES = 24;

    /** A record whose names and values take no more than this fits the staging area. */
    public static final int MOST_STAGED_FIELD_BYTES = STAGING_BYTES - MASTER_ID_END - TRAILER_BYTES;

    // Each access through an Agrona buffer makes the compiler reload every field, so the commonest use the array.
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final byte[] stagingBytes = new byte[STAGING_BYTES];
    private final UnsafeBuffer staging = new UnsafeBuffer(stagingBytes);
    private final RecordChecksum checksum = new RecordChecksum();
    private final NameList names = new NameList();

    private long masterMillis;
    private long masterSequence;

    private UnsafeBuffer target = staging;
    private int start;
    private int room = STAGING_BYTES;
    private int idEnd;
    private int valuesStart;
    private int position;
    private int flags;
    private long millis;
    private long sequence;
    private long ordinal;

    /** Takes up the node whose master {@code cursor} loaded last. */
    public void continueNode(NodeCursor cursor) {
        masterMillis = cursor.masterMillis();
        masterSequence = cursor.masterSequence();
        names.copy(cursor.buffer(), cursor.masterNamesStart(), cursor.masterNamesEnd());
        names.finish();
        names.makeMasters();
    }

    /** Starts a record in the staging area, discarding any other. It needs {@link #setId} before it leaves there. */
    public void begin(boolean master, long recordOrdinal) {
        ordinal = recordOrdinal;
        flags = master ? MASTER : 0;
        if (!isStaged()) {
            // Stored only when it changes, to spare the collector's write barrier.
            target = staging;
            room = STAGING_BYTES;
        }
        names.clear();
        position = valuesStart = idEnd = MASTER_ID_END;
    }

    public void setId(long idMillis, long idSequence) {
        millis = idMillis;
        sequence = idSequence;
    }

    public long millis() {
        return millis;
    }

    public long sequence() {
        return sequence;
    }

    /** What a record that is not a master stores of its sequence. */
    private long sequencePart() {
        return millis == masterMillis ? sequence - masterSequence : sequence;
    }

    /** Puts the ID just before what has been staged, which settles where the record starts. */
    private void stageId() {
        if (isMaster()) {
            start = 0;
            LONGS.set(stagingBytes, MASTER_MILLIS_OFFSET, millis);
            LONGS.set(stagingBytes, MASTER_SEQUENCE_OFFSET, sequence);
            LONGS.set(stagingBytes, MASTER_ORDINAL_OFFSET, ordinal);
        } else {
            start = MASTER_ID_END
                    - Varints.sizeOf(millis - masterMillis)
                    - Varints.sizeOf(sequencePart())
                    - BODY_OFFSET;
            putId(staging, start);
        }
    }

    private int putId(UnsafeBuffer buffer, int record) {
        if (isMaster()) {
            buffer.putLong(record + MASTER_MILLIS_OFFSET, millis);
            buffer.putLong(record + MASTER_SEQUENCE_OFFSET, sequence);
            buffer.putLong(record + MASTER_ORDINAL_OFFSET, ordinal);
            return record + MASTER_ID_END;
        }
        long millisDelta = millis - masterMillis;
        long sequencePart = sequencePart();

        return Varints.put(buffer, Varints.put(buffer, record + BODY_OFFSET, millisDelta), sequencePart);
    }

    /** For a record that is still staged. */
    public void makeMaster() {
        flags |= MASTER;
    }

    public boolean isMaster() {
        return (flags & MASTER) != 0;
    }

    @SuppressWarnings("ReferenceEquality")
    public boolean isStaged() {
        return target == staging;
    }

    public boolean isEmpty() {
        return names.length() == 0;
    }

    /** The size of the names and values so far. */
    public int fieldBytes() {
        return position - valuesStart + names.length();
    }

    /** The most space that the record needs anywhere, as a master, once {@code moreBytes} are added. */
    public int mostBytesWith(int moreBytes) {
        return MASTER_ID_END + position - idEnd + names.length() + moreBytes + TRAILER_BYTES;
    }

    public boolean hasRoomFor(int moreBytes) {
        return mostBytesWith(moreBytes) <= room;
    }

    /** Moves the record to a place that it has room in, and makes it a master if asked. */
    public void moveTo(UnsafeBuffer buffer, int offset, int bufferLimit, boolean makeMaster) {
        if (makeMaster) {
            flags |= MASTER;
        }
        int newIdEnd = putId(buffer, offset);
        buffer.putBytes(newIdEnd, target, idEnd, position - idEnd);
        valuesStart += newIdEnd - idEnd;
        position += newIdEnd - idEnd;
        idEnd = newIdEnd;
        target = buffer;
        start = offset;
        room = bufferLimit - offset;
    }

    /** Adds the tags, before any field. They need {@code length + Varints.MOST_BYTES}. */
    public void putTags(byte[] source, int length) {
        flags |= TAGGED;
        position = Varints.put(target, position, length);
        target.putBytes(position, source, 0, length);
        valuesStart = position += length;
    }

    /** As {@link #putTags}, in pieces of up to eight bytes that start with the length. The record must be staged. */
    public void putTagBytes(long piece, int length) {
        flags |= TAGGED;
        LONGS.set(stagingBytes, position, piece);
        valuesStart = position += length;
    }

    public void putLong(ListpackName name, long value) {
        names.add(name);
        int size = Elements.sizeOfLong(value);
        byte tag = Elements.tagOfLong(value, size);
        if (isStaged()) {
            stagingBytes[position] = tag;
            LONGS.set(stagingBytes, position + 1, value);
        } else {
            target.putByte(position, tag);
            target.putLong(position + 1, value);
        }
        position += size;
    }

    public void putText(ListpackName name, CharSequence text, int utf8Length) {
        int at = reserve(name, utf8Length);
        if (isStaged() && utf8Length == text.length()) {
            Utf8.putSingleBytes(stagingBytes, at, text, utf8Length);
        } else {
            Utf8.put(target, at, text);
        }
    }

    /** Adds a value from a range that the caller has checked. */
    public void putBytes(ListpackName name, DirectBuffer source, int offset, int length) {
        int at = reserve(name, length);
        if (isStaged() && source.byteArray() == null) {
            Objects.checkIndex(position, STAGING_BYTES);
            try {
                ShortCopy.toArray(source.addressOffset() + offset, stagingBytes, at, length);
            } finally {
                Reference.reachabilityFence(source);
            }
        } else {
            target.putBytes(at, source, offset, length);
        }
    }

    /** Adds a value of this length, and returns the offset in {@link #target} at which the caller writes it. */
    public int reserve(ListpackName name, int length) {
        names.add(name);
        int headerBytes = Elements.headerBytesFor(length);
        if (headerBytes == 1 && isStaged()) {
            stagingBytes[position] = (byte) length;
        } else {
            Elements.putHeader(target, position, headerBytes, length);
        }
        int offset = position + headerBytes;
        position = offset + length;
        return offset;
    }

    /** Cuts the last value, which was reserved with {@code reservedLength}, down to {@code length}. */
    public void shrink(int reservedLength, int length) {
        int headerBytes = Elements.headerBytesFor(reservedLength);
        position = Elements.putHeader(target, position - reservedLength - headerBytes, headerBytes, length) + length;
    }

    /** Takes, as its only fields, those of the record that {@code source} has loaded. They need its {@code fieldBytes}. */
    public void putFieldsOf(NodeCursor source) {
        putValues(source.buffer(), source.valuesStart(), source.valuesEnd());
        names.copy(source.buffer(), source.namesStart(), source.namesEnd());
    }

    /** As {@link #putFieldsOf}, from a run of values and a run of names. */
    public void putFields(DirectBuffer source, int values, int valuesEnd, int namesStart, int namesEnd) {
        putValues(source, values, valuesEnd);
        names.copy(source, namesStart, namesEnd);
    }

    /** As {@link #putFieldsOf}, among others. */
    public void addFieldsOf(NodeCursor source) {
        putValues(source.buffer(), source.valuesStart(), source.valuesEnd());
        names.addRun(source.buffer(), source.namesStart(), source.namesEnd());
    }

    private void putValues(DirectBuffer source, int from, int to) {
        target.putBytes(position, source, from, to - from);
        position += to - from;
    }

    public UnsafeBuffer target() {
        return target;
    }

    /** Completes the record and shows it to readers at {@code offset}, where it is or has room. Returns its stride. */
    public int publish(UnsafeBuffer buffer, int offset) {
        int word = finish();
        int stride = strideOf(word);
        if (isStaged()) {
            publishStaged(MappedBytes.addressOf(buffer, offset, stride + Integer.BYTES), start, word);
        } else {
            buffer.putInt(offset + stride, 0);
            buffer.putInt(offset + CHECKSUM_OFFSET, checksum.of(buffer, offset, word, ordinal));
            publishWord(buffer, offset, word);
        }
        return stride;
    }

    /** Whether the record is staged, and has its master's names. */
    public boolean isUsual() {
        return !isMaster() && isStaged() && names.finish();
    }

    /**
     * As {@link #publish}, by a shorter way for a record that {@link #isUsual}. Unless this ID takes two bytes, it does
     * nothing and returns 0. The caller has checked that {@link #STAGING_BYTES} fit at {@code address}.
     */
    public int tryPublishUsual(long address, long idMillis, long idSequence) {
        long millisDelta = idMillis - masterMillis;
        long sequencePart = millisDelta == 0 ? idSequence - masterSequence : idSequence;
        if (((millisDelta | sequencePart) & ~0x7FL) != 0) {
            return 0;
        }
        // A whole word, so that the loads which follow can be served from this store.
        long after = (long) LONGS.get(stagingBytes, USUAL_START + BODY_OFFSET) & ~0xFFFFL;
        LONGS.set(stagingBytes, USUAL_START + BODY_OFFSET, after | sequencePart << Byte.SIZE | millisDelta);
        int word = flags | (position - USUAL_START);
        publishStaged(address, USUAL_START, word);
        return strideOf(word);
    }

    private void publishStaged(long address, int stagedAt, int word) {
        byte[] staged = stagingBytes;
        // An abandoned record may have left bytes where readers will look next.
        UnsafeApi.putInt(address + strideOf(word), 0);
        // The copy goes first, so that the checksum is computed while the cache line is on its way from the readers.
        ShortCopy.toMemory(staged, stagedAt + BODY_OFFSET, address + BODY_OFFSET, lengthOf(word) - BODY_OFFSET);
        UnsafeApi.putInt(address + CHECKSUM_OFFSET, checksum.of(staged, stagedAt, word, ordinal));
        // Release: pairs with the acquires in NodeCursor.peek, SegmentScan and StreamLog.stillEndsAt. Visible is not
        // yet durable.
        UnsafeApi.putIntRelease(null, address, word);
    }

    /**
     * As {@link #publish}, but for a batch: the word is parked in the checksum's place, so that the record is not valid
     * even on disk until {@link #publishHeld}. A batch starts with a master, so its bytes can be moved as they are.
     */
    public int hold(UnsafeBuffer buffer, int offset) {
        int word = finish();
        if (isStaged()) {
            buffer.putBytes(offset + BODY_OFFSET, stagingBytes, start + BODY_OFFSET, lengthOf(word) - BODY_OFFSET);
        }
        buffer.putInt(offset + CHECKSUM_OFFSET, word);
        return strideOf(word);
    }

    /** Shows readers all the held records from {@code from} to {@code to} at once. */
    public void publishHeld(UnsafeBuffer buffer, int from, int to, long firstOrdinal) {
        int firstWord = 0;
        long recordOrdinal = firstOrdinal;
        for (int offset = from; offset < to; recordOrdinal++) {
            int word = buffer.getInt(offset + CHECKSUM_OFFSET);
            int next = offset + strideOf(word);
            word |= next < to ? MORE : 0;
            buffer.putInt(offset + CHECKSUM_OFFSET, checksum.of(buffer, offset, word, recordOrdinal));
            if (offset == from) {
                firstWord = word;
            } else {
                buffer.putInt(offset, word);
            }
            offset = next;
        }
        buffer.putInt(to, 0);
        publishWord(buffer, from, firstWord);
    }

    /** Stores the word that readers are polling at {@code offset}. */
    public static void publishWord(UnsafeBuffer buffer, int offset, int word) {
        // Release: pairs with the acquires in NodeCursor.peek, SegmentScan and StreamLog.stillEndsAt.
        buffer.putIntRelease(offset, word);
    }

    private int finish() {
        if (isStaged()) {
            stageId();
        }
        boolean mastersNames = names.finish();
        if (isMaster()) {
            masterMillis = millis;
            masterSequence = sequence;
            names.makeMasters();
        } else if (mastersNames) {
            return flags | (position - start);
        }
        if (isStaged()) {
            names.writeTo(stagingBytes, position);
            // The upper half falls in the slack.
            LONGS.set(stagingBytes, position + names.length(), (long) (position - start));
        } else {
            names.writeTo(target, position);
            target.putInt(position + names.length(), position - start);
        }
        return flags | NAMED | (position + names.length() + Integer.BYTES - start);
    }
}
