package dev.millrace.internal.group.slot;

/**
 * A slot of a {@code PendingChunk}.
 *
 * <pre>
 * 0       8                    12                                     16      24            32
 * +-------+--------------------+--------------------------------------+-------+-------------+
 * | state | deliveries - 1 i32 | ordinal - the range's first (packed) | id ms | id sequence |
 * +-------+--------------------+--------------------------------------+-------+-------------+
 * </pre>
 *
 * <p>In a full chunk the word at 12 is the slot's chain: its {@link Gates gate} in the low half and its {@link Links link}
 * in the high, both 0 unless the group is ordered. A packed chunk has the chains at its end.
 *
 * <p>Owner: anyone, by CAS on the state. Whoever is about to make a slot a record writes its ID and gate first; all write the same.
 */
public final class SlotLayout {
    public static final int FIRST_OFFSET = 128;
    public static final int BYTES = 32;
    public static final int REDELIVERIES = 8;
    public static final int PLACE = 12;
    public static final int ID_MILLIS = 16;
    public static final int ID_SEQUENCE = 24;

    private SlotLayout() {}

    public static int offsetOf(int slot) {
        return FIRST_OFFSET + slot * BYTES;
    }
}
