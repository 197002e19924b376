package dev.millrace.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.support.Thorough;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A sample of what {@code bin/simulate} runs. */
class GuaranteesTest {
    private static final Simulator SIMULATOR = Simulator.load();

    static List<String> scenarios() {
        return SIMULATOR.scenarios();
    }

    @ParameterizedTest
    @MethodSource("scenarios")
    @Thorough
    void noFaultBreaksAPromise(String scenario) {
        Campaign campaign = new Campaign(SIMULATOR, 1, 3, 1);

        List<Outcome> outcomes = Stream.of(Fault.values())
                .flatMap(fault -> campaign.run(scenario, fault))
                .toList();

        assertThat(outcomes.stream()
                        .filter(outcome -> outcome.failure() != null)
                        .map(Outcome::summary))
                .isEmpty();
        assertThat(outcomes).anyMatch(outcome -> outcome.deaths() > 0).anyMatch(outcome -> outcome.powerLosses() > 0);
    }

    @ParameterizedTest
    @EnumSource
    void aTrialReplaysFromItsText(Fault fault) {
        Trial trial = new Trial("random", fault, 1, 40, 7);

        Outcome first = SIMULATOR.run(trial);

        assertThat(SIMULATOR.run(Trial.parse(trial.toString()))).isEqualTo(first);
        assertThat(SIMULATOR.run(new Trial("random", fault, 1, 40, 8)).fingerprint())
                .isNotEqualTo(first.fingerprint());
    }

    @Test
    void aDeadActorDoesNothingMoreAndItsRoleIsFree() {
        List<String> history = SIMULATOR.run(Trial.parse("append/death/0/1/1")).history();

        assertThat(history)
                .anyMatch(line -> line.matches("writer: DEATH before .*NodeWriter.*"))
                .contains("reader: append 1 of 30 bytes")
                .doesNotContain("writer: close the writer", "reader: is kept waiting, and gives up");
    }

    @Test
    @Thorough
    void aNameWhoseFirstFlushFailedSurvivesAPowerLossAfterTheNext() {
        assertThat(new Campaign(SIMULATOR, 1, 0, Integer.MAX_VALUE).run("new-name", Fault.FAILED_FLUSH))
                .isNotEmpty()
                .allMatch(outcome -> outcome.failure() == null);
    }

    @Test
    @Thorough
    void aGroupThatIsCreatedDuringASyncLeavesNothingBehindIfAPowerLossTakesItsName() {
        assertThat(new Campaign(SIMULATOR, 1, 0, Integer.MAX_VALUE).run("new-group-in-sync", Fault.PAUSE_THEN_POWER))
                .isNotEmpty()
                .allMatch(outcome -> outcome.failure() == null);
    }

    @Test
    @Thorough
    void aDeletionIsWholeOrUndoneThoughAnEarlierDeleterDied() {
        assertThat(new Campaign(SIMULATOR, 2, 0, Integer.MAX_VALUE).run("drop-first", Fault.DEATH_THEN_POWER))
                .isNotEmpty()
                .allMatch(outcome -> outcome.failure() == null);
    }

    @Test
    @Thorough
    void aScheduledEntryThatReachedTheDeviceBeforeItsTicketIsCut() {
        assertThat(new Campaign(SIMULATOR, 1, 0, 20).run("schedule", Fault.POWER))
                .isNotEmpty()
                .allMatch(outcome -> outcome.failure() == null);
    }

    @Test
    void aRedrivenEntryIsDeliveredOnceWhereverTheRedrivePauses() {
        assertThat(new Campaign(SIMULATOR, 1, 0, Integer.MAX_VALUE).run("redrive", Fault.PAUSE))
                .isNotEmpty()
                .allMatch(outcome -> outcome.failure() == null);
    }

    @Test
    void aPausedActorKeepsItsRoleAndGoesOnLater() {
        List<String> history = SIMULATOR.run(Trial.parse("append/pause/0/1/1")).history();

        assertThat(history).containsSubsequence("reader: is kept waiting, and gives up", "writer: close the writer");
    }

    @Test
    void aMistypedTrialIsRefusedWithAnExample() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Trial.parse("append/fire/0/1/1"))
                .withMessageContaining("roll/death/0/17/1");
    }
}
