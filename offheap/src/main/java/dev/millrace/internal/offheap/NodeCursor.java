package dev.millrace.internal.offheap;

import static dev.millrace.internal.offheap.RecordLayout.BODY_OFFSET;
import static dev.millrace.internal.offheap.RecordLayout.MASTER;
import static dev.millrace.internal.offheap.RecordLayout.MASTER_ID_END;
import static dev.millrace.internal.offheap.RecordLayout.MASTER_MILLIS_OFFSET;
import static dev.millrace.internal.offheap.RecordLayout.MASTER_SEQUENCE_OFFSET;
import static dev.millrace.internal.offheap.RecordLayout.NAMED;
import static dev.millrace.internal.offheap.RecordLayout.TAGGED;
import static dev.millrace.internal.offheap.RecordLayout.lengthOf;
import static dev.millrace.internal.offheap.RecordLayout.strideOf;

import org.agrona.concurrent.UnsafeBuffer;

/**
 * Walks listpack nodes record by record, for one thread. It stands before a record: {@link #peek} at its word, {@link
 * #load} it to read it, then {@link #advance}. It trusts the bytes, so check them first with {@link RecordChecksum}.
 */
public final class NodeCursor {
    private UnsafeBuffer buffer = new UnsafeBuffer(new byte[0]);
    private final MappedBytes bytes = new MappedBytes();
    private int offset;
    private long ordinal;

    private long masterMillis;
    private long masterSequence;
    private int masterOffset;
    private int masterWord;
    private long masterOrdinal;

    private int word;
    private long millis;
    private long sequence;
    private int idEnd;

    private final NameTable names = new NameTable();
    // The offsets of the record that holds the loaded one's names, and of the record whose names were decoded.
    private int namesHolder;
    private int decodedHolder = -1;

    // Values are read mostly in order, so a search starts after the last one found.
    private int nextIndex;
    private int nextOffset;

    /** Stands before the master record at {@code masterOffset}, or where one will be. */
    public void moveTo(UnsafeBuffer nodes, int masterOffset, long masterOrdinal) {
        buffer = nodes;
        bytes.wrap(nodes);
        decodedHolder = -1;
        offset = masterOffset;
        ordinal = masterOrdinal;
    }

    /** Call it before the buffer can be unmapped. A stray read then fails a bounds check. */
    public void forget() {
        bytes.forget();
    }

    /** Stands before a record of the node whose master was loaded last. */
    public void moveWithinNode(int recordOffset, long recordOrdinal) {
        offset = recordOffset;
        ordinal = recordOrdinal;
    }

    /** The word of the record here: positive for a record, 0 if there is none yet, or {@link RecordLayout#END_MARK}. */
    public int peek() {
        // Acquire: pairs with the releases in NodeEncoder.publishStaged and NodeEncoder.publishWord.
        return bytes.getIntAcquire(offset);
    }

    /** Decodes the record here, whose word was peeked. */
    public void load(int recordWord) {
        word = recordWord;
        nextIndex = 0;
        int at = offset + BODY_OFFSET;
        int twoBytes = bytes.getUnsignedShort(at);
        if (((recordWord & (MASTER | NAMED | TAGGED)) | (twoBytes & 0x8080)) != 0) {
            loadUnusual();
            return;
        }
        setId(twoBytes & 0xFF, twoBytes >> Byte.SIZE);
        namesHolder = masterOffset;
        nextOffset = idEnd = at + 2;
    }

    private void loadUnusual() {
        if ((word & MASTER) != 0) {
            loadMaster();
        } else {
            int at = offset + BODY_OFFSET;
            long millisDelta = Varints.get(buffer, at);
            at += Varints.sizeOf(millisDelta);
            long sequencePart = Varints.get(buffer, at);
            idEnd = at + Varints.sizeOf(sequencePart);
            setId(millisDelta, sequencePart);
        }
        namesHolder = (word & NAMED) != 0 ? offset : masterOffset;
        // Tags are stepped over only when a value is asked for, since a seek loads records that it has not checked.
        nextIndex = (word & TAGGED) != 0 ? Integer.MAX_VALUE : 0;
        nextOffset = idEnd;
    }

