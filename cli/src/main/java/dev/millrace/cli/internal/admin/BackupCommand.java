package dev.millrace.cli.internal.admin;

import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.text.SafeText;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "backup",
        header = "Copy a store that may be in use.",
        description =
                "The copy has all that was committed before, and is an ordinary store even if this is a cluster's.",
        footer = "  millrace backup /var/backups/orders-monday")
public final class BackupCommand extends Subcommand {
    @Parameters(paramLabel = "DIR", description = "Where the copy goes: an absent or empty directory.")
    private Path target = Path.of("");

    @Override
    public Integer call() {
        StreamStore.backup(directory().existing(), target);
        console().println(SafeText.line("Copied to %s.".formatted(target)));
        return 0;
    }
}
