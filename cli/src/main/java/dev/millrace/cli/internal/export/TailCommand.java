package dev.millrace.cli.internal.export;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "tail",
        header = "Print a stream's last entries, and with -f those that follow.",
        footer = {"  millrace tail orders", "  millrace tail -f -n 0 --json orders"})
public final class TailCommand extends Subcommand {
    private static final int POLL_LIMIT = 256;
    private static final long IDLE_MILLIS = 20;

    @Parameters(paramLabel = "STREAM", description = "The stream to show.")
    private Name name = Name.of("");

    @Option(
            names = {"-n", "--entries"},
            paramLabel = "N",
            description = "How many of the last entries. Default: 10.")
    private int count = 10;

    @Option(
            names = {"-f", "--follow"},
            description = "Keep printing entries as they are appended.")
    private boolean follow;

    @Option(names = "--json", description = "Print JSON Lines, as export does.")
    private boolean json;

    @Option(names = "--origin", description = "Add the fields @producer and @number to the entries that have them.")
    private boolean origin;

    @Override
    public Integer call() throws IOException, InterruptedException {
        require(count >= 0, "-n must be 0 or more");
        try (StreamStore store = directory().openReadOnly()) {
            MappedStream stream = Lookup.stream(store, name);
            EntryWriter writer = json ? new JsonLinesWriter(console().out()) : new TextWriter(console());
            StreamId last = stream.lastId();
            StreamId[] first = {StreamId.MAX};
            if (count > 0 && stream.reverseRange(last, StreamId.MIN, count, entry -> first[0] = entry.id()) > 0) {
                warnOfGap(new Range(stream, first[0], last, origin).forEach(writer::write));
            }
            writer.flush();
            if (follow) {
                follow(stream, last, writer);
            }
            return 0;
        }
    }

    // Sleeping between polls keeps this process off the cache line that the writer is filling.
    private void follow(MappedStream stream, StreamId after, EntryWriter writer)
            throws IOException, InterruptedException {
        Range.Walk walk = new Range.Walk(StreamId.MAX, origin, writer::write);
        try (StreamReader reader = stream.readerAfter(after)) {
            while (true) {
                long missedBefore = walk.missed();
                int read = reader.poll(walk, POLL_LIMIT);
                writer.flush();
                warnOfGap(walk.missed() - missedBefore);
                if (read < POLL_LIMIT) {
                    Thread.sleep(IDLE_MILLIS);
                }
            }
        }
    }

    private void warnOfGap(long missed) {
        if (missed > 0) {
            console().warn("Trimming removed %s before they could be shown.".formatted(Units.entries(missed)));
        }
    }
}
