package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.assertRefused;
import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbersIn;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.support.ChildJvm;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;

/** The faults of aeron-io/aeron#1898, with real processes. */
class UncommittedTest {
    @Test
    @EnabledForJreRange(max = JRE.JAVA_19, disabledReason = "Later releases cannot suspend a thread.")
    void anEntryThatOnlyOneFollowerHasAppearsInNoStore(@TempDir Path root) throws InterruptedException {
        List<ChildJvm> nodes = new ArrayList<>();
        try (LocalCluster cluster = new LocalCluster(root, 3)) {
            IntFunction<ChildJvm> start = member ->
                    new ChildJvm(NodeProcess.command(cluster.directory(member), cluster.members.toString(), member));
            cluster.all().mapToObj(start).forEach(nodes::add);
            nodes.forEach(node -> node.await("running"));
            cluster.store(0).stream("orders").append(numbered(1));
            cluster.all().forEach(cluster::awaitInTouch);
            int leader = cluster.status(0).leader();
            int slow = (leader + 1) % 3;
            int fast = (leader + 2) % 3;

            Stream.of(leader, slow).map(nodes::get).forEach(node -> {
                node.go();
                node.await("stalled");
            });
            try (StreamStore store = StreamStore.open(
                    cluster.directory(leader), StoreOptions.defaults().withLockTimeout(Duration.ofMillis(100)))) {
                assertRefused(
                        MillraceException.Reason.OUTCOME_UNKNOWN,
                        () -> store.stream("orders").append(numbered(-1)),
                        "may yet appear");
            }
            // It loses its leader, and replays its own log as it looks for one.
            nodes.get(fast).pause();
            Thread.sleep(1000);
            nodes.get(fast).resume();
            Thread.sleep(1500);
            nodes.forEach(ChildJvm::kill);
            cluster.all()
                    .forEach(member -> assertThat(numbersIn(cluster.store(member).stream("orders")))
                            .containsExactly(1L));

            Stream.of(leader, slow).forEach(member -> nodes.add(start.apply(member)));
            cluster.store(slow).stream("orders").append(numbered(2));
            nodes.add(start.apply(fast));
            cluster.all()
                    .forEach(member -> assertThat(numbersIn(cluster.settled(member, "orders")))
                            .containsExactly(1L, 2L));
        } finally {
            nodes.forEach(ChildJvm::close);
        }
    }
}
