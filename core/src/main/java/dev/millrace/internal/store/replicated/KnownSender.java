package dev.millrace.internal.store.replicated;

import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.codec.PacketReader;

/** A producer or stage as the cluster has it. {@code start} is the number that its numbering began after. */
public record KnownSender(Numbering numbering, long start, long lastNumber) {
    public static KnownSender read(PacketReader reply) {
        return new KnownSender(
                new Numbering(reply.oneOf(Numbering.Kind.values()), -reply.number(), reply.number(), reply.number()),
                reply.number(),
                reply.number());
    }
}
