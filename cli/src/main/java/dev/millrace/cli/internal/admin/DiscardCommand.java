package dev.millrace.cli.internal.admin;

import dev.millrace.ConsumerGroup;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.internal.text.Units;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "discard",
        header = "Delete dead letters, and let the keys that they hold go on.",
        footer = {"  millrace discard orders risk 1772461800000-0", "  millrace discard orders risk --all"})
public final class DiscardCommand extends Subcommand {
    @Mixin
    private DeadLetters letters = new DeadLetters();

    @Parameters(
            index = "2..*",
            paramLabel = "ID",
            description = "Dead letters, by the first ID on their lines in 'dead-letters'.")
    private List<String> ids = new ArrayList<>();

    @Option(names = "--all", description = "All of the group's dead letters.")
    private boolean all;

    @Override
    public Integer call() {
        require(all == ids.isEmpty(), "Give either IDs or --all");
        List<StreamId> named = ids.stream().map(StreamId::parse).toList();
        try (StreamStore store = directory().openExisting()) {
            ConsumerGroup group = letters.group(store);
            long discarded = all ? group.discardAll() : 0;
            for (StreamId id : named) {
                if (group.discard(id)) {
                    discarded++;
                } else {
                    console().warn(DeadLetters.absent(group, id));
                }
            }
            console().println("Discarded %s.".formatted(Units.entries(discarded)));
            return all || discarded == named.size() ? 0 : 1;
        }
    }
}
