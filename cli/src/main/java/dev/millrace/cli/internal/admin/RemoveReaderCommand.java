package dev.millrace.cli.internal.admin;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.archive.internal.ArchiveHold;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "remove-reader",
        header = "Forget a named reader, or a stage's hold on its input.",
        description =
                "It must be closed. Retention may then trim what it has not read. 'remove-producer' removes a stage from its output.",
        footer = {"  millrace remove-reader orders audit"})
public final class RemoveReaderCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "STREAM", description = "The stream that it reads.")
    private Name stream = Name.of("");

    @Parameters(index = "1", paramLabel = "READER", description = "Its name, as 'ls STREAM' shows it.")
    private Name reader = Name.of("");

    @Override
    public Integer call() {
        try (StreamStore store = directory().openExisting()) {
            // An archive can hold a name that has no stream.
            boolean wasHeld = store.findStream(stream).isEmpty() && ArchiveHold.remove(store, stream, reader);
            if (!wasHeld && !Lookup.stream(store, stream).removeReader(reader)) {
                throw new Failure("Stream '%s' has no reader '%s'. List them with 'millrace ls STREAM'."
                        .formatted(stream, reader));
            }
        }
        console().println("Removed reader '%s'.".formatted(reader));
        return 0;
    }
}
