package dev.millrace.simulator;

import dev.millrace.simulator.rewrite.EngineLoader;
import dev.millrace.simulator.rewrite.PlantedBug;
import java.util.List;

/** Runs trials, one at a time, on a rewritten engine of its own. */
public interface Simulator {
    /** Over the engine as it ships. */
    static Simulator load() {
        return EngineLoader.loadSimulator(null);
    }

    /** Over an engine with one mistake in it. */
    static Simulator load(PlantedBug bug) {
        return EngineLoader.loadSimulator(bug);
    }

    List<String> scenarios();

    Outcome run(Trial trial);
}
