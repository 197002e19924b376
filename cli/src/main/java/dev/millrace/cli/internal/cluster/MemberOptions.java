package dev.millrace.cli.internal.cluster;

import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.peers.Members;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** Which member of which cluster this machine is. */
public final class MemberOptions {
    @Option(
            names = "--id",
            required = true,
            paramLabel = "N",
            description = "This machine's place in --members, from 0.")
    private int id;

    @Option(
            names = "--members",
            required = true,
            paramLabel = "HOST:PORT,...",
            description = "The same list on every machine. Each uses the ten ports from its own up.")
    private String members = "";

    @Option(
            names = "--trusted-network",
            description = "Allow members off loopback, though they neither encrypt nor authenticate.")
    private boolean trustedNetwork;

    public NodeSettings resolve(Path directory, boolean spins, long keptLogBytes) {
        return new NodeSettings(
                directory.toAbsolutePath().normalize(),
                Members.parse(members),
                id,
                trustedNetwork,
                spins,
                NodeSettings.SNAPSHOT_BYTES,
                keptLogBytes);
    }
}
