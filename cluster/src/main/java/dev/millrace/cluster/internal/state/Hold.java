package dev.millrace.cluster.internal.state;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;

/**
 * What a member has last said that it needs of a stream.
 *
 * @param needed the first ordinal that its named readers need
 * @param settled the last ordinal less their backlog
 * @param unarchived the first that its archives need
 */
public record Hold(long needed, long settled, long unarchived) {
    public static final long NOTHING = Long.MAX_VALUE;
    /** In place of {@code settled}: what is held back on that member is past its bound. A log of version 1 never has it. */
    static final long OVERFULL = -1;

    public static final Hold NONE = new Hold(NOTHING, NOTHING, NOTHING);

    public Hold overfull() {
        return new Hold(needed, OVERFULL, unarchived);
    }

    static Hold read(PacketReader packet) {
        return new Hold(packet.number(), packet.number(), packet.number());
    }

    public PacketWriter writeTo(PacketWriter packet) {
        return packet.put(needed).put(settled).put(unarchived);
    }

    /**
     * A named position of the store that the cluster began from. Every member has a copy, and only one may ever be used.
     *
     * @param next where it stood
     * @param user the first member to move it, or -1
     */
    public record InheritedReader(long next, int user) {}
}
