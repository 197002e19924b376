package dev.millrace.cluster.internal.state;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Replies;
import java.io.Serial;
import java.util.function.Consumer;

/** This member has failed where the others may not have, so it must leave the cluster and replay from its snapshot. */
public final class CannotApply extends RuntimeException {
    @Serial
    private static final long serialVersionUID = 1;

    private final boolean permanent;

    CannotApply(RuntimeException cause) {
        super(cause.getMessage(), cause);
        permanent = cause instanceof DamagedStoreException;
    }

    /** The store does not fit the log. */
    CannotApply(String mismatch) {
        this(
                "The store does not fit the cluster's log: %s. Replace it with 'millrace cluster seed'."
                        .formatted(mismatch),
                true);
    }

    private CannotApply(String message, boolean permanent) {
        super(message);
        this.permanent = permanent;
    }

    static CannotApply laterRelease() {
        return new CannotApply(
                "The cluster's log has been written by a later release. Upgrade Millrace on this machine.", true);
    }

    /** Any other failure of a command is the same on every member, and is its answer. */
    static PacketWriter orReply(Consumer<PacketWriter> command) {
        PacketWriter reply = Replies.result();
        try {
            command.accept(reply);
            return reply;
        } catch (CannotApply e) {
            throw e;
        } catch (RuntimeException refused) {
            return Replies.refusal(refused);
        }
    }

    public boolean isPermanent() {
        return permanent;
    }
}
