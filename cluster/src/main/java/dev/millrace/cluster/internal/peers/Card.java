package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.threads.Words;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who a member is. It is the file {@code cluster/member}, and what members show each other before they start Aeron, which would
 * let any stranger vote.
 *
 * @param nonce random, and lost with the member's disk
 * @param genesis a checksum of the state that it would start the cluster from
 * @param founders every member's nonce, and then the genesis; empty until the cluster has been founded
 */
public record Card(int member, String members, long nonce, long genesis, List<Long> founders, History history) {
    public static final String DIRECTORY = "cluster";

    private static final int PROTOCOL = 1;

    public Card(int member, String members, long nonce, long genesis, List<Long> founders) {
        this(member, members, nonce, genesis, founders, History.NONE);
    }

    public static Path fileIn(Path store) {
        return store.resolve(DIRECTORY).resolve("member");
    }

    public boolean isFounded() {
        return !founders.isEmpty();
    }

    /** The same on every member, and on no other cluster's. */
    public long clusterSeed() {
        return founders.stream().reduce(1L, Words::mix);
    }

    /** As that, but it also keeps out those with another secret, and those that a later founding has left behind. */
    public long networkSeed() {
        return Words.mix(Words.mix(clusterSeed(), history.era()), history.secret());
    }

    /** Whether it may vote without asking the others first. */
    public boolean isAdmitted(Secret secret) {
        return history.standing() == History.Standing.WHOLE && history.secret() == secret.fingerprint();
    }

    Card founded(List<Long> all) {
        return new Card(member, members, nonce, genesis, all, history);
    }

    public Card with(History later) {
        return new Card(member, members, nonce, genesis, founders, later);
    }

    public Card moved(Members to) {
        return new Card(
                member,
                to.toString(),
                nonce,
                genesis,
                founders,
                members.equals(to.toString()) ? history : history.movedFrom(members));
    }

    /** For another member that is a copy of this one. */
    public Card seeded(int other, boolean fromLeader) {
        return new Card(other, members, founders.get(other), genesis, founders, history.seeded(fromLeader));
    }

    public PacketWriter writeTo(PacketWriter packet) {
        return history.writeTo(packet.put(PROTOCOL)
                .put(member)
                .put(members)
                .put(nonce)
                .put(genesis)
                .put(founders.stream().mapToLong(Long::longValue).toArray()));
    }

    static Card read(PacketReader packet) {
        PacketReader.require(packet.number() == PROTOCOL);
        return new Card(
                packet.below(NodeFile.MOST_MEMBERS),
                packet.text(),
                packet.number(),
                packet.number(),
                Arrays.stream(packet.numbers()).boxed().toList(),
                packet.hasMore() ? History.read(packet) : History.NONE);
    }

    public void save(Disk disk, Path store) {
        CheckedFile.write(disk, fileIn(store), writeTo(new PacketWriter()).toBytes());
    }

    public static @Nullable Card load(Disk disk, Path store) {
        byte[] content = CheckedFile.read(disk, fileIn(store));
        return content == null ? null : read(new PacketReader(content));
    }
}
