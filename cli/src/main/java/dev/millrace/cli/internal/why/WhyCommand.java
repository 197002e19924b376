package dev.millrace.cli.internal.why;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.snapshot.Change;
import dev.millrace.cli.internal.snapshot.GroupSnapshot;
import dev.millrace.cli.internal.snapshot.StoreSnapshot;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "why",
        header = "Explain why a consumer is behind, or say that nothing is wrong.",
        description = "Exits with 0 if all is well, 1 for a warning, 2 if critical, and 3 if it cannot tell.",
        exitCodeOnInvalidInput = WhyCommand.UNKNOWN,
        exitCodeOnExecutionException = WhyCommand.UNKNOWN,
        footer = {"  millrace why", "  millrace why orders --max-lag 500ms --json"})
public final class WhyCommand extends Subcommand {
    static final int UNKNOWN = 3;

    @Parameters(arity = "0..1", paramLabel = "STREAM", description = "The stream to examine. Default: all.")
    private @Nullable Name only;

    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Option(names = "--interval", paramLabel = "TIME", description = "How long to watch, for rates. Default: 1s.")
    private Duration interval = Duration.ofSeconds(1);

    @Mixin
    private Thresholds thresholds = new Thresholds();

    @Override
    public Integer call() throws IOException, InterruptedException {
        require(
                !interval.isZero() && !thresholds.stuckAfter.isZero(),
                "--interval and --stuck-after must be above zero");
        require(thresholds.poisonAfter >= 2, "--poison-after must be 2 or more");
        require(thresholds.minFreePercent >= 0 && thresholds.minFreePercent <= 100, "--min-free must be from 0 to 100");
        try (StreamStore store = directory().openReadOnly()) {
            if (only != null) {
                Lookup.stream(store, only);
            }
            Report report = examine(store);
            if (json) {
                report.printJson(console());
            } else {
                report.printText(console());
            }
            return report.exitCode();
        }
    }

    private Report examine(StreamStore store) throws InterruptedException {
        boolean isDefault = console()
                .variable("MILLRACE_DIR")
                .map(Path::of)
                .equals(Optional.of(directory().path()));
        Inquiry inquiry = new Inquiry(store, thresholds, isDefault);
        Change<StoreSnapshot> change = Change.over(interval, store);
        List<Change<StreamSnapshot>> streams = Change.streams(change).stream()
                .filter(stream -> only == null || stream.now().name().equals(only))
                .toList();
        for (Change<StreamSnapshot> stream : streams) {
            new FeedChecks(inquiry, stream).run();
            new RetentionChecks(inquiry, stream.now()).run();
            new IndexChecks(inquiry, stream.now().name()).run();
            Change.readers(stream).forEach(reader -> new ReaderChecks(inquiry, stream.now(), reader).run());
            for (Change<GroupSnapshot> group : Change.groups(stream)) {
                GroupCase at = new GroupCase(inquiry, stream, group);
                new ConsumerChecks(at).run();
                new EntryChecks(at).run();
                new PolicyChecks(at).run();
                new KeyChecks(at).run();
            }
        }
        new SpaceCheck(inquiry, change).run();
        new StoreChecks(inquiry).run();
        new StoreChecks(inquiry).checkInboxes(only);
        new ArchiveChecks(inquiry).run();
        change.now()
                .cluster()
                .ifPresent(cluster ->
                        new ClusterChecks(inquiry, change.before().cluster().orElse(cluster), cluster).run());
        return new Report(inquiry.findings(), streams.stream().map(Change::now).toList());
    }
}