    private void setId(long millisDelta, long sequencePart) {
        millis = masterMillis + millisDelta;
        sequence = millisDelta == 0 ? masterSequence + sequencePart : sequencePart;
    }

    private void loadMaster() {
        masterOffset = offset;
        masterWord = word;
        masterOrdinal = ordinal;
        millis = masterMillis = bytes.getLong(offset + MASTER_MILLIS_OFFSET);
        sequence = masterSequence = bytes.getLong(offset + MASTER_SEQUENCE_OFFSET);
        idEnd = offset + MASTER_ID_END;
    }

    /** Steps over the record here. A master must have been loaded first; another record need not be. */
    public void advance(int recordWord) {
        offset += strideOf(recordWord);
        ordinal++;
    }

    public UnsafeBuffer buffer() {
        return buffer;
    }

    /** The same memory as {@link #buffer}, for reading elements. */
    public MappedBytes bytes() {
        return bytes;
    }

    public int offset() {
        return offset;
    }

    public long ordinal() {
        return ordinal;
    }

    public int masterOffset() {
        return masterOffset;
    }

    public long masterOrdinal() {
        return masterOrdinal;
    }

    public int word() {
        return word;
    }

    public long millis() {
        return millis;
    }

    public long sequence() {
        return sequence;
    }

    /** The length of the loaded record's tags; 0 if it has none. */
    public int tagsLength() {
        return (word & TAGGED) == 0 ? 0 : (int) Varints.get(buffer, idEnd);
    }

    public int tagsOffset() {
        return (word & TAGGED) == 0 ? idEnd : idEnd + Varints.sizeOf(tagsLength());
    }

    public int fieldCount() {
        return names().count();
    }

    public int indexOf(ListpackName name) {
        return names().indexOf(bytes, name, nextIndex);
    }

    /** The offset of a name's element. */
    public int nameOffset(int index) {
        return names().offsetOf(index);
    }

    /** The offset of a value's element. The index must be below {@link #fieldCount}. */
    public int valueOffset(int index) {
        int found = index == nextIndex ? nextOffset : searchValue(index);
        nextIndex = index + 1;
        nextOffset = Elements.end(bytes, found);
        return found;
    }

    private int searchValue(int index) {
        boolean passed = nextIndex > index;
        int found = passed ? valuesStart() : nextOffset;
        for (int i = passed ? 0 : nextIndex; i < index; i++) {
            found = Elements.end(bytes, found);
        }
        return found;
    }

    /** The size of the loaded record's names and values, as elements. */
    public int fieldBytes() {
        return valuesEnd() - valuesStart() + namesEnd() - namesStart();
    }

    public int valuesStart() {
        return (word & TAGGED) == 0 ? idEnd : tagsOffset() + tagsLength();
    }

    public int valuesEnd() {
        return (word & NAMED) == 0 ? offset + lengthOf(word) : namesStart();
    }

    public int namesStart() {
        return (word & NAMED) == 0 ? masterNamesStart() : offset + bytes.getInt(namesEnd());
    }

    public int namesEnd() {
        return (word & NAMED) == 0 ? masterNamesEnd() : offset + lengthOf(word) - Integer.BYTES;
    }

    int masterNamesStart() {
        return masterOffset + bytes.getInt(masterNamesEnd());
    }

    int masterNamesEnd() {
        return masterOffset + lengthOf(masterWord) - Integer.BYTES;
    }

    long masterMillis() {
        return masterMillis;
    }

    long masterSequence() {
        return masterSequence;
    }

    private NameTable names() {
        if (decodedHolder != namesHolder) {
            names.decode(bytes, namesStart(), namesEnd());
            decodedHolder = namesHolder;
        }
        return names;
    }
}
