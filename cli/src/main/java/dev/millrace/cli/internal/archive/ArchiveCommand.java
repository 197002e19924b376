package dev.millrace.cli.internal.archive;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.archive.Archiver;
import dev.millrace.archive.internal.ArchiveHold;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.cli.internal.shell.StopSignal;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.internal.text.Units;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "archive",
        header = "Copy what is not yet archived to compressed files.",
        description = {
            "From the first run on, the store keeps an entry's bytes until they are archived, whatever removes it. So XDEL no longer erases.",
            "It follows each name through DEL and RENAME, is safe to kill and to run again, and exits with 3 if the archive has a gap."
        },
        footer = {
            "  millrace archive orders --to /mnt/history",
            "  millrace archive orders fills --to /mnt/history --follow"
        })
public final class ArchiveCommand extends Subcommand {
    private static final int INCOMPLETE = 3;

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
            List<Name> held =
                    ArchiveHold.in(store).stream().map(ArchiveHold::stream).toList();
            names.stream().filter(name -> !held.contains(name)).forEach(name -> Lookup.stream(store, name));
            if (!follow) {
                int code = 0;
                for (Name name : new LinkedHashSet<>(names)) {
                    code = Math.max(code, archiveOnce(store, name));
                }
                return code;
            }
            // What can never work is refused now, and not retried for ever.
            names.forEach(name -> Archiver.open(store, name, target, label).close());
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

    private int archiveOnce(StreamStore store, Name name) {
        try (Archiver archiver = Archiver.open(store, name, target, label)) {
            long count;
            try (Progress progress = new Progress(console(), "archived", true)) {
                count = archiver.archive(progress::advance);
            }
            console().println("Archived %s of '%s'.".formatted(Units.entries(count), name));
            Optional.ofNullable(archiver.problem()).ifPresent(console()::warn);
            return archiver.problem() == null ? 0 : INCOMPLETE;
        }
    }
}
