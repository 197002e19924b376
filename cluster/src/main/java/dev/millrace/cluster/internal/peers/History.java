package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.security.SecureRandom;
import java.util.List;
import java.util.stream.Stream;

/**
 * What has happened to a member since its cluster was first founded.
 *
 * @param era how often the cluster has been founded again, in the high half. The rest is random, so no two foundings are alike
 * @param secret the fingerprint of the secret that seals its log; 0 until a majority has shown the same one
 * @param excused how much of the log the member that this one replaced had applied
 * @param formerLists the lists of members from before each move
 */
public record History(long era, long secret, Standing standing, long excused, List<String> formerLists) {
    public static final History NONE = new History(0, 0, Standing.WHOLE, 0, List.of());

    public enum Standing {
        /** It has all that its member has vouched for. */
        WHOLE,
        /** It was seeded from a follower, which may lack what the member that it replaces had vouched for. */
        UNPROVEN,
        /** It has the log with which its era starts, and has not voted yet. */
        FOUNDING
    }

    History admitted(long fingerprint, long applied) {
        return new History(era, fingerprint, Standing.WHOLE, Math.max(excused, applied), formerLists);
    }

    /** For a copy of this member. */
    public History seeded(boolean fromLeader) {
        boolean isEnough = fromLeader || standing == Standing.FOUNDING;
        return new History(era, secret, isEnough ? Standing.WHOLE : Standing.UNPROVEN, 0, formerLists);
    }

    public History foundedAgain() {
        long next = ((era >>> Integer.SIZE) + 1) << Integer.SIZE | Integer.toUnsignedLong(new SecureRandom().nextInt());
        return new History(next, secret, Standing.FOUNDING, 0, formerLists);
    }

    History movedFrom(String list) {
        return new History(
                era,
                secret,
                standing,
                excused,
                Stream.concat(formerLists.stream(), Stream.of(list)).toList());
    }

    PacketWriter writeTo(PacketWriter packet) {
        packet.put(era).put(secret).put(standing).put(excused).put(formerLists.size());
        formerLists.forEach(packet::put);
        return packet;
    }

    static History read(PacketReader packet) {
        return new History(
                packet.number(),
                packet.number(),
                packet.oneOf(Standing.values()),
                packet.number(),
                Stream.generate(packet::text).limit(packet.count()).toList());
    }
}
