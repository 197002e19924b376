package dev.millrace.cli.internal.view;

import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.snapshot.Change;
import dev.millrace.cli.internal.snapshot.StoreSnapshot;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "top",
        header = "Watch rates, disk use, lag and pending entries live.",
        description = "Prints one plain table when it does not run in a terminal.",
        footer = {"  millrace top", "  millrace top --interval 5s > top.txt"})
public final class TopCommand extends Subcommand {
    private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(100);
    private static final int HEADINGS_LINE = 2;

    @Option(names = "--interval", paramLabel = "TIME", description = "The time between samples. Default: 1s.")
    private Duration interval = Duration.ofSeconds(1);

    @Override
    public Integer call() throws IOException, InterruptedException {
        require(interval.compareTo(SHORTEST_INTERVAL) >= 0, "--interval must be 100ms or more");
        try (StreamStore store = directory().openReadOnly()) {

            if (isInteractive()) {
                try (Screen screen = new Screen(console())) {
                    watch(store, new Dashboard(Units::shortCount), screen);
                }
            } else {
                Dashboard dashboard = new Dashboard(Units::count);
                dashboard.update(Change.over(interval, store));
                dashboard.plain().forEach(console()::println);
            }
            return 0;
        }
    }

    private boolean isInteractive() {
        return console().isTerminal(Console.Channel.OUT)
                && console().isTerminal(Console.Channel.IN)
                && !console().variable("TERM").orElse("dumb").equals("dumb");
    }

    private void watch(StreamStore store, Dashboard dashboard, Screen screen) throws IOException, InterruptedException {
        Change<StoreSnapshot> change = Change.over(SHORTEST_INTERVAL, store);
        dashboard.update(change);
        int firstRow = 0;
        while (true) {
            Screen.Extent extent = screen.extent();
            firstRow = Math.max(0, Math.min(firstRow, dashboard.lastFirstRow(extent.height())));
            screen.draw(dashboard.screen(extent.width(), extent.height(), firstRow), HEADINGS_LINE);
            switch (screen.awaitKey(millisToNextSample(change.now()))) {
                case 'q', 'Q', Screen.END_OF_INPUT -> {
                    return;
                }
                // The arrow keys send an escape sequence that ends in B or A.
                case 'j', 'B' -> firstRow++;
                case 'k', 'A' -> firstRow--;
                case ' ' -> firstRow += extent.height() / 2;
                default -> {}
            }
            if (millisToNextSample(change.now()) <= 0) {
                change = Change.between(change.now(), StoreSnapshot.of(store));
                dashboard.update(change);
            }
        }
    }

    private long millisToNextSample(StoreSnapshot latest) {
        return interval.toMillis() - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - latest.takenAtNs());
    }
}
