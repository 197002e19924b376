package dev.millrace.internal.stage;

import dev.millrace.StageState;
import org.jspecify.annotations.Nullable;

/** What only a stage with a journal has. */
public record Managed(Rules rules, Plan plan, Snapshots snapshots, StageTimers timers) {
    /**
     * What its builder was told, besides its streams.
     *
     * @param snapshotEvery 0 to leave it to the stage
     * @param attempts 0 for no dead letters. Otherwise the stage's last output takes them.
     */
    public record Rules(@Nullable StageState state, long snapshotEvery, boolean checksReplay, int attempts) {}
}
