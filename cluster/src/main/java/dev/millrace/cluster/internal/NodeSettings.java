package dev.millrace.cluster.internal;

import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Peers;
import dev.millrace.cluster.internal.peers.Refused;
import dev.millrace.cluster.internal.peers.Secret;
import dev.millrace.internal.text.Checks;
import java.nio.file.Path;

/**
 * How one member runs.
 *
 * @param trustedNetwork whether members may be off loopback, though Aeron's own messages are not authenticated
 * @param spins whether its five threads never sleep
 * @param snapshotBytes how much log there is between snapshots
 * @param keptLogBytes how much log is kept for a member that is away
 */
public record NodeSettings(
        Path directory,
        Members members,
        int id,
        boolean trustedNetwork,
        boolean spins,
        long snapshotBytes,
        long keptLogBytes,
        Secret secret) {
    public static final long SNAPSHOT_BYTES = 32 << 20;
    public static final long KEPT_LOG_BYTES = 1 << 30;

    public NodeSettings {
        Checks.between("--id", id, 0, members.count() - 1);
        if (members.address(id, Members.Port.PEERS).isUnresolved()) {
            throw new Refused(
                    "The name of %s does not resolve, so it has no address to listen on. Check --id and --members."
                            .formatted(members.describe(id)));
        }
        if (!trustedNetwork && !members.areAllLoopback()) {
            throw new Refused(
                    "Entries are sealed, but Aeron's own messages are not, so anyone who can reach the members' ports can stop the cluster or damage its log. "
                            + "Put them on a private network or WireGuard, and pass --trusted-network.");
        }
    }

    /** With the user's own secret, so for members that are all on loopback. */
    public NodeSettings(
            Path directory,
            Members members,
            int id,
            boolean trustedNetwork,
            boolean spins,
            long snapshotBytes,
            long keptLogBytes) {
        this(directory, members, id, trustedNetwork, spins, snapshotBytes, keptLogBytes, Secret.of(null, members));
    }

    public Peers peers() {
        return new Peers(members, secret);
    }

    Path aeronDirectory() {
        return directory.resolve(Card.DIRECTORY);
    }

    Path genesisFile() {
        return aeronDirectory().resolve("genesis");
    }
}
