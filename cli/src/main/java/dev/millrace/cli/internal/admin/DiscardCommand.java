package dev.millrace.cli.internal.admin;

import dev.millrace.ConsumerGroup;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.internal.text.Units;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
        name = "discard",
        header = "Delete dead letters, and let the keys that they hold go on.",
        footer = {"  millrace discard orders risk 1772461800000-0", "  millrace discard orders risk --all"})
public final class DiscardCommand extends SettlingCommand {
    @Override
    public Integer call() {
        List<StreamId> named = named();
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
