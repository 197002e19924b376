package dev.millrace.cli.internal.cluster;

import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.Seeder;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Peers;
import dev.millrace.internal.text.Checks;
import java.nio.file.Path;
import java.util.function.Consumer;
import picocli.CommandLine.Mixin;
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
            description = "Allow members off loopback, though Aeron's own messages are not authenticated.")
    private boolean trustedNetwork;

    @Mixin
    private SecretOption secret = new SecretOption();

    public NodeSettings resolve(Path directory, boolean spins, long keptLogBytes) {
        Members list = Members.parse(members);
        return new NodeSettings(
                directory.toAbsolutePath().normalize(),
                list,
                id,
                trustedNetwork,
                spins,
                NodeSettings.SNAPSHOT_BYTES,
                keptLogBytes,
                secret.resolve(list));
    }

    /** It uses only sealed connections, so any network will do. */
    Seeder seeder(Path directory, Consumer<String> news) {
        Members list = Members.parse(members);
        return new Seeder(
                directory.toAbsolutePath().normalize(),
                new Peers(list, secret.resolve(list)),
                Checks.between("--id", id, 0, list.count() - 1),
                news);
    }
}
