package dev.millrace.cli.internal.admin;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.Verification;
import dev.millrace.cli.internal.shell.Subcommand;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "upgrade",
        header = "Take a store of an earlier release to the current format.",
        description =
                "Stop every process that has the store open first. Earlier releases cannot open it afterwards. It is safe to kill: run it again. It exits with 1 if it met damage.",
        footer = {
            "  millrace upgrade --dir /var/lib/orders",
            "  millrace upgrade --dir /var/lib/orders --to /var/lib/orders-new"
        })
public final class UpgradeCommand extends Subcommand {
    private static final long PROGRESS_INTERVAL_NS = Duration.ofSeconds(1).toNanos();

    @Option(
            names = "--to",
            paramLabel = "DIR",
            description = "Write the upgraded store to this empty directory, and leave the original alone.")
    private @Nullable Path to;

    private long shownAtNs = System.nanoTime() - PROGRESS_INTERVAL_NS;

    @Override
    public Integer call() {
        Optional<List<Verification.Problem>> damage =
                StreamStore.upgrade(directory().existing(), to, this::showProgress);
        if (damage.isEmpty()) {
            // It may be no store at all, or one of a later release.
            directory().openReadOnly().close();
            console().println("The store is in the current format already.");
            return 0;
        }
        damage.get().forEach(problem -> console().println(problem.toString()));
        String what = to == null ? "the store" : "a copy in " + Name.of(to.toString());
        String caveat = damage.get().isEmpty() ? "." : ", but for the damage above. Run 'millrace verify' on it.";
        console().println("Upgraded %s to the current format%s".formatted(what, caveat));
        return damage.get().isEmpty() ? 0 : 1;
    }

    private void showProgress(String step) {
        if (System.nanoTime() - shownAtNs >= PROGRESS_INTERVAL_NS) {
            shownAtNs = System.nanoTime();
            console().err().println(step);
        }
    }
}
