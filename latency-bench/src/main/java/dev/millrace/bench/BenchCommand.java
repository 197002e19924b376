package dev.millrace.bench;

import dev.millrace.bench.job.Payload;
import dev.millrace.bench.report.Markdown;
import dev.millrace.bench.report.ReportFiles;
import dev.millrace.bench.report.Results;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.scenario.Scenario;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** {@code bin/bench}. It exits with 1 if a scenario failed, and with 0 whether or not the targets were met. */
@Command(
        name = "bin/bench",
        sortOptions = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 110,
        description = "Measures Millrace beside Aeron, Chronicle Queue and, if redis-server is on the PATH, Redis.")
public final class BenchCommand implements Callable<Integer> {
    @Parameters(paramLabel = "SCENARIO", description = "Of: ${COMPLETION-CANDIDATES}. Default: all.")
    List<Scenario> scenarios = new ArrayList<>();

    @Mixin
    Settings settings = new Settings();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    CommandSpec spec;

    private BenchCommand() {}

    public static void main(String[] args) {
        // Figures and command lines must read the same everywhere.
        Locale.setDefault(Locale.ROOT);
        System.exit(commandLine().execute(args));
    }

    static CommandLine commandLine() {
        return new CommandLine(new BenchCommand())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(Payload.class, BenchCommand::parsePayload)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    command.getErr().println("bin/bench failed: " + failure);
                    return 1;
                });
    }

    private static Payload parsePayload(String text) {
        try {
            return Payload.parse(text);
        } catch (IllegalArgumentException e) {
            throw new TypeConversionException(e.getMessage());
        }
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        CommandLine command = spec.commandLine();
        settings.problem().ifPresent(problem -> {
            throw new ParameterException(command, problem);
        });
        Path out = Files.createDirectories(settings.out());
        Results results = new Results();
        results.conditions()
                .put(
                        "Command",
                        "`"
                                + ("bin/bench "
                                                + String.join(
                                                        " ",
                                                        command.getParseResult().originalArgs()))
                                        .strip() + "`");
        results.conditions().put("Machine", Machine.describe());
        try (PrintWriter workerLog = new PrintWriter(Files.newBufferedWriter(out.resolve("workers.log")), true)) {
            Harness harness = new Harness(settings, results, command.getErr(), workerLog);
            for (Scenario scenario : scenarios.isEmpty() ? byDefault() : scenarios) {
                long startNs = System.nanoTime();
                run(scenario, harness, results);
                command.getErr()
                        .println(scenario + " took " + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startNs)
                                + " s");
                // After each, so that an interrupted run keeps what it has.
                ReportFiles.write(results, out);
            }
        }
        command.getOut().println("\n" + Markdown.of(results));
        command.getErr().println("Results, histograms and plots are in " + out);
        return results.failures().isEmpty() ? 0 : 1;
    }

    private List<Scenario> byDefault() {
        return settings.isHeadline()
                ? List.of(
                        Scenario.ONE_WAY,
                        Scenario.APPEND_REPLAY,
                        Scenario.DELIVER,
                        Scenario.MIXED,
                        Scenario.RECORDS,
                        Scenario.FOOTPRINT)
                : List.of(Scenario.values());
    }

    private void run(Scenario scenario, Harness harness, Results results) throws InterruptedException {
        int tablesBefore = results.tables().size();
        try {
            scenario.run(harness);
        } catch (IOException | RuntimeException e) {
            spec.commandLine().getErr().println(scenario + " failed: " + e);
            results.failures()
                    .add(scenario + ": " + e.toString().lines().findFirst().orElse(""));
            if (results.tables().size() > tablesBefore) {
                // The table that was being filled holds only some of its rounds.
                results.tables().remove(results.tables().size() - 1);
            }
        }
    }
}
