package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cluster.internal.peers.Admission;
import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.Greeting;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Refused;
import dev.millrace.cluster.internal.peers.Secret;
import dev.millrace.cluster.internal.state.Machine;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AdmissionTest {
    private static final Members THREE = Members.parse("127.0.0.1:9000,127.0.0.1:9010,127.0.0.1:9020");

    @Test
    void aMemberRefusesToRunBesideOneOfAnotherRelease() {
        Members members = Members.parse("127.0.0.1:9000,127.0.0.1:9010");
        List<Long> founders = List.of(1L, 2L, 3L);
        Admission admission = new Admission(members, new Card(0, members.toString(), 1, 3, founders));
        Card other = new Card(1, members.toString(), 2, 3, founders);

        admission.check(Map.of(1, new Greeting(other, true, 0, List.of(0L, 0L), Machine.VERSION)), 0);
        assertThatThrownBy(() -> admission.check(Map.of(1, new Greeting(other, true, 0, List.of(0L, 0L), 1)), 0))
                .isInstanceOf(Refused.class)
                .hasMessageContainingAll("127.0.0.1:9010", "Stop every member");
    }

    private static Card cardOf(int member) {
        return new Card(member, THREE.toString(), member, 9, List.of(0L, 1L, 2L, 9L));
    }

    private static Greeting greeting(Card card, boolean leads) {
        return new Greeting(card, leads, 0, List.of(0L, 0L, 0L), Machine.VERSION);
    }

    @Test
    void aMemberOfAnEarlierReleaseTakesItsSecretOnlyOnceAMajorityHasShownIt(@TempDir Path root) {
        Secret mistaken = Secret.createUnlessPresent(root.resolve("mistaken"));
        Secret secret = Secret.createUnlessPresent(root.resolve("secret"));
        Admission admission = new Admission(THREE, cardOf(0));
        Map<Integer, Greeting> other = Map.of(1, greeting(cardOf(1), false));

        assertThat(admission.admit(Map.of(), mistaken)).isNull();
        Card admitted = Objects.requireNonNull(admission.admit(other, secret));
        assertThat(admitted.isAdmitted(secret)).isTrue();
        assertThat(admitted.isAdmitted(mistaken)).isFalse();
        assertThat(admitted.networkSeed())
                .isNotEqualTo(
                        Objects.requireNonNull(admission.admit(other, mistaken)).networkSeed());
    }

    @Test
    void aMemberSeededFromAFollowerTakesNoPartInTheOthersElection(@TempDir Path root) {
        Secret secret = Secret.createUnlessPresent(root.resolve("secret"));
        Admission admission = new Admission(THREE, cardOf(1).seeded(0, false));
        Greeting follower = greeting(cardOf(1), false);

        assertThat(admission.admit(Map.of(1, follower), secret)).isNull();
        assertThat(admission.admit(Map.of(1, follower, 2, greeting(cardOf(2), false)), secret))
                .isNull();
        assertThat(admission.admit(Map.of(1, follower, 2, greeting(cardOf(2), true)), secret))
                .isNotNull();
        assertThat(admission.admit(Map.of(1, follower, 2, greeting(cardOf(1).seeded(2, false), false)), secret))
                .isNotNull();
    }

    @Test
    void onlyTheMemberThatMissedAMoveIsRefusedEvenIfThatWasAMoveBack() {
        Members elsewhere = Members.parse("127.0.0.1:9000,127.0.0.1:9010,127.0.0.1:9030");
        Card behind = cardOf(0).moved(elsewhere);
        Card ahead = cardOf(1).moved(elsewhere).moved(THREE);

        new Admission(THREE, ahead).check(Map.of(0, greeting(behind, false)), 0);
        assertThatThrownBy(() -> new Admission(elsewhere, behind).check(Map.of(1, greeting(ahead, false)), 0))
                .hasMessageContaining("cluster move");
    }
}
