package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbers;
import static dev.millrace.cluster.Entries.numbersIn;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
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

    private static void stopAndAssertHandedOver(LocalCluster cluster, int member) {
        cluster.stop(member);
        // With no wait: the election was over before the node stopped.
        assertThat(cluster.all().map(each -> cluster.status(each).leader()))
                .anyMatch(leader -> leader >= 0 && leader != member);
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
            stopAndAssertHandedOver(cluster, second);
            cluster.store(first).stream("orders").append(numbered(3));

            int last = cluster.leader();
            drain(cluster, last);
            assertThat(cluster.leader()).isEqualTo(last);
            assertThat(numbersIn(cluster.settled(last, "orders"))).isEqualTo(numbers(1, 3));
        }
    }

    @Test
    void aLeaderThatIsStoppedWithAnEntryInHandStillHandsOver(@TempDir Path root) {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            int first = cluster.leader();
            MappedStream orders = cluster.store(first).stream("orders");
            orders.append(numbered(1));
            try (GroupConsumer slow = orders.createGroup("risk", StreamId.MIN).consumer("slow")) {
                cluster.await("it is delivered", () -> slow.poll(entry -> {}, 1) == 1);

                stopAndAssertHandedOver(cluster, first);
            }
        }
    }
}
