package dev.millrace.cli.internal.admin;

import dev.millrace.StreamId;
import dev.millrace.cli.internal.shell.Subcommand;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Acts on some of a group's dead letters, or on all. */
abstract class SettlingCommand extends Subcommand {
    @Mixin
    DeadLetters letters = new DeadLetters();

    @Parameters(
            index = "2..*",
            paramLabel = "ID",
            description = "Dead letters, by the first ID on their lines in 'dead-letters'.")
    private List<String> ids = new ArrayList<>();

    @Option(names = "--all", description = "All of the group's dead letters.")
    boolean all;

    /** Empty with {@code --all}. */
    final List<StreamId> named() {
        require(all == ids.isEmpty(), "Give either IDs or --all");
        return ids.stream().map(StreamId::parse).toList();
    }
}
