package dev.millrace.cli.internal.cluster;

import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cluster.internal.Maintenance;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "forget",
        header = "Drop the holds of a machine that is gone for good.",
        description =
                "Retention and the backlog limit stop waiting for its named readers, stages and archives. If it returns, it asks again.",
        footer = "  millrace cluster forget 2")
final class ForgetCommand extends Subcommand {
    @Parameters(paramLabel = "MEMBER", description = "Its --id.")
    private int member;

    @Override
    public Integer call() {
        try (StreamStore store = directory().openExisting()) {
            require(member >= 0 && member < Lookup.cluster(store).members().size(), "There is no member " + member);
            console()
                    .println("Dropped the holds of member %d. Streams: %d."
                            .formatted(member, Maintenance.forget(store, member)));
            return 0;
        }
    }
}
