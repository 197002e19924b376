package dev.millrace.internal.upgrade;

import dev.millrace.internal.offheap.Varints;
import dev.millrace.internal.offheap.record.FieldName;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.NodeEncoder;
import dev.millrace.internal.offheap.record.NodeWriter;
import dev.millrace.internal.text.ByteArrays;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.agrona.BitUtil;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Reads the records of formats 1 and 2, and writes them as those of today. It stays within its buffer whatever the bytes are. For one thread.
 *
 * <pre>
 * 0      4          8
 * +------+----------+----+--------+--------+----------------------------+
 * | word | checksum | id | [tags] | values | [names, their offset: i32] |
 * +------+----------+----+--------+--------+----------------------------+
 *
 * word       bits 0-26 length without padding, 27 MASTER, 28 NAMED, 29 TAGGED, 30 MORE. Without NAMED, it has its master's names.
 * checksum   CRC32C of the bytes from 8, XOR the word, XOR the ordinal's low half
 * id         in a master: ms, sequence, ordinal. Otherwise varints: ms less the master's; sequence, less the master's if the ms is the same
 * tags       varint length, then the bytes
 * element    one value or name:   00-7F  that many bytes      F0-F7   a signed integer in 1 to 8 bytes
 *                                 80-EF  the integer 0 to 111   F8, F9  a u16 or i32 length, then the bytes
 * </pre>
 */
public final class OldRecords {
    static final int ALIGNMENT = 4;

    private static final int MASTER = 1 << 27;
    private static final int NAMED = 1 << 28;
    private static final int TAGGED = 1 << 29;
    private static final int MORE = 1 << 30;
    private static final int ID_OFFSET = 8;
    private static final int ORDINAL_OFFSET = 24;
    private static final int MASTER_BYTES = 32;
    private static final int SMALL_INTEGER = 0x80;
    private static final int INTEGER = 0xF0;
    private static final int MEDIUM_BYTES = 0xF8;
    private static final int NO_BYTES = -1;
    // A small integer can widen to eight bytes, and a name gains its type.
    private static final int MOST_GROWTH_OF_A_FIELD = 10;
    private static final int MOST_REMEMBERED_BYTES = 1 << 18;

    private final NodeEncoder encoder = new NodeEncoder();
    private final NodeWriter nodes = new NodeWriter();
    private final CRC32C crc = new CRC32C();
    private final UnsafeBuffer buffer = new UnsafeBuffer();
    private final UnsafeBuffer window = new UnsafeBuffer();
    private final Map<DirectBuffer, Names> remembered = new HashMap<>();
    private int rememberedBytes;

    private record Names(List<FieldName> list, int bytes) {}

    private Names masterNames = new Names(List.of(), 0);
    private long masterMillis;
    private long masterSequence;

    // The loaded record.
    private int word;
    private long millis;
    private long sequence;
    private int tags;
    private int values;
    private int valuesEnd;
    private Names names = masterNames;

    // For each of its values: the integer, or where its bytes start; and their length, or NO_BYTES.
    private long[] contents = new long[16];
    private int[] lengths = new int[16];

    // The place that is being read, and its limit.
    private int at;
    private int limit;

    /** Starts on other bytes, which must stay in place while they are read. */
    public void wrap(DirectBuffer bytes) {
        buffer.wrap(bytes);
        masterNames = new Names(List.of(), 0);
    }

    /** What {@link #appendTo} writes with. The caller starts it on the target. */
    public NodeWriter nodes() {
        return nodes;
    }

    /** 0 beyond the end. */
    public int wordAt(int offset) {
        return offset <= buffer.capacity() - Integer.BYTES ? buffer.getInt(offset) : 0;
    }

    public static int strideOf(int word) {
        return BitUtil.align(lengthOf(word), ALIGNMENT);
    }

    private static int lengthOf(int word) {
        return word & (MASTER - 1);
    }

    public static boolean isMaster(int word) {
        return word > 0 && (word & MASTER) != 0;
    }

    /** What a master here would give as its ordinal. */
    public long ordinalAt(int offset) {
        return offset <= buffer.capacity() - MASTER_BYTES ? buffer.getLong(offset + ORDINAL_OFFSET) : -1;
    }

    /** Whether a record with this ordinal is here, by its checksum. {@code view} is on the same bytes. */
    boolean isSound(ByteBuffer view, int offset, long ordinal) {
        int found = wordAt(offset);
        if (found <= 0 || lengthOf(found) <= ID_OFFSET || strideOf(found) > buffer.capacity() - offset - Long.BYTES) {
            return false;
        }
        crc.reset();
        crc.update(view.limit(offset + lengthOf(found)).position(offset + ID_OFFSET));
        return ((int) crc.getValue() ^ found ^ (int) ordinal) == buffer.getInt(offset + Integer.BYTES);
    }

    /** Decodes a master, or a record of the node whose master was loaded last. False if it is malformed. */
    public boolean load(int offset) {
        word = wordAt(offset);
        try {
            int end = offset + lengthOf(word);
            readRange(offset + ID_OFFSET, end);
            loadId();
            int tagBytes = (word & TAGGED) == 0 ? 0 : (int) readVarint();
            tags = skip(tagBytes);
            values = at;
            valuesEnd = end;
            names = masterNames;
            if ((word & NAMED) != 0) {
                readRange(end - Integer.BYTES, end);
                valuesEnd = offset + (int) readNumber(Integer.BYTES);
                names = namesIn(valuesEnd, end - Integer.BYTES);
            }
            masterNames = isMaster(word) ? names : masterNames;
            return word > 0 && hasValueForEachName();
        } catch (IndexOutOfBoundsException malformed) {
            return false;
        }
    }

