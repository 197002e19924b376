package dev.millrace.internal.offheap.record;

import org.agrona.BitUtil;
import org.agrona.DirectBuffer;

/**
 * One record of a listpack node: little-endian, starting on a 4-byte boundary.
 *
 * <pre>
 * +------+--------+--------+------+-------------+
 * | head | [tags] | values | ends | [own shape] |
 * +------+--------+--------+------+-------------+
 *
 * short head  0 word: bits 0-10 length, 11-26 shape    4 the ID's step from the record before
 * long head   0 word: bits 0-26 length, 27 MASTER      4 checksum    8 ms    16 sequence    24 shape &lt;&lt; 48 | ordinal
 * both words  28 LONG, 29 TAGGED, 30 MORE. The length leaves out the padding.
 * step        ms &lt;&lt; 20 | sequence, where the sequence is a difference only if the ms is the same
 * tags        varint length, then bytes that mean nothing here
 * values      in the order of the {@link Shape}'s fields, with nothing between them
 * ends        where each value of no fixed width ends, counted from the first value
 * own shape   if the shape's number is 0: its description, then that length as an i32
 * </pre>
 *
 * <p>A node is a MASTER record and those that follow it, each with the next ordinal. A master carries the checksum of the node
 * before it, and so does the end mark. MORE says that the next record belongs to the same batch.
 *
 * <p>Owner: one writer. Ordering: the word is stored last. While it is zero, the other bytes mean nothing.
 */
public final class RecordLayout {
    public static final int ALIGNMENT = 4;
    public static final int CHECKSUM_OFFSET = 4;
    public static final int SHORT_HEAD_BYTES = 8;
    public static final int LONG_HEAD_BYTES = 32;

    /** In place of a record's word: the run of nodes ends here. */
    public static final int END_MARK = 0x8EA1_5EA1;

    public static final int MORE = 1 << 30;

    static final int MASTER = 1 << 27;
    static final int LONG = 1 << 28;
    static final int TAGGED = 1 << 29;
    static final int STEP_OFFSET = 4;
    public static final int MILLIS_OFFSET = 8;
    public static final int SEQUENCE_OFFSET = 16;
    static final int ORDINAL_OFFSET = 24;
    static final int LONG_SHAPE_OFFSET = 30;
    static final int SHAPE_SHIFT = 11;
    static final int MOST_SHORT_BYTES = (1 << SHAPE_SHIFT) - 1;
    static final int SEQUENCE_BITS = 20;

    /** The number of a shape that is in its record, and in no table. */
    static final int OWN_SHAPE = 0;

    private static final int MOST_WATCHED_BYTES = 160;
    private static final long ORDINAL_MASK = (1L << 48) - 1;

    private RecordLayout() {}

    public static int lengthOf(int word) {
        return word & ((word & LONG) == 0 ? MOST_SHORT_BYTES : MASTER - 1);
    }

    /** The distance to the next record. */
    public static int strideOf(int word) {
        return BitUtil.align(lengthOf(word), ALIGNMENT);
    }

    public static boolean isMaster(int word) {
        return word > 0 && (word & (MASTER | LONG)) == (MASTER | LONG);
    }

    /** The ordinal in a long head. */
    public static long ordinalAt(DirectBuffer buffer, int record) {
        return buffer.getLong(record + ORDINAL_OFFSET) & ORDINAL_MASK;
    }

    /** The word of a record that has a long head, this length and no tags. */
    public static int longWord(int length) {
        return LONG | length;
    }

    static int shortShapeOf(int word) {
        return (char) (word >>> SHAPE_SHIFT);
    }

    /** The bytes that each end takes, if values and ends together take this many. */
    public static int endWidthIn(int bytes) {
        return bytes <= 0xFF ? 1 : bytes <= 0xFFFF ? 2 : 4;
    }

    /** The bytes that each of {@code ends} takes after these values. */
    public static int endWidthFor(int valueBytes, int ends) {
        return valueBytes + ends <= 0xFF ? 1 : valueBytes + 2 * ends <= 0xFFFF ? 2 : 4;
    }

    /** Of a small record, its last byte, whose cache line readers poll along with the first. For a large one that would only get in the writer's way. */
    static int watchedOffset(int length) {
        return length > 0 && length <= MOST_WATCHED_BYTES ? length - 1 : 0;
    }
}
