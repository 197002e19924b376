package dev.millrace.cli.internal.admin;

import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.text.SafeText;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "dead-letters",
        header = "List the entries that a group gave up on.",
        footer = "  millrace dead-letters orders risk")
public final class DeadLettersCommand extends Subcommand {
    @Mixin
    private DeadLetters letters = new DeadLetters();

    @Override
    public Integer call() {
        try (StreamStore store = directory().openReadOnly()) {
            letters.forEach(
                    store,
                    letters.lastId(store),
                    letter -> console()
                            .println("%s  entry %s, delivered %s: %s  %s"
                                    .formatted(
                                            letter.id(),
                                            letter.entryId(),
                                            letter.deliveries() == 1 ? "once" : letter.deliveries() + " times",
                                            SafeText.line(letter.reason()),
                                            Objects.toString(letter.fields(), "(its fields had been trimmed)"))));
            return 0;
        }
    }
}
