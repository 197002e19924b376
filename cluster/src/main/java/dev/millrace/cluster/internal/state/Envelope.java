package dev.millrace.cluster.internal.state;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;

/**
 * What starts each message of the log. A node numbers its messages under a token that is new each time it joins.
 *
 * @param witnessed the log position that the sender's service had been given, in {@code term}
 */
public record Envelope(int member, Kind kind, long token, long number, long term, long witnessed) {
    public enum Kind {
        /** Only says what was witnessed. */
        WITNESS,
        /** Replaces the member's token, which it names as its number. */
        HELLO,
        /** Bytes that the next message goes on with. */
        PART,
        /** Ends a run of commands, each after the number of its request and its length. */
        LAST
    }

    public static Envelope read(PacketReader message, int members) {
        return new Envelope(
                message.below(members),
                message.oneOf(Kind.values()),
                message.number(),
                message.number(),
                message.number(),
                message.number());
    }

    public PacketWriter writeTo(PacketWriter message) {
        return message.put(member).put(kind).put(token).put(number).put(term).put(witnessed);
    }
}
