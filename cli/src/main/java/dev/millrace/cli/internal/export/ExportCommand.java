package dev.millrace.cli.internal.export;

import dev.millrace.StreamId;
import dev.millrace.archive.ArchivedStream;
import dev.millrace.cli.internal.shell.Bound;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.internal.text.Units;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "export",
        header = "Write entries as JSON Lines, CSV or Parquet.",
        description =
                "--dir may be an archive. If part of the range has been trimmed or lost, it writes the rest, says so and exits with 3.",
        footer = {
            "  millrace export orders > orders.jsonl",
            "  millrace export orders --from 2026-03-02T14:30Z --to 2026-03-02T14:35Z",
            "  millrace export orders fills rejects --where order=4711 --from -15m",
            "  millrace export orders --format csv > orders.csv",
            "  millrace export orders --type NewOrder --output orders.parquet"
        })
public final class ExportCommand extends Subcommand {
    private static final int INCOMPLETE = 3;

    private enum Format {
        JSONL,
        CSV,
        PARQUET
    }

    @Mixin
    private Selection selection = new Selection();

    @Option(
            names = "--to",
            paramLabel = "ID|TIME",
            converter = Bound.Converter.class,
            description = "The last ID or time, included. Default: the newest entry.")
    private @Nullable Bound to;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description =
                    "jsonl, csv for spreadsheets, or parquet for dataframes. Default: as --output's name ends, or else jsonl.")
    private @Nullable Format format;

    @Option(
            names = "--output",
            paramLabel = "FILE",
            description = "Write this file, which appears or is replaced only at the end. Default: standard output.")
    private @Nullable Path output;

    private long entries;

    @Override
    public Integer call() throws IOException, InterruptedException {
        require(first().compareTo(last()) <= 0, "--from is after --to");
        require(output != null || format() != Format.PARQUET, "--format parquet needs --output FILE");
        return selection.open(directory(), sources -> {
            List<String> problems = output == null ? export(sources, console().out(), null) : exportTo(sources, output);
            problems.forEach(console()::warn);
            return problems.isEmpty() ? 0 : INCOMPLETE;
        });
    }

    private StreamId first() {
        return selection.from == null ? StreamId.MIN : selection.from.lowest();
    }

    private StreamId last() {
        return to == null ? StreamId.MAX : to.highest();
    }

    private Format format() {
        String name = String.valueOf(output).toLowerCase(Locale.ROOT);
        Format named = name.endsWith(".parquet") ? Format.PARQUET : name.endsWith(".csv") ? Format.CSV : Format.JSONL;
        return format != null ? format : named;
    }

    private List<String> exportTo(List<Source> sources, Path target) {
        try (WholeFile file = new WholeFile(target);
                OutputStream out = new BufferedOutputStream(Files.newOutputStream(file.draft), 1 << 16)) {
            List<String> problems = export(sources, out, file.draft);
            file.commit();
            console().warn("Exported %s to %s.".formatted(Units.entries(entries), target));
            return problems;
        } catch (IOException | UncheckedIOException e) {
            throw new Failure(
                    "Cannot export to %s, which is as it was (%s). Mend that, or name another file."
                            .formatted(target, Failure.describe(e)),
                    e);
        }
    }

    /** Returns the reasons why entries are missing. */
    private List<String> export(List<Source> sources, OutputStream out, @Nullable Path file) throws IOException {
        // Fixing the ends lets an export of busy streams finish.
        List<StreamId> ends = Source.endsOf(sources, last());
        List<Long> removed = sources.stream().map(this::removedBefore).toList();
        Consumer<Walk.Visitor> survey = visitor -> walk(sources, ends, "surveyed", visitor);
        try (RowWriter writer = switch (format()) {
            case JSONL -> new JsonLinesWriter(out);
            case CSV -> new CsvWriter(survey, sources.size() > 1, out);
            case PARQUET ->
                new ParquetWriter(survey, sources.size() > 1, Objects.requireNonNull(file), console()::warn);
        }) {
            Walk walk = walk(sources, ends, "exported", writer);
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
            writer.finish(problems);
            return problems;
        }
    }

    /** A reader that starts at the very beginning is told of no gap, but a range that starts there has one. */
    private long removedBefore(Source source) {
        boolean asksForStart = (selection.from != null || to != null) && first().compareTo(StreamId.MIN.next()) <= 0;
        return asksForStart
                        || (selection.startsInArchive() && source.archived() == null && first().equals(StreamId.MIN))
                ? source.removedFromStart()
                : 0;
    }

    private Walk walk(List<Source> sources, List<StreamId> ends, String verb, Walk.Visitor visitor) {
        List<StreamId> starts = Collections.nCopies(sources.size(), Walk.before(first()));
        entries = 0;
        // On a terminal, the entries themselves show the progress.
        try (Progress progress = new Progress(
                        console(), verb, output != null || !console().isTerminal(Console.Channel.OUT));
                Walk walk = new Walk(sources, starts, false, ends, selection, row -> {
                    visitor.visit(row);
                    entries++;
                })) {
            for (long shown = 0; walk.step(); shown = entries) {
                progress.advance(entries - shown);
            }
            return walk;
        }
    }

    private static String start(Source source) {
        String[] text = {"is now empty"};
        source.peekOldest(entry -> text[0] = "now starts at " + entry.id());
        return text[0];
    }
}
