package dev.millrace.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.simulator.rewrite.PlantedBug;
import dev.millrace.support.Thorough;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PlantedBugTest {
    private static final Simulator SOUND = Simulator.load();

    private record Hunt(String scenario, Fault fault) {}

    private static Hunt huntFor(PlantedBug bug) {
        return switch (bug) {
            case PUBLISH_BEFORE_BODY -> new Hunt("append", Fault.DEATH);
            case CURSOR_BEFORE_SLOT -> new Hunt("deliver", Fault.DEATH);
            case FREEZE_BEFORE_COPY -> new Hunt("pack-many", Fault.DEATH);
            case SEQUENCING_NOT_FINISHED -> new Hunt("sequencing", Fault.DEATH);
            case RELEASE_NOT_ANNOUNCED -> new Hunt("release", Fault.DEATH);
            case LOG_NOT_FLUSHED, SYNC_NOT_MARKED -> new Hunt("append", Fault.POWER);
            case PENDING_LIST_NOT_FLUSHED -> new Hunt("checkpoint", Fault.DEATH_THEN_POWER);
            case COPIES_NOT_FLUSHED -> new Hunt("pack-many", Fault.POWER);
            case CATALOGUE_NOT_FLUSHED -> new Hunt("drop", Fault.POWER);
            case REDRIVE_NOT_SYNCED -> new Hunt("redrive", Fault.POWER);
            case FAILED_FLUSH_BELIEVED -> new Hunt("checkpoint", Fault.FAILED_FLUSH);
            case REDRIVE_NOT_KEPT -> new Hunt("redrive-trim", Fault.DEATH);
            case CLOCK_STEP_BELIEVED -> new Hunt("clock-step", Fault.DEATH);
            case GAP_NOT_COUNTED -> new Hunt("lost-pending", Fault.DEATH);

            case LINES_NOT_REBUILT -> new Hunt("ordered", Fault.POWER);
            case DUE_ENTRY_NOT_PUT_BACK -> new Hunt("due", Fault.DEATH);
            case QUEUE_NOT_RECONCILED -> new Hunt("due", Fault.POWER);
            case LABEL_NOT_RESTORED -> new Hunt("schedule-keys", Fault.POWER);
            case FATE_NOT_FLUSHED -> new Hunt("schedule-synced", Fault.DEATH_THEN_POWER);
            case INDEX_NOT_CUT -> new Hunt("index-ahead", Fault.POWER);
            case KEPT_ENTRIES_NOT_FLUSHED -> new Hunt("keep-latest", Fault.POWER);
            case POSITION_NOT_RECOVERED -> new Hunt("stage", Fault.POWER);
            case POSITION_NOT_FLUSHED -> new Hunt("stage-trim", Fault.POWER);
            case LANE_AHEAD_OF_STAGE -> new Hunt("stage-handed-over", Fault.DEATH_THEN_POWER);
            case OPEN_RUN_FORGOTTEN -> new Hunt("join", Fault.DEATH);
            case CUT_SLOTS_NOT_CLEARED -> new Hunt("append", Fault.DEATH_THEN_POWER);
        };
    }

    @ParameterizedTest
    @EnumSource
    @Thorough
    void isCaughtByATrialThatTheShippedEnginePasses(PlantedBug bug) {
        Hunt hunt = huntFor(bug);
        Simulator flawed = Simulator.load(bug);

        Optional<Outcome> caught = new Campaign(flawed, 1, 0, 100)
                .run(hunt.scenario, hunt.fault)
                .filter(outcome -> outcome.failure() != null)
                // The model's verdict or the engine's own, and not a side effect of the rewriting.
                .filter(outcome -> outcome.summary().matches("(?s)[\\w.]*(Violation|DamagedStoreException):.*"))
                .filter(outcome -> SOUND.run(outcome.trial()).failure() == null)
                .findFirst();

        assertThat(caught).isPresent();
        assertThat(flawed.run(caught.get().trial()).fingerprint())
                .isEqualTo(caught.get().fingerprint());
    }
}
