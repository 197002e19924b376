package dev.millrace.cli.internal.cluster;

import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cluster.internal.Recovery;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "move",
        header = "Change a member's address.",
        description =
                "Stop whatever runs at the old address. Then run this on each other machine in turn, while its node is stopped.",
        footer = "  millrace cluster move 2 d:9000")
final class MoveCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "MEMBER", description = "Its --id.")
    private int member;

    @Parameters(index = "1", paramLabel = "HOST:PORT", description = "Its new address.")
    private String address = "";

    @Override
    public Integer call() {
        String members = Recovery.move(directory().existing(), member, address).members();
        console().println("Moved. Start this node with --members " + members);
        return 0;
    }
}
