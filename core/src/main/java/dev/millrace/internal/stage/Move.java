package dev.millrace.internal.stage;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.position.Position;

/**
 * A {@code moveStage} in one input, with the losses that it accepts. A replay of the steps before it goes on without those entries.
 *
 * @param input the stream's identity
 * @param gapFrom with {@code gapTo}, which is not included, the entries that were trimmed although the stage needed them
 * @param lostFrom the first that a power loss may have taken; {@link Long#MAX_VALUE} for none
 * @param deletedUpTo the highest that was deleted; 0 for none
 */
public record Move(long input, long to, long gapFrom, long gapTo, long lostFrom, long deletedUpTo) {
    /** In a cluster, the node puts back what a power loss takes. */
    public static Move of(Wiring.End input, Position position, long to) {
        long needed = position.firstNeeded();
        return new Move(
                input.identity(),
                to,
                needed,
                Math.max(needed, input.log().trimmedBelow()),
                input.log().store().isClustered() ? Long.MAX_VALUE : position.lostFrom(),
                position.highestDeleted());
    }

    static Move forward(long input, long to) {
        return new Move(input, to, 0, 0, Long.MAX_VALUE, 0);
    }

    boolean isLossy() {
        return gapFrom < gapTo || lostFrom != Long.MAX_VALUE || deletedUpTo != 0;
    }

    PacketWriter writeTo(PacketWriter packet) {
        return packet.put(input).put(to).put(gapFrom).put(gapTo).put(lostFrom).put(deletedUpTo);
    }

    static Move read(PacketReader from) {
        return new Move(from.number(), from.number(), from.number(), from.number(), from.number(), from.number());
    }
}
