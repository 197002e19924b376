package dev.millrace.internal.node;

import dev.millrace.internal.codec.PacketWriter;

/** What a cluster can be asked. From CONFIGURE to SYNC_GROUPS they go on with a stream's identity. Their places are stored, so a new one goes last. */
public enum Command {
    CREATE,
    DROP,
    RENAME,
    REPORT,
    APPEND_DUE,
    EXPIRE_MEMBER,
    FORGET_MEMBER,
    EXCHANGE_VALUE,
    CONFIGURE,
    APPEND,
    ENTRIES,
    REMOVE,
    SET_LAST_ID,
    PRODUCER,
    SCHEDULE,
    CANCEL,
    HOLD,
    RETAIN,
    SET_EXPIRY,
    DROP_EXPIRED,
    CREATE_GROUP,
    DROP_GROUP,
    // These go on with a group's number.
    CONFIGURE_GROUP,
    REWIND,
    ACTIVE,
    PROGRESS,
    ACK,
    BURY,
    SETTLE_LETTERS,
    // The node answers these alone, so they are never logged.
    DESCRIBE,
    SYNC_GROUPS,
    DRAIN,
    GET_VALUE,
    LIST_VALUES;

    /** What {@link #ACK} and {@link #CONFIGURE_GROUP} answer. */
    public enum Verdict {
        DONE,
        REFUSED,
        NOT_YET
    }

    /** What {@link #PRODUCER} does. */
    public enum Opening {
        /** Creates it unless it exists. */
        JOIN,
        /** Starts its numbers again if the label is higher. */
        RENUMBER,
        /** Starts its numbers again. */
        MOVE,
        REMOVE
    }

    /** The most bytes of names and values in an entry or a batch, where each entry counts {@link #ENTRY_OVERHEAD} more. */
    public static final int MOST_BATCH_BYTES = 4 << 20;

    public static final int ENTRY_OVERHEAD = 24;
    public static final int MOST_BYTES = 2 * MOST_BATCH_BYTES;

    public PacketWriter begin() {
        return new PacketWriter().put(this);
    }

    public PacketWriter begin(long stream) {
        return begin().put(stream);
    }
}
