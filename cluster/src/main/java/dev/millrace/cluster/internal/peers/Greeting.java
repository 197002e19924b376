package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Replies;
import java.util.Arrays;
import java.util.List;

/**
 * A member's answer to "who is there?".
 *
 * @param leads whether it is the leader, and in touch with a majority
 * @param logStart the oldest position that it can still send to another
 * @param positions how much of the log each member has said that it has applied; its own is the latest
 * @param version of the log that its release writes
 */
public record Greeting(Card card, boolean leads, long logStart, List<Long> positions, long version) {
    PacketWriter toPacket() {
        return card.writeTo(Replies.result())
                .put(leads)
                .put(logStart)
                .put(positions.stream().mapToLong(Long::longValue).toArray())
                .put(version);
    }

    static Greeting read(PacketReader packet) {
        return new Greeting(
                Card.read(packet),
                packet.flag(),
                packet.number(),
                Arrays.stream(packet.numbers()).boxed().toList(),
                packet.number());
    }
}
