package dev.millrace.cli.internal.cluster;

import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.cluster.internal.peers.Comparison;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Peers;
import dev.millrace.internal.text.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "verify",
        header = "Compare the members' streams, entry for entry.",
        description = "Every member must be running, and may be in use. Exits with 1 if they differ.",
        footer = "  millrace cluster verify")
final class CompareCommand extends Subcommand {
    @Mixin
    private SecretOption secret = new SecretOption();

    @Override
    public Integer call() throws InterruptedException {
        Members members;
        try (StreamStore store = directory().openReadOnly()) {
            members = Members.of(Lookup.cluster(store));
        }
        Comparison found = Comparison.of(new Peers(members, secret.resolve(members)));
        found.problems().forEach(problem -> console().println(SafeText.line(problem)));
        if (!found.problems().isEmpty()) {
            throw new Failure("The members were not found to be alike.");
        }
        console()
                .println("All %d members agree. Streams: %s. Entries: %s."
                        .formatted(members.count(), Units.count(found.streams()), Units.count(found.entries())));
        return 0;
    }
}
