package dev.millrace.cli.internal.load;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "import",
        header = "Append the entries of a JSON Lines or CSV file to a stream.",
        description =
                "Checks the whole file first, so a refused file adds nothing. Keeps the IDs of a file that export wrote.",
        footer = {
            "  millrace import orders orders.csv",
            "  millrace import trades trades.zip --columns n,px,qty,time --id-from time",
            "  millrace export orders | millrace import replay --pace=10"
        })
public final class ImportCommand extends Subcommand {
    private static final Path STANDARD_INPUT = Path.of("-");

    @Parameters(index = "0", paramLabel = "STREAM", description = "The stream, which is created if needed.")
    private Name name = Name.of("");

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "FILE",
            description = "The file. Default, or '-': standard input.")
    private Path file = STANDARD_INPUT;

    @Option(names = "--new-ids", description = "Give the entries new IDs from the clock.")
    private boolean newIds;

    @Option(
            names = "--pace",
            arity = "0..1",
            fallbackValue = "1",
            paramLabel = "SPEED",
            preprocessor = OptionalNumber.class,
            description = "Replay at the speed that the IDs record, or at this multiple of it.")
    private @Nullable Double speed;

    @Mixin
    private Dialect dialect = new Dialect();

    @Mixin
    private TimeOptions times = new TimeOptions();

    @Option(
            names = "--max-expanded",
            paramLabel = "SIZE",
            description =
                    "The most that a compressed file may expand to. Default: 200 times the file, or 256MiB if that is more.")
    private @Nullable String mostExpanded;

    @Override
    public Integer call() throws IOException {
        require(speed == null || (speed > 0 && Double.isFinite(speed)), "--pace must be above zero");
        require(
                !file.equals(STANDARD_INPUT) || !console().isTerminal(Console.Channel.IN),
                "Name a FILE, or pipe one in");
        int maxEntryBytes = settings().maxEntryBytes();
        try (Input input = Input.open(
                file, dialect.encoding(), mostExpanded == null ? null : Units.parseSize(mostExpanded), console())) {
            try {
                Survey survey = survey(input, maxEntryBytes);
                append(input, survey, maxEntryBytes);
                String ids = survey.entries() == 0
                        ? ""
                        : survey.hasIds() && !newIds ? ", keeping their IDs" : ", with new IDs";
                console().println("Imported %s into '%s'%s.".formatted(Units.entries(survey.entries()), name, ids));
                return 0;
            } catch (BadLine e) {
                throw new Failure("%s, %s Nothing was imported.".formatted(input.name(), e.getMessage()), e);
            }
        }
    }

    private StreamSettings settings() {
        if (directory().isVacant()) {
            return StreamSettings.defaults();
        }
        try (StreamStore store = directory().openExisting()) {
            return store.findStream(name).map(MappedStream::settings).orElse(StreamSettings.defaults());
        }
    }

    private RowReader rowsOf(Input input, int maxEntryBytes, Consumer<String> remarks) throws IOException {
        return times.applyTo(dialect.open(input, maxEntryBytes, remarks), remarks);
    }

    private Survey survey(Input input, int maxEntryBytes) throws IOException {
        Survey survey = new Survey(maxEntryBytes, !newIds);
        Map<String, Long> remarks = new LinkedHashMap<>();
        RowReader rows = rowsOf(input, maxEntryBytes, remark -> remarks.merge(remark, 1L, Long::sum));
        try (Progress progress = new Progress(console(), "checked", true)) {
            progress.measure(
                    () -> Uncheck.getAsLong(input.channel()::position),
                    input.channel().size());
            for (Row row = rows.next(); row != null; row = rows.next()) {
                survey.check(row);
                progress.advance();
            }
        }
        if (speed != null && survey.entries() > 0 && !survey.hasIds()) {
            throw new Failure(
                    "--pace takes its times from the entries' IDs, and %s has none. Pass --id-from. Nothing was imported."
                            .formatted(input.name()));
        }
        if (survey.entries() == 0) {
            console().warn("Found no entries in %s.".formatted(input.name()));
        }
        remarks.forEach((text, count) -> console().warn(text + (count > 1 ? ", " + count + " times." : ".")));
        return survey;
    }

    private void append(Input input, Survey survey, int maxEntryBytes) throws IOException {
        try (StreamStore store = directory().open(StoreOptions.defaults());
                StreamWriter writer = store.stream(name).writer();
                Progress progress = new Progress(console(), "imported", true)) {
            survey.requireAbove(writer.lastId());
            new Loader(writer, survey.hasIds() && !newIds, speed == null ? null : new Pacer(speed))
                    .load(rowsOf(input, maxEntryBytes, saidAlready -> {}), survey.entries(), progress);
        }
    }
}
