package dev.millrace.cli.internal.cluster;

import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cluster.internal.Recovery;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "found",
        header = "Found the cluster again from this one survivor.",
        description =
                "Run it while the node is stopped. It keeps all that this member has, and gives up whatever only the others had. Their directories are refused from then on.",
        footer = "  millrace cluster found --secret-file key")
final class FoundCommand extends Subcommand {
    @Mixin
    private SecretOption secret = new SecretOption();

    @Override
    public Integer call() {
        int member =
                Recovery.foundAgain(directory().existing(), secret::resolve).member();
        console().println("Founded again from member %d. Start its node, and then seed the others.".formatted(member));
        return 0;
    }
}
