package dev.millrace.cluster.internal;

import dev.millrace.StreamStore;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.replica.Replica;

/** What an operator asks of a machine's node. The store must be a cluster's. */
public final class Maintenance {
    private Maintenance() {}

    /** What a node that is draining has yet to hand over. {@code shares} is -1 while it is out of touch. */
    public record Left(long shares, boolean lead) {
        public boolean isNothing() {
            return shares == 0 && !lead;
        }
    }

    /** Has the node give up its shares and the lead, or take shares again. */
    public static Left drain(StreamStore store, boolean draining) {
        NodeLink node = Replica.linkOf(store);
        PacketReader reply = node.ask(Command.DRAIN.begin().put(draining), node.timeout());
        return new Left(reply.number(), reply.flag());
    }

    /** Drops the holds of an absent member's named readers, and returns on how many streams it had one. */
    public static long forget(StreamStore store, int member) {
        return Replica.linkOf(store)
                .call(Command.FORGET_MEMBER.begin().put(member))
                .number();
    }
}
