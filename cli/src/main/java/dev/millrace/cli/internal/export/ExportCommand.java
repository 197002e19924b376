package dev.millrace.cli.internal.export;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Bound;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.cli.internal.text.FileFormat;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "export",
        header = "Write entries to standard output, as JSON Lines or CSV.",
        description = "If part of the range has been trimmed, it writes the rest, says so and exits with 3.",
        footer = {
            "  millrace export orders > orders.jsonl",
            "  millrace export orders --from 2026-03-02T14:30Z --to 2026-03-02T14:35Z",
            "  millrace export orders --format csv > orders.csv"
        })
public final class ExportCommand extends Subcommand {
    private static final int INCOMPLETE = 3;

    @Parameters(paramLabel = "STREAM", description = "The stream to export.")
    private Name name = Name.of("");

    @Option(
            names = "--from",
            paramLabel = "ID|TIME",
            converter = Bound.Converter.class,
            description = "The first ID, or an ISO time with its zone. Default: the oldest entry.")
    private @Nullable Bound from;

    @Option(
            names = "--to",
            paramLabel = "ID|TIME",
            converter = Bound.Converter.class,
            description = "The last ID or time, included. Default: the newest entry.")
    private @Nullable Bound to;

    @Option(names = "--format", paramLabel = "FORMAT", description = "jsonl (the default, lossless) or csv.")
    private FileFormat format = FileFormat.JSONL;

    @Option(names = "--origin", description = "Add the fields @producer and @number to the entries that have them.")
    private boolean origin;

    @Override
    public Integer call() throws IOException {
        StreamId first = from == null ? StreamId.MIN : from.lowest();
        StreamId last = to == null ? StreamId.MAX : to.highest();
        require(first.compareTo(last) <= 0, "--from is after --to");
        try (StreamStore store = directory().openReadOnly()) {
            MappedStream stream = Lookup.stream(store, name);
            // Fixing the end lets an export of a busy stream finish.
            Range range = new Range(stream, first, Collections.min(List.of(last, stream.lastId())), origin);
            // A reader that starts at the very beginning is told of no gap, but a range that starts there has one.
            boolean asksForStart = (from != null || to != null) && first.compareTo(StreamId.MIN.next()) <= 0;
            long missed = (asksForStart ? StreamSnapshot.removedFromStart(stream) : 0) + write(range);
            if (missed == 0) {
                return 0;
            }
            console()
                    .warn("Part of the range has been trimmed, so the export is incomplete. '%s' %s."
                            .formatted(name, start(stream)));
            return INCOMPLETE;
        }
    }

    private long write(Range range) throws IOException {
        EntryWriter writer = format == FileFormat.CSV
                ? new CsvWriter(range, console().out())
                : new JsonLinesWriter(console().out());
        // On a terminal, the entries themselves show the progress.
        try (Progress progress = new Progress(console(), "exported", !console().isTerminal(Console.Channel.OUT))) {
            return range.forEach(entry -> {
                writer.write(entry);
                progress.advance();
            });
        } finally {
            writer.flush();
        }
    }

    private static String start(MappedStream stream) {
        return stream.range(StreamId.MIN, StreamId.MAX, 1).stream()
                .findFirst()
                .map(entry -> "now starts at " + entry.id())
                .orElse("is now empty");
    }
}
