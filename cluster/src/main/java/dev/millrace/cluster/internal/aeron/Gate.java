package dev.millrace.cluster.internal.aeron;

import dev.millrace.cluster.internal.peers.Refused;
import dev.millrace.cluster.internal.peers.Secret;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.NodeFile;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of the log's messages are the members' own. That follows from the log and the secret alone, so all decide alike. A log that
 * 0.2.0 began is taken unsealed up to its first sealed message. For the service's thread.
 */
public final class Gate {
    private static final int UNSEALED_VERSION = 1;

    private final Secret secret;
    private final long clusterSeed;
    private final NodeFile status;
    private final Seal messages;
    private boolean takesUnsealed;

    public Gate(Secret secret, long clusterSeed, byte[] genesis, NodeFile status) {
        this.status = status;
        this.secret = secret;
        this.clusterSeed = clusterSeed;
        this.messages = newSeal();
        this.takesUnsealed = new PacketReader(genesis).number() == UNSEALED_VERSION;
    }

    /** For a sender, on any thread. */
    public Seal newSeal() {
        return Seal.ofMessages(secret, clusterSeed);
    }

    /** Its content, until the next call; null if it is to be dropped. */
    public @Nullable PacketReader admit(PacketReader message) {
        if (takesUnsealed && !Seal.isOn(message)) {
            return message;
        }
        PacketReader content = messages.open(message);
        takesUnsealed &= content == null;
        return content;
    }

    /** What a snapshot starts with, before it is given to {@link #sealSnapshot}. */
    public PacketWriter beginSnapshot() {
        return new PacketWriter().put(takesUnsealed);
    }

    /** Aeron's archive sends a snapshot to whoever asks. */
    public byte[] sealSnapshot(PacketWriter snapshot, long position) {
        status.noteSealedSnapshot(position);
        return Seal.ofSnapshot(secret, clusterSeed, position).seal(snapshot);
    }

    /** It lets anyone rewrite one too, so an unsealed one passes only where 0.2.0 may have taken it. */
    public PacketReader openSnapshot(PacketReader snapshot, long position) {
        if (takesUnsealed && !Seal.isOn(snapshot) && !status.hadSealedSnapshotBy(position)) {
            return snapshot;
        }
        PacketReader content = Seal.ofSnapshot(secret, clusterSeed, position).open(snapshot);
        if (content == null) {
            throw new Refused(
                    "The cluster's snapshot was sealed with another secret, or has been changed. Check --secret-file, or use 'millrace cluster seed'.");
        }
        status.noteSealedSnapshot(position);
        takesUnsealed = content.flag();
        return content;
    }
}
