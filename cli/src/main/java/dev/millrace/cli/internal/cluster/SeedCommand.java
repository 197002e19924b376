package dev.millrace.cli.internal.cluster;

import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.text.SafeText;
import java.io.IOException;
import java.nio.file.Files;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "seed",
        header = "Fill a blank or long-absent member's directory from another.",
        description =
                "Run it on that member's machine while its node is stopped, as root or as the directory's owner. What the directory held is set aside in it.",
        footer = "  millrace cluster seed --id 1 --members a:9000,b:9000,c:9000 --secret-file key")
final class SeedCommand extends Subcommand {
    @Mixin
    private MemberOptions member = new MemberOptions();

    @Option(
            names = "--from",
            paramLabel = "N",
            description = "The member to copy. Default: the leader, or else the one that is furthest.")
    private @Nullable Integer from;

    @Override
    public Integer call() throws IOException {
        member.seeder(directory().path(), console()::warn).run(other -> from == null || from == other);
        console()
                .println(SafeText.line("Seeded. The files belong to the user %s. Start the node."
                        .formatted(Files.getOwner(directory().path()).getName())));
        return 0;
    }
}
