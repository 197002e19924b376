package dev.millrace.cli.internal.admin;

import dev.millrace.StreamStore;
import dev.millrace.Verification;
import dev.millrace.archive.Archive;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.cli.internal.text.Table;
import dev.millrace.internal.text.Units;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "verify",
        header = "Check every checksum, index and pending list.",
        description = "Never changes the store or archive, which may be in use. Exits with 1 if it finds a problem.",
        footer = {"  millrace verify", "  millrace verify --salvage /var/tmp/rescued"})
public final class VerifyCommand extends Subcommand {
    @Option(
            names = "--salvage",
            paramLabel = "DIR",
            description =
                    "Copy all that is sound to a new store here, and list the rest. A damaged store must not be in use.")
    private @Nullable Path target;

    @Override
    public Integer call() {
        Path store = directory().existing();
        boolean isArchive = Archive.isArchive(store);
        require(!isArchive || target == null, "An archive needs no salvage, since export reads all that is left of it");
        Verification result = isArchive
                ? Archive.open(store).verify()
                : target == null ? StreamStore.verify(store) : StreamStore.salvage(store, target);
        result.problems().forEach(problem -> console().println(SafeText.line(problem.toString())));
        console().println(target == null ? "Checked:" : "Copied to %s:".formatted(SafeText.line(target.toString())));
        new Table("<>")
                .row("  streams", Units.count(result.streams()))
                .row("  entries", Units.count(result.entries()))
                .row("  groups", Units.count(result.groups()))
                .row("  pending", Units.count(result.pending()))
                .row("  lanes", Units.count(result.lanes()))
                .lines()
                .forEach(console()::println);
        if (!result.isSound()) {
            throw new Failure(
                    isArchive
                            ? "The archive is damaged. Restore those files from a copy. The rest can be read."
                            : target == null
                                    ? "The store is damaged. Restore a backup, or copy what is readable with --salvage DIR."
                                    : "The copy lacks what is listed above.");
        }
        console().println("No problems found.");
        return 0;
    }
}
