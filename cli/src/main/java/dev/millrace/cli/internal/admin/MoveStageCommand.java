package dev.millrace.cli.internal.admin;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.StoreDirectory;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.snapshot.StageNames;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "move-stage",
        header = "Choose where in its input a stage goes on.",
        description =
                "It must be closed. Its outputs so far stay, so moving it back repeats them, and moving it forward skips inputs.",
        footer = {
            "  millrace move-stage prices risk --after 1772461800000-7",
            "  millrace move-stage fills copy fills --output-dir /data/broker --end"
        })
public final class MoveStageCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "INPUT", description = "The stream that it reads.")
    private Name inputName = Name.of("");

    @Parameters(index = "1", paramLabel = "STAGE", description = "Its name, as 'ls INPUT' shows it.")
    private Name stage = Name.of("");

    @Parameters(
            index = "2",
            arity = "0..1",
            paramLabel = "OUTPUT",
            description = "The stream that it writes, if it has no journal.")
    private @Nullable Name outputName;

    @Option(names = "--output-dir", paramLabel = "DIR", description = "The output's store. Default: the input's.")
    private @Nullable Path outputDirectory;

    @ArgGroup(multiplicity = "1")
    private Place place = new Place();

    @Override
    public Integer call() {
        try (StreamStore store = directory().openExisting();
                StreamStore other = outputDirectory == null
                        ? null
                        : new StoreDirectory(outputDirectory, console()).openExisting()) {
            MappedStream input = Lookup.stream(store, inputName);
            outputIn(other == null ? store : other, input).moveStage(stage, input, place.in(input));
            console().println(Place.describe(input, stage));
        } catch (IllegalStateException refused) {
            throw new Failure(String.valueOf(refused.getMessage()));
        }
        return 0;
    }

    /** A stage's journal can stand for its outputs. */
    private MappedStream outputIn(StreamStore store, MappedStream input) {
        if (outputName != null) {
            return Lookup.stream(store, outputName);
        }
        if (input.readers().stream()
                .noneMatch(reader -> reader.stage() && reader.name().equals(stage))) {
            throw new Failure(
                    "Stream '%s' has no stage '%s'. List them with 'millrace ls STREAM', or give an OUTPUT to create it."
                            .formatted(inputName, stage));
        }
        return store.findStream(StageNames.journalOf(stage))
                .orElseThrow(() -> new Failure(
                        "Stage '%s' has no journal in this store. Give its OUTPUT after its name.".formatted(stage)));
    }
}
