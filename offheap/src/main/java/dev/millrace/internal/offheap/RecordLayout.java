package dev.millrace.internal.offheap;

import org.agrona.BitUtil;

/**
 * One record of a listpack node: little-endian, starting on a 4-byte boundary.
 *
 * <pre>
 * 0      4          8
 * +------+----------+----+--------+--------+----------------------+
 * | word | checksum | id | [tags] | values | [names, names offset] |
 * +------+----------+----+--------+--------+----------------------+
 *
 * word          bits 0-26 length without padding; 27 MASTER; 28 NAMED; 29 TAGGED; 30 MORE. END_MARK is all of its own.
 * checksum      CRC32C of the bytes from offset 8, XOR the word, XOR the ordinal's low half
 * id, master    ms u64, sequence u64, ordinal u64
 * id, others    varint ms - master's; varint sequence, less the master's if the ms is the same
 * tags          varint length, then bytes that mean nothing here
 * values, names one element each; names offset is an i32 from the record's start
 * </pre>
 *
 * <p>A node is a MASTER record and those that follow it, each with the next ordinal. A master is always NAMED; another
 * record only if its names differ from the master's. Names come last so that values can be written in place before it is
 * known whether they differ. MORE says that the next record belongs to the same batch.
 *
 * <p>Owner: one writer. Ordering: the word is stored last. While it is zero, the other bytes mean nothing.
 */
public final class RecordLayout {
    public static final int ALIGNMENT = 4;
    public static final int CHECKSUM_OFFSET = 4;
    public static final int BODY_OFFSET = 8;

    /** In place of a record: the run of nodes ends here. */
    public static final int END_MARK = 0x8EA1_5EA1;

    public static final int MASTER = 1 << 27;
    public static final int MORE = 1 << 30;
    static final int NAMED = 1 << 28;
    static final int TAGGED = 1 << 29;

    static final int MASTER_MILLIS_OFFSET = 8;
    static final int MASTER_SEQUENCE_OFFSET = 16;
    public static final int MASTER_ORDINAL_OFFSET = 24;
    static final int MASTER_ID_END = 32;

    /** Two one-byte varints and a one-byte value, padded. */
    public static final int LEAST_BYTES = 12;

    private RecordLayout() {}

    public static int lengthOf(int word) {
        return word & (MASTER - 1);
    }

    /** The distance to the next record. */
    public static int strideOf(int word) {
        return BitUtil.align(lengthOf(word), ALIGNMENT);
    }
}
