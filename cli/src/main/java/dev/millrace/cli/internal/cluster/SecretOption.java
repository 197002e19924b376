package dev.millrace.cli.internal.cluster;

import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Secret;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** For the commands that talk to other members. */
final class SecretOption {
    @Option(
            names = "--secret-file",
            paramLabel = "FILE",
            description =
                    "The secret that the members share. On loopback the default is ~/.config/millrace/cluster-secret.")
    private @Nullable Path file;

    Secret resolve(Members members) {
        return Secret.of(file, members);
    }
}
