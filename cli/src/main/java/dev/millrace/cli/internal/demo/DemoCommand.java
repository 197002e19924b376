package dev.millrace.cli.internal.demo;

import dev.millrace.ConsumerGroup;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Directs the demo. */
@Command(
        name = "demo",
        header = "Run a feed and two workers, kill one, and audit every order.",
        description =
                "Takes ten seconds, or twenty with --cluster, in a temporary store that it removes. Exits with 1 if an order is missing or out of sequence.",
        footer = {"  millrace demo", "  millrace demo --cluster"})
public final class DemoCommand extends Subcommand {
    private static final int ORDERS_BEFORE_KILL = 5 * Orders.PER_SECOND;
    private static final int ORDERS_AFTER_KILL = 2 * Orders.PER_SECOND;

    @Option(
            names = "--cluster",
            description = "Run three members on loopback, each with a worker, and kill the leader.")
    private boolean cluster;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (cluster) {
            ClusterDemo.run(this::say);
            return 0;
        }
        try (Stage stage = new Stage(true);
                StreamStore store = Orders.openStore(stage.directory())) {
            ConsumerGroup group = store.stream(Orders.STREAM).createGroup(Orders.GROUP, StreamId.MIN);
            group.configure(settings -> settings.withTakeoverOnDeath(true).withOrderBy(Orders.KEY));
            Ledger ledger = Ledger.create(stage.directory());
            say("A temporary store is in %s.".formatted(store.directory()));

            Process feed = startProcesses(stage, ledger);
            expect(stage, ledger, Ledger.Word.PRODUCED, ORDERS_BEFORE_KILL, "the feed");
            killWorker(stage, ledger);
            long total = Math.min(ledger.get(Ledger.Word.PRODUCED) + ORDERS_AFTER_KILL, Ledger.MAX_ORDERS);
            expect(stage, ledger, Ledger.Word.PRODUCED, total, "the feed");

            ledger.set(Ledger.Word.STOP_FEED, 1);
            // If the worker never catches up, the audit says what is missing.
            stage.await(() -> !feed.isAlive()
                    && IntStream.range(0, (int) ledger.get(Ledger.Word.PRODUCED))
                            .allMatch(order -> ledger.acks(order) > 0));
            stage.kill(Worker.SURVIVOR);
            Audit.of(ledger, group.info()).report(console());
            return 0;
        }
    }

    private Process startProcesses(Stage stage, Ledger ledger) throws IOException {
        long victim = stage.start(Worker.VICTIM).pid();
        long survivor = stage.start(Worker.SURVIVOR).pid();
        expect(stage, ledger, Ledger.Word.WORKERS_READY, 2, "the workers to attach");
        say("%s (process %d) and %s (process %d) share group '%s', which keeps each key in order."
                .formatted(Worker.VICTIM, victim, Worker.SURVIVOR, survivor, Orders.GROUP));
        Process feed = stage.start(DemoProcess.FEED);
        say("The feed (process %d) appends %s orders a second.".formatted(feed.pid(), Units.count(Orders.PER_SECOND)));
        return feed;
    }

    private void killWorker(Stage stage, Ledger ledger) {
        ledger.set(Ledger.Word.STALL, 1);
        expect(stage, ledger, Ledger.Word.HELD, 1, Worker.VICTIM + " to take orders");
        long killedNs = System.nanoTime();
        stage.kill(Worker.VICTIM);
        say("Killed %s with SIGKILL while it held %d unacknowledged orders."
                .formatted(Worker.VICTIM, ledger.get(Ledger.Word.HELD)));
        if (stage.await(() -> ledger.get(Ledger.Word.LAST_TAKEOVER_NS) != 0)) {
            long millis = TimeUnit.NANOSECONDS.toMillis(ledger.get(Ledger.Word.LAST_TAKEOVER_NS) - killedNs);
            say("%s took them over %s later.".formatted(Worker.SURVIVOR, Units.time(millis)));
        }
    }

    private static void expect(Stage stage, Ledger ledger, Ledger.Word word, long least, String awaited) {
        stage.expect(awaited, () -> ledger.get(word) >= least);
    }

    private void say(String line) {
        console().println(line);
        console().flush();
    }
}
