package dev.millrace;

import java.io.Serial;
import org.jspecify.annotations.Nullable;

/** A store refused or failed to do something. The message names the cause and a remedy. */
public class MillraceException extends RuntimeException {
    @Serial
    private static final long serialVersionUID = 1;

    /** Why. Later releases may add reasons. */
    public enum Reason {
        /** The directory is absent, or holds something else. */
        NOT_A_STORE,
        /** A later release wrote the store, or has turned on a feature that this one lacks. */
        NEWER_FORMAT,
        /** The JVM lacks a flag, or the file system cannot hold a store. */
        UNSUPPORTED_PLATFORM,
        /** The store was opened read-only. */
        READ_ONLY,
        /** See {@link DamagedStoreException}. */
        DAMAGED,
        /** See {@link StoreFullException}. */
        FULL,
        /** See {@link RoleHeldException}. */
        ROLE_HELD,
        /** See {@link GapException}. */
        GAP,
        /** A lane or the unacknowledged backlog is at its limit. */
        BACK_PRESSURED,
        /** The ID is not above the stream's last. */
        ID_TOO_SMALL,
        /** The stream's last ID is {@link StreamId#MAX}. */
        IDS_EXHAUSTED,
        /** A last ID would be below the highest deleted one. */
        BELOW_MAX_DELETED,
        /** A count of entries added would be below the stream's length. */
        BELOW_LENGTH,
        /** An entry, a batch, a name or the number of consumers is over its limit. */
        TOO_LARGE,
        /** The stream or group has been deleted. */
        DELETED,
        /** The stream is set to refuse trims and deletes. */
        NO_DELETE,
        /** A group of that name exists. */
        GROUP_EXISTS,
        /** No group has that name. */
        NO_SUCH_GROUP,
        /** The writer or the cluster took an append and then stalled, so the entry may still appear. */
        OUTCOME_UNKNOWN,
        /** The thread was interrupted while it waited. Its interrupt flag stays set. */
        INTERRUPTED,
        /** The operating system refused a file operation. */
        IO,
        /** It would put the entries of an ordered group out of order. */
        BREAKS_ORDER,
        /** A stage's input no longer fits its position: it was trimmed past that, has gone back, or is another stream. */
        OUT_OF_STEP,
        /** The store's cluster has no majority, or this machine's node is down. Nothing was changed. */
        UNAVAILABLE,
        /** The store belongs to a cluster, where that cannot be done. */
        CLUSTERED,
        /** A share was taken from this machine before its latest acknowledgements were replicated. */
        SHARE_LOST,
        /** An earlier release wrote the store, and it needs {@code millrace upgrade}. */
        OLDER_FORMAT
    }

    private final Reason reason;

    /** An exception with no cause. */
    public MillraceException(Reason reason, String message) {
        this(reason, message, null);
    }

    /** An exception with a cause. */
    public MillraceException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    /** Why. */
    public Reason reason() {
        return reason;
    }
}
