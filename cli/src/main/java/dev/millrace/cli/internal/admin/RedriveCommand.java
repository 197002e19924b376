package dev.millrace.cli.internal.admin;

import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.internal.text.Units;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
        name = "redrive",
        header = "Have a group deliver dead letters' entries again.",
        description = "An entry that has been trimmed meanwhile is appended afresh, which every group sees.",
        footer = {"  millrace redrive orders risk 1772461800000-0", "  millrace redrive orders risk --all"})
public final class RedriveCommand extends SettlingCommand {
    private long redriven;
    private long failed;

    @Override
    public Integer call() {
        List<StreamId> named = named();
        try (StreamStore store = directory().openExisting()) {
            ConsumerGroup group = letters.group(store);
            if (all) {
                StreamId last = letters.lastId(store);
                redriven = group.redriveAll();
                // Those with nothing to deliver are left, and say so.
                letters.forEach(store, last, letter -> {
                    if (letter.fields() == null && isGone(store, letter)) {
                        redrive(group, letter.id());
                    }
                });
            }
            named.forEach(id -> redrive(group, id));
        }
        console().println("Redrove %s.".formatted(Units.entries(redriven)));
        return failed == 0 ? 0 : 1;
    }

    private void redrive(ConsumerGroup group, StreamId id) {
        try {
            if (group.redrive(id)) {
                redriven++;
                return;
            }
            console().warn(DeadLetters.absent(group, id));
        } catch (IllegalStateException nothingToDeliver) {
            console().warn(String.valueOf(nothingToDeliver.getMessage()));
        }
        failed++;
    }

    private static boolean isGone(StreamStore store, DeadLetter letter) {
        return Lookup.stream(store, letter.stream()).range(letter.entryId(), letter.entryId(), 1, entry -> {}) == 0;
    }
}
