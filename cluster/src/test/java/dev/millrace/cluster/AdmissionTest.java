package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cluster.internal.peers.Admission;
import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.Greeting;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Refused;
import dev.millrace.cluster.internal.state.Machine;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AdmissionTest {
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
}
