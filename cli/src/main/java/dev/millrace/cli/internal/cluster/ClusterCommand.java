package dev.millrace.cli.internal.cluster;

import dev.millrace.cli.internal.shell.Subcommand;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;

@Command(
        name = "cluster",
        header = "Look after a cluster: status, verify, seed, drain and more.",
        commandListHeading = "%nCommands:%n",
        footer = "  millrace cluster status",
        subcommands = {
            StatusCommand.class,
            CompareCommand.class,
            SeedCommand.class,
            MoveCommand.class,
            FoundCommand.class,
            DrainCommand.class,
            ForgetCommand.class
        })
public final class ClusterCommand extends Subcommand {
    @Override
    public Integer call() {
        throw new ParameterException(
                spec().commandLine(),
                "Name one of " + String.join(", ", spec().subcommands().keySet()));
    }
}
