package dev.millrace.cluster.internal;

import dev.millrace.MillraceException;
import dev.millrace.StreamStore;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.replica.Replica;

/** What an operator asks of a machine's node. The store must be a cluster's. */
public final class Maintenance {
    private Maintenance() {}

    /** Has the node give up its shares, or take them again. Returns how many it still has. */
    public static long drain(StreamStore store, boolean draining) {
        NodeLink node = Replica.linkOf(store);
        long shares =
                node.ask(Command.DRAIN.begin().put(draining), node.timeout()).number();
        if (shares < 0) {
            throw new MillraceException(
                    MillraceException.Reason.UNAVAILABLE,
                    "The node is not in touch with a majority, so its shares cannot move yet. See 'millrace cluster status'.");
        }
        return shares;
    }

    /** Drops the holds of an absent member's named readers, and returns on how many streams it had one. */
    public static long forget(StreamStore store, int member) {
        return Replica.linkOf(store)
                .call(Command.FORGET_MEMBER.begin().put(member))
                .number();
    }
}
