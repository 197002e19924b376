package dev.millrace.cli.internal.archive;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.archive.Archiver;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.cli.internal.shell.StopSignal;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.internal.text.Units;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "archive",
        header = "Copy what is not yet archived to compressed files.",
        description =
                "From the first run on, retention spares what is not archived. It is safe to kill and to run again.",
        footer = {
            "  millrace archive orders --to /mnt/history",
            "  millrace archive orders fills --to /mnt/history --follow"
        })
public final class ArchiveCommand extends Subcommand {
    @Parameters(arity = "1..*", paramLabel = "STREAM", description = "One or more.")
    private List<Name> names = new ArrayList<>();

    @Option(
            names = "--to",
            required = true,
            paramLabel = "DIR",
            description = "The archive, which is created if needed.")
    private Path target = Path.of("");

    @Option(
            names = {"-f", "--follow"},
            description = "Keep doing so until SIGTERM or Ctrl-C.")
    private boolean follow;

    @Option(names = "--every", paramLabel = "TIME", description = "How often --follow ends a file. Default: 1m.")
    private Duration interval = Follower.INTERVAL;

    @Option(
            names = "--label",
            paramLabel = "NAME",
            description = "For a stream's second archive, which needs a position of its own.")
    private String label = "";

    @Override
    public Integer call() throws Exception {
        require(!interval.isZero(), "--every must be above zero");
        try (StreamStore store = directory().openExisting()) {
            List<MappedStream> streams = names.stream()
                    .distinct()
                    .map(name -> Lookup.stream(store, name))
                    .toList();
            if (!follow) {
                streams.forEach(this::archiveOnce);
                return 0;
            }
            // What can never work is refused now, and not retried for ever.
            streams.forEach(stream -> Archiver.open(stream, target, label).close());
        }
        StopSignal signal = new StopSignal(Duration.ofSeconds(30));
        return signal.run(console(), () -> {
            try (StreamStore store = directory().openExisting();
                    Follower follower = new Follower(store, names, target, label, interval)) {
                follower.start();
                return signal.requested().join() != null;
            }
        });
    }

    private void archiveOnce(MappedStream stream) {
        try (Archiver archiver = Archiver.open(stream, target, label)) {
            long count;
            try (Progress progress = new Progress(console(), "archived", true)) {
                count = archiver.archive(progress::advance);
            }
            console().println("Archived %s of '%s'.".formatted(Units.entries(count), stream.name()));
            if (archiver.missed() > 0) {
                console().warn(Follower.describeGap(stream.name(), archiver.missed()));
            }
        }
    }
}
