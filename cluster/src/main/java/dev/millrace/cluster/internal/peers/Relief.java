package dev.millrace.cluster.internal.peers;

import dev.millrace.MillraceException;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.replica.ReplicaStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/**
 * A full member cannot reach the trim that would free it, since the entries before that in the log need room. So it trims ahead, as far as
 * the others have. A replay allows for files that are ahead.
 */
public final class Relief {
    private Relief() {}

    static PacketWriter answer(Replica replica) {
        PacketWriter reply = Replies.result().put(replica.attempted());
        for (long identity : replica.identities()) {
            try (ReplicaStream stream = replica.pin(identity)) {
                reply.put(identity).put(stream == null ? 0 : stream.log().firstLive());
            }
        }
        return reply;
    }

    /** While the node is out of the cluster. */
    public static void trimAhead(Peers peers, Card own, Replica replica) {
        peers.greetAll(own.member()).forEach((member, greeting) -> {
            if (greeting.card().networkSeed() == own.networkSeed()) {
                try (Peer peer = peers.connect(member)) {
                    follow(
                            peer.ask(
                                    new PacketWriter().put(Peer.Question.TRIMS),
                                    Peer.GREETING_PATIENCE.multipliedBy(10)),
                            replica);
                } catch (IOException | MillraceException gone) {
                    // The next attempt to join asks again.
                }
            }
        });
    }

    private static void follow(PacketReader trims, Replica replica) {
        // A stream that it lacks has been deleted, if it has got past every change to names that was made here.
        long ifAbsent = trims.number() > replica.attempted() ? Long.MAX_VALUE : 0;
        Map<Long, Long> firstLive = new HashMap<>();
        while (trims.hasMore()) {
            firstLive.put(trims.number(), trims.number());
        }
        for (long identity : replica.identities()) {
            try (ReplicaStream stream = replica.pin(identity)) {
                if (stream != null) {
                    Removal.trimBelow(
                            stream.log(),
                            Math.min(
                                    firstLive.getOrDefault(identity, ifAbsent),
                                    stream.log().lastOrdinal() + 1));
                }
            }
        }
    }
}
