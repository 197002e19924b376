package dev.millrace.cli.internal.metrics;

import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.snapshot.StoreSnapshot;
import picocli.CommandLine.Command;

@Command(
        name = "metrics",
        header = "Print the store's counters in Prometheus's text format.",
        footer = "  millrace metrics | grep lag")
public final class MetricsCommand extends Subcommand {
    @Override
    public Integer call() {
        try (StreamStore store = directory().openReadOnly()) {
            console().print(Metrics.of(StoreSnapshot.of(store), null));
            return 0;
        }
    }
}
