package dev.millrace.cli.internal.admin;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "remove-producer",
        header = "Forget a producer whose name will not be used again.",
        description = "Its numbers may then start again from 1. It must be closed, and its lane drained.",
        footer = {"  millrace remove-producer orders gateway-7f9c"})
public final class RemoveProducerCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "STREAM", description = "The stream that it feeds.")
    private Name stream = Name.of("");

    @Parameters(index = "1", paramLabel = "PRODUCER", description = "Its name, as 'ls STREAM' shows it.")
    private Name producer = Name.of("");

    @Override
    public Integer call() {
        try (StreamStore store = directory().openExisting()) {
            if (!Lookup.stream(store, stream).removeProducer(producer)) {
                throw new Failure("Stream '%s' has no producer '%s'. List them with 'millrace ls STREAM'."
                        .formatted(stream, producer));
            }
        } catch (IllegalStateException undrained) {
            throw new Failure(String.valueOf(undrained.getMessage()));
        }
        console().println("Removed producer '%s'.".formatted(producer));
        return 0;
    }
}
