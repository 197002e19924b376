package dev.millrace.cli.internal.demo;

import dev.millrace.MappedStream;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.peers.Members;
import java.io.IOException;
import java.nio.file.Path;
import org.agrona.CloseHelper;
import org.agrona.concurrent.BackoffIdleStrategy;

/** The entry point of the demo's child processes. Its arguments are the demo's directory and a role, and for a member its number and the list of members. */
public final class DemoProcess {
    static final String FEED = "feed";

    private DemoProcess() {}

    public static void main(String[] args) throws IOException {
        Thread orphanGuard = new Thread(DemoProcess::exitWhenParentIsGone, "orphan-guard");
        orphanGuard.setDaemon(true);
        orphanGuard.start();

        Path directory = Path.of(args[0]);
        Ledger ledger = Ledger.open(directory);
        if (args.length > 2) {
            Machine.run(directory, ledger, Integer.parseInt(args[2]), Members.parse(args[3]));
            return;
        }
        try (StreamStore store = Orders.openStore(directory)) {
            MappedStream orders = store.stream(Orders.STREAM);
            if (args[1].equals(FEED)) {
                Feed.run(orders, ledger);
            } else {
                // Yielding instead of spinning lets three busy processes share two cores.
                new Worker(orders.group(Orders.GROUP), args[1], ledger)
                        .run(new BackoffIdleStrategy(20, 2_000, 1_000, 100_000));
            }
        }
    }

    // Standard input is a pipe from the parent, which ends however the parent does.
    private static void exitWhenParentIsGone() {
        CloseHelper.quietClose(System.in::readAllBytes);
        System.exit(1);
    }
}
