package dev.millrace.cli.internal.cluster;

import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cluster.internal.Maintenance;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "drain",
        header = "Hand this machine's shares and the lead to the others.",
        description =
                "Nothing is repeated: it waits for the entries that are in hand, up to 30 s from their delivery. The machine takes no share until its node restarts.",
        footer = {"  millrace cluster drain", "  millrace cluster drain --undo"})
final class DrainCommand extends Subcommand {
    private static final long POLL_MILLIS = 20;
    private static final long PATIENCE_NS = TimeUnit.MINUTES.toNanos(1);

    @Option(names = "--undo", description = "Take shares again.")
    private boolean undo;

    @Override
    public Integer call() throws InterruptedException {
        try (StreamStore store = directory().openExisting()) {
            int member = Lookup.cluster(store).member();
            long startNs = System.nanoTime();
            Maintenance.Left left = Maintenance.drain(store, !undo);
            // Later it may be so for a moment, as it hands over the lead.
            if (left.shares() < 0) {
                throw new Failure(
                        "The node is not in touch with a majority, so its shares cannot move yet. See 'millrace cluster status'.");
            }
            // Until a report has carried the wish, a share can still arrive.
            while (!(undo || left.isNothing()) || !hasReportedSince(store, startNs)) {
                if (System.nanoTime() - startNs > PATIENCE_NS) {
                    throw new Failure(
                            "Member %d has not handed everything over yet, and goes on trying. See 'millrace why'."
                                    .formatted(member));
                }
                Thread.sleep(POLL_MILLIS);
                left = Maintenance.drain(store, !undo);
            }
            console().println((undo ? "Member %d takes shares again." : "Member %d has no shares.").formatted(member));
            return 0;
        }
    }

    private static boolean hasReportedSince(StreamStore store, long startNs) {
        Duration behind = Lookup.cluster(store).behind();
        return behind != null && behind.toNanos() < (System.nanoTime() - startNs) / 2;
    }
}
