package dev.millrace.internal.node;

import dev.millrace.internal.codec.PacketWriter;

/** What a cluster can be asked. From CONFIGURE to SYNC_GROUPS they go on with a stream's identity. The places of those that are logged are stored, so a new one goes after them, and needs a new version of the log. */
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
    // Takes the log to a later version of its rules.
    ADOPT_VERSION,
    // These go on with a stream's identity.
    EDIT_TIMERS,
    USE_READER,
    // A caller's command comes inside this, after its deadline, its transaction's owner or 0, and the steps that are
    // done.
    CALL,
    TRANSACT,
    // Gives the caller a transaction that its owner has abandoned.
    TAKE_OVER,
    // The node answers these alone, so they are never logged.
    DESCRIBE,
    SYNC_GROUPS,
    DRAIN;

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

    public boolean isLogged() {
        return compareTo(DESCRIBE) < 0;
    }

    public PacketWriter begin() {
        return new PacketWriter().put(this);
    }

    public PacketWriter begin(long stream) {
        return begin().put(stream);
    }
}
