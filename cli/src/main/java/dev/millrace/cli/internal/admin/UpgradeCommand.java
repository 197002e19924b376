package dev.millrace.cli.internal.admin;

import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Subcommand;
import picocli.CommandLine.Command;

@Command(
        name = "upgrade",
        header = "Take a store that 0.1.0 created to the latest format.",
        description =
                "0.1.0 cannot open the store afterwards, and must not have it open for writing. Later releases may go on working. It is safe to kill: run it again.",
        footer = {"  millrace upgrade --dir /dev/shm/trading"})
public final class UpgradeCommand extends Subcommand {
    @Override
    public Integer call() {
        try (StreamStore store = directory().openExisting()) {
            String outcome =
                    store.upgrade() ? "Upgraded the store to format %d." : "The store is in format %d already.";
            console().println(outcome.formatted(store.format()));
        }
        return 0;
    }
}
