package dev.millrace.simulator.scenario;

import dev.millrace.simulator.Outcome;
import dev.millrace.simulator.Simulator;
import dev.millrace.simulator.Trial;
import dev.millrace.simulator.machine.Machine;
import java.util.List;
import java.util.SplittableRandom;
import java.util.logging.Level;
import java.util.logging.Logger;

/** The simulator, as it is loaded beside the rewritten engine. */
public final class TrialRunner implements Simulator {
    // Held, or its level would be collected with it. Every recovery that cuts something logs a warning.
    private static final Logger ENGINE_LOG = Logger.getLogger("dev.millrace");

    public TrialRunner() {
        ENGINE_LOG.setLevel(Level.OFF);
    }

    @Override
    public List<String> scenarios() {
        return Scenarios.names();
    }

    @Override
    public Outcome run(Trial trial) {
        // Strikes at different steps must find the same run, so only a shuffle's actors depend on the step.
        long ofAll =
                new SplittableRandom(trial.seed()).nextLong() + trial.toString().hashCode();
        long ofActors = trial.fault().isShuffle() ? ofAll : trial.seed();
        try (Machine machine = new Machine(ofActors, ~ofAll, trial.isInMemory())) {
            Scenario scenario = Scenarios.named(trial.scenario(), new SplittableRandom(ofActors).split());
            return new TrialRun(
                            trial, machine, new SplittableRandom(ofAll).split().split())
                    .play(scenario);
        }
    }
}
