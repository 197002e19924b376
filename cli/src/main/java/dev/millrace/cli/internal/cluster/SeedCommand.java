package dev.millrace.cli.internal.cluster;

import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.Seeder;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "seed",
        header = "Fill a blank or long-absent member's directory from the leader.",
        description =
                "Run it on that member's machine while its node is stopped. What the directory held is set aside.",
        footer = "  millrace cluster seed --id 1 --members a:9000,b:9000,c:9000 --trusted-network")
final class SeedCommand extends Subcommand {
    @Mixin
    private MemberOptions member = new MemberOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Seeder.run(
                member.resolve(directory().path(), false, NodeSettings.KEPT_LOG_BYTES),
                Node.News.of(console()::warn, error -> console().warn(Failure.describe(error))));
        console().println("Seeded. Start the node.");
        return 0;
    }
}
