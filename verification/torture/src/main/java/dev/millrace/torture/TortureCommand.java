package dev.millrace.torture;

import dev.millrace.MillraceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.agrona.IoUtil;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code bin/torture}. */
@Command(
        name = "bin/torture",
        sortOptions = false,
        showDefaultValues = true,
        description = "Runs a process in every role under random SIGKILL and SIGSTOP, then audits the store."
                + " A failure exits with 1, and keeps the store and the processes' logs.")
public final class TortureCommand implements Callable<Integer> {
    private static final int MOST_SECONDS = 3600;

    @Option(names = "--seconds", paramLabel = "N", description = "Signal for this long, up to an hour.")
    private int seconds = 20;

    @Option(names = "--kills", paramLabel = "N", description = "Stop after this many kills, if that comes first.")
    private int kills = 1_000_000;

    @Option(
            names = "--seed",
            paramLabel = "N",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "Repeat a run's order of signals.")
    private long seed = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);

    @Option(names = "--in", paramLabel = "DIR", description = "Work in a new directory inside this one.")
    private Path parent = Path.of(System.getProperty("java.io.tmpdir"));

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private TortureCommand() {}

    /** Exits with 0 if the audit passes, 1 if not, and 2 for a bad option. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new TortureCommand()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (seconds < 1 || seconds > MOST_SECONDS || kills < 1 || !Files.isDirectory(parent)) {
            System.err.println(
                    "Give --seconds from 1 to 3600, --kills of 1 or more, and --in a directory that exists.");
            return CommandLine.ExitCode.USAGE;
        }
        Path directory = Files.createTempDirectory(parent, "millrace-torture");
        System.out.printf("Seed %d, in %s%n", seed, directory);
        try (Ledger ledger = Workload.ledgerIn(directory)) {
            Storm.Outcome storm = Storm.run(directory, ledger, seed, Duration.ofSeconds(seconds), kills);
            System.out.printf(
                    "%d kills, %d pauses, %d verifications of the live store%n",
                    storm.kills(), storm.pauses(), storm.liveVerifications());
            Audit.Outcome audit = Audit.run(directory, ledger);
            System.out.printf(
                    "Audit passed: %d orders, %d redeliveries, %d dead letters, %d ticks, %d exact gaps%n",
                    audit.orders(), audit.redeliveries(), audit.deadLetters(), audit.ticks(), audit.gaps());
        } catch (Violation | MillraceException e) {
            System.err.printf("FAILED with --seed %d: %s%nThe evidence is in %s%n", seed, e.getMessage(), directory);
            return CommandLine.ExitCode.SOFTWARE;
        }
        IoUtil.delete(directory.toFile(), false);
        return CommandLine.ExitCode.OK;
    }
}
