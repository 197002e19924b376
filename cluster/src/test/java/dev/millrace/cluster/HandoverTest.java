package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbers;
import static dev.millrace.cluster.Entries.numbersIn;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.internal.Maintenance;
import dev.millrace.support.Thorough;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Thorough
class HandoverTest {
    private static void drain(LocalCluster cluster, int member) {
        cluster.await(
                "it is drained",
                () -> Maintenance.drain(cluster.store(member), true).isNothing());
    }

    @Test
    void aLeaderThatIsDrainedOrStoppedHandsOverUnlessItIsNeeded(@TempDir Path root) {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            int first = cluster.leader();
            cluster.store(first).stream("orders").append(numbered(1));

            drain(cluster, first);
            cluster.store(first).stream("orders").append(numbered(2));
            int second = cluster.status(first).leader();
            assertThat(second).isNotIn(first, -1);

            cluster.all().forEach(cluster::awaitInTouch);
            cluster.stop(second);
            // With no wait: the election was over before the node stopped.
            assertThat(cluster.all().map(member -> cluster.status(member).leader()))
                    .anyMatch(leader -> leader >= 0 && leader != second);
            cluster.store(first).stream("orders").append(numbered(3));

            int last = cluster.leader();
            drain(cluster, last);
            assertThat(cluster.leader()).isEqualTo(last);
            assertThat(numbersIn(cluster.settled(last, "orders"))).isEqualTo(numbers(1, 3));
        }
    }
}