    /** As {@link #load}, for fields with no record around them, which is how a cluster's log had them. */
    public boolean loadFields(int valuesFrom, int valuesTo, int namesFrom, int namesTo) {
        word = MASTER;
        tags = values = valuesFrom;
        valuesEnd = valuesTo;
        try {
            names = namesIn(namesFrom, namesTo);
            return hasValueForEachName();
        } catch (IndexOutOfBoundsException malformed) {
            return false;
        }
    }

    private void loadId() {
        if (isMaster(word)) {
            millis = masterMillis = readNumber(Long.BYTES);
            sequence = masterSequence = readNumber(Long.BYTES);
            skip(Long.BYTES);
        } else {
            millis = masterMillis + readVarint();
            sequence = readVarint() + (millis == masterMillis ? masterSequence : 0);
        }
    }

    /** The encoder is quickest with names that it has met as the same objects. */
    private Names namesIn(int from, int to) {
        readRange(from, to);
        window.wrap(buffer, from, to - from);
        Names found = remembered.get(window);
        if (found == null) {
            List<FieldName> list = IntStream.range(0, readElements())
                    .mapToObj(i -> lengths[i] == NO_BYTES
                            ? Long.toString(contents[i]).getBytes(StandardCharsets.US_ASCII)
                            : ByteArrays.copyOf(buffer, (int) contents[i], lengths[i]))
                    .map(FieldName::of)
                    .toList();
            found = new Names(list, to - from);
            if (rememberedBytes > MOST_REMEMBERED_BYTES) {
                remembered.clear();
                rememberedBytes = 0;
            }
            rememberedBytes += found.bytes;
            remembered.put(new UnsafeBuffer(ByteArrays.copyOf(buffer, from, found.bytes)), found);
        }
        return found;
    }

    private boolean hasValueForEachName() {
        readRange(values, valuesEnd);
        int count = readElements();
        return count > 0 && count == names.list.size();
    }

    private int mostBytes() {
        return Varints.MOST_BYTES + valuesEnd - tags + names.bytes + MOST_GROWTH_OF_A_FIELD * names.list.size();
    }

    /** Appends the loaded record to the nodes of {@code target}. False, with nothing done, if it might not end by {@code targetLimit}. */
    public boolean appendTo(UnsafeBuffer target, int targetLimit) {
        encoder.begin(Integer.MAX_VALUE);
        if (encoder.mostBytesWith(mostBytes()) > targetLimit - nodes.offset()) {
            return false;
        }
        if (!encoder.hasRoomFor(mostBytes())) {
            nodes.markDirty();
            encoder.moveTo(target, nodes.offset(), targetLimit);
        }
        if (values > tags) {
            encoder.putTags(ByteArrays.copyOf(buffer, tags, values - tags), values - tags);
        }
        for (int i = 0; i < names.list.size(); i++) {
            put(names.list.get(i), contents[i], lengths[i]);
        }
        if (isMaster(word)) {
            nodes.closeNode();
        }
        nodes.append(encoder, millis, sequence, (word & MORE) != 0);
        return true;
    }

    private void put(FieldName name, long content, int length) {
        if (length != NO_BYTES) {
            long address = encoder.tryReserve(name, FieldType.BYTES, length);
            address = address == NodeEncoder.NOWHERE ? encoder.reserve(name, FieldType.BYTES, length) : address;
            encoder.fill(address, buffer, (int) content, length);
        } else if (!encoder.tryPutFixed(name, FieldType.INTEGER, content)) {
            encoder.putFixed(name, FieldType.INTEGER, content);
        }
    }

    private void readRange(int from, int to) {
        at = Objects.checkFromToIndex(from, to, buffer.capacity());
        limit = to;
    }

    /** Reads up to the limit, and returns how many there are. */
    private int readElements() {
        int count = 0;
        for (; at < limit; count++) {
            if (count == lengths.length) {
                lengths = Arrays.copyOf(lengths, 2 * count);
                contents = Arrays.copyOf(contents, 2 * count);
            }
            int tag = Byte.toUnsignedInt(buffer.getByte(at++));
            if (tag >= SMALL_INTEGER && tag < MEDIUM_BYTES) {
                lengths[count] = NO_BYTES;
                contents[count] = tag < INTEGER ? (long) tag - SMALL_INTEGER : readSigned(tag - INTEGER + 1);
            } else {
                lengths[count] = tag < SMALL_INTEGER
                        ? tag
                        : (int) readNumber(Short.BYTES << Objects.checkIndex(tag - MEDIUM_BYTES, 2));
                contents[count] = skip(lengths[count]);
            }
        }
        return count;
    }

    private long readSigned(int bytes) {
        int unusedBits = Long.SIZE - Byte.SIZE * bytes;
        return readNumber(bytes) << unusedBits >> unusedBits;
    }

    private long readNumber(int bytes) {
        long number = 0;
        for (int first = skip(bytes), i = at - 1; i >= first; i--) {
            number = number << Byte.SIZE | Byte.toUnsignedLong(buffer.getByte(i));
        }
        return number;
    }

    private long readVarint() {
        long number = 0;
        for (int shift = 0; ; shift += 7) {
            long group = readNumber(1);
            number |= (group & 0x7F) << shift;
            if (group < 0x80) {
                return number;
            }
        }
    }

    /** Returns where those bytes start. */
    private int skip(int bytes) {
        int start = Objects.checkFromIndexSize(at, bytes, limit);
        at += bytes;
        return start;
    }
}
