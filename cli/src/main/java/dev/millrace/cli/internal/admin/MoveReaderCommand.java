package dev.millrace.cli.internal.admin;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "move-reader",
        header = "Choose where a named reader goes on.",
        description =
                "It must be closed. A reader that does not exist is created, and holds retention back from then on.",
        footer = {
            "  millrace move-reader orders audit --oldest",
            "  millrace move-reader orders audit --after 2026-03-02T14:30Z"
        })
public final class MoveReaderCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "STREAM", description = "The stream that it reads.")
    private Name name = Name.of("");

    @Parameters(index = "1", paramLabel = "READER", description = "Its name, as 'ls STREAM' shows it.")
    private Name reader = Name.of("");

    @ArgGroup(multiplicity = "1")
    private Place place = new Place();

    @Override
    public Integer call() {
        try (StreamStore store = directory().openExisting()) {
            MappedStream stream = Lookup.stream(store, name);
            if (stream.readers().stream()
                    .anyMatch(each -> each.stage() && each.name().equals(reader))) {
                throw new Failure("'%s' is a stage, which keeps its position in its output. Use 'millrace move-stage'."
                        .formatted(reader));
            }
            stream.moveReader(reader, place.in(stream));
            console().println(Place.describe(stream, reader));
        }
        return 0;
    }
}
