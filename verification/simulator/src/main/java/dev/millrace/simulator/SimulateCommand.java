package dev.millrace.simulator;

import dev.millrace.simulator.rewrite.PlantedBug;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code bin/simulate}. */
@Command(
        name = "bin/simulate",
        sortOptions = false,
        showDefaultValues = true,
        description = "Runs the engine under seeded deaths, pauses and power losses. Exits with 1 if a promise breaks.")
public final class SimulateCommand implements Callable<Integer> {
    private static final String ROW = "%-18s %8s %8s %8s %13s %9s%n";
    private static final int FAILURES_SHOWN = 2;

    @Option(names = "--seed", description = "Decides every random choice.")
    private long seed = 1;

    @Option(names = "--scenario", split = ",", paramLabel = "NAME", description = "Only these scenarios.")
    private @Nullable List<String> scenarios;

    @Option(names = "--fault", split = ",", paramLabel = "FAULT", description = "Only these faults.")
    private List<Fault> faults = List.of(Fault.values());

    @Option(names = "--steps", paramLabel = "N", description = "Strike each actor at no more than N steps; 0 for all.")
    private int steps = 20;

    @Option(names = "--shuffles", paramLabel = "N", description = "Random interleavings for each scenario and fault.")
    private int shuffles = 40;

    @Option(names = "--plant", paramLabel = "BUG", description = "Put in one of: ${COMPLETION-CANDIDATES}.")
    private @Nullable PlantedBug bug;

    @Option(names = "--replay", paramLabel = "TRIAL", description = "Run one trial and print its history.")
    private @Nullable Trial replay;

    @Option(names = "--help", usageHelp = true, description = "Show this help.")
    boolean help;

    private SimulateCommand() {}

    public static void main(String[] arguments) {
        System.exit(commandLine().execute(arguments));
    }

    static CommandLine commandLine() {
        return new CommandLine(new SimulateCommand()).registerConverter(Trial.class, Trial::parse);
    }

    @Override
    public Integer call() {
        Simulator simulator = bug == null ? Simulator.load() : Simulator.load(bug);
        List<String> chosen =
                replay != null ? List.of(replay.scenario()) : scenarios != null ? scenarios : simulator.scenarios();
        if (!simulator.scenarios().containsAll(chosen)) {
            System.err.println("There is no such scenario. Choose from " + simulator.scenarios() + ".");
            return 2;
        }
        if (steps < 0 || shuffles < 0) {
            System.err.println("--steps and --shuffles are counts. Give zero or more.");
            return 2;
        }
        return replay != null ? show(simulator.run(replay)) : sweep(simulator, chosen);
    }

    private static int show(Outcome outcome) {
        outcome.history().forEach(System.out::println);
        Throwable failure = outcome.failure();
        if (failure == null) {
            System.out.println("Every check passed.");
            return 0;
        }
        failure.printStackTrace(System.out);
        return 1;
    }

    private int sweep(Simulator simulator, List<String> chosen) {
        Campaign campaign = new Campaign(simulator, seed, shuffles, steps == 0 ? Integer.MAX_VALUE : steps);
        Tally total = new Tally();
        System.out.printf(ROW, "scenario", "trials", "deaths", "pauses", "power losses", "failures");
        for (String scenario : chosen) {
            Tally tally = new Tally();
            for (Fault fault : faults) {
                int failedBefore = tally.failures;
                campaign.run(scenario, fault).forEach(outcome -> {
                    tally.add(outcome);
                    total.add(outcome);
                    if (outcome.failure() != null && tally.failures - failedBefore <= FAILURES_SHOWN) {
                        System.out.println(outcome.summary() + (bug == null ? "" : " --plant " + bug));
                    }
                });
            }
            tally.print(scenario);
        }
        total.print("total");
        return total.failures == 0 ? 0 : 1;
    }

    private static final class Tally {
        private int trials;
        private int deaths;
        private int pauses;
        private int powerLosses;
        private int failures;

        void add(Outcome outcome) {
            trials++;
            deaths += outcome.deaths();
            pauses += outcome.pauses();
            powerLosses += outcome.powerLosses();
            failures += outcome.failure() == null ? 0 : 1;
        }

        void print(String name) {
            System.out.printf(ROW, name, trials, deaths, pauses, powerLosses, failures);
        }
    }
}
