package dev.millrace.cli.internal.export;

import dev.millrace.StreamId;
import dev.millrace.archive.ArchivedStream;
import dev.millrace.cli.internal.shell.Bound;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.text.FileFormat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "export",
        header = "Write entries to standard output, as JSON Lines or CSV.",
        description =
                "--dir may be an archive. If part of the range has been trimmed or lost, it writes the rest, says so and exits with 3.",
        footer = {
            "  millrace export orders > orders.jsonl",
            "  millrace export orders --from 2026-03-02T14:30Z --to 2026-03-02T14:35Z",
            "  millrace export orders fills rejects --where order=4711 --from -15m",
            "  millrace export orders --format csv > orders.csv"
        })
public final class ExportCommand extends Subcommand {
    private static final int INCOMPLETE = 3;

    @Mixin
    private Selection selection = new Selection();

    @Option(
            names = "--to",
            paramLabel = "ID|TIME",
            converter = Bound.Converter.class,
            description = "The last ID or time, included. Default: the newest entry.")
    private @Nullable Bound to;

    @Option(names = "--format", paramLabel = "FORMAT", description = "jsonl (the default, lossless) or csv.")
    private FileFormat format = FileFormat.JSONL;

    @Override
    public Integer call() throws IOException, InterruptedException {
        StreamId first = selection.from == null ? StreamId.MIN : selection.from.lowest();
        StreamId last = to == null ? StreamId.MAX : to.highest();
        require(first.compareTo(last) <= 0, "--from is after --to");
        return selection.open(directory(), sources -> {
            // Fixing the ends lets an export of busy streams finish.
            List<StreamId> ends = Source.endsOf(sources, last);
            // A reader that starts at the very beginning is told of no gap, but a range that starts there has one.
            boolean asksForStart = (selection.from != null || to != null) && first.compareTo(StreamId.MIN.next()) <= 0;
            List<Long> removed = sources.stream()
                    .map(source -> asksForStart
                                    || (selection.startsInArchive()
                                            && source.archived() == null
                                            && first.equals(StreamId.MIN))
                            ? source.removedFromStart()
                            : 0)
                    .toList();
            Walk walk = write(
                    sources.size() > 1,
                    visitor -> new Walk(
                            sources,
                            Collections.nCopies(sources.size(), Walk.before(first)),
                            false,
                            ends,
                            selection,
                            visitor));
            List<String> problems = new ArrayList<>(walk.takeDamage());
            IntStream.range(0, sources.size())
                    .filter(index -> removed.get(index) + walk.takeMissed(index) > 0)
                    .mapToObj(sources::get)
                    .forEach(source -> problems.add(
                            "Part of the range has been trimmed or lost, so the export is incomplete. '%s' %s."
                                    .formatted(source.name(), start(source))));
            for (Source source : sources) {
                Optional.ofNullable(source.archived())
                        .flatMap(ArchivedStream::failure)
                        .ifPresent(failure ->
                                problems.add("The archiver of '%s' has failed: %s".formatted(source.name(), failure)));
            }
            problems.forEach(console()::warn);
            return problems.isEmpty() ? 0 : INCOMPLETE;
        });
    }

    private Walk write(boolean merges, Function<Walk.Visitor, Walk> walks) throws IOException {
        EntryWriter writer = format == FileFormat.CSV
                ? new CsvWriter(walks, merges, console().out())
                : new JsonLinesWriter(console().out());
        // On a terminal, the entries themselves show the progress.
        try (Progress progress = new Progress(console(), "exported", !console().isTerminal(Console.Channel.OUT));
                Walk walk = walks.apply((entry, hopNs) -> {
                    writer.write(entry, hopNs);
                    progress.advance();
                })) {
            walk.run();
            return walk;
        } finally {
            writer.flush();
        }
    }

    private static String start(Source source) {
        String[] text = {"is now empty"};
        source.peekOldest(entry -> text[0] = "now starts at " + entry.id());
        return text[0];
    }
}
