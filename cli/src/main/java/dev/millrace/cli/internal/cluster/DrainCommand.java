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
        header = "Move this machine's shares to the others, repeating nothing.",
        description =
                "It waits for the entries that are in hand, up to 30 s from their delivery. The machine takes no share until its node restarts.",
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
            // Until a report has carried the wish, a share can still arrive.
            for (long left;
                    ((left = Maintenance.drain(store, !undo)) > 0 && !undo) || !hasReportedSince(store, startNs);
                    Thread.sleep(POLL_MILLIS)) {
                if (System.nanoTime() - startNs > PATIENCE_NS) {
                    throw new Failure("Member %d still has %d shares, and goes on trying. See 'millrace why'."
                            .formatted(member, left));
                }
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
