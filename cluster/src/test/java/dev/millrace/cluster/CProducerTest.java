package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Name;
import dev.millrace.ProducerInfo;
import dev.millrace.support.Cc;
import dev.millrace.support.Children;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Thorough
class CProducerTest {
    @RegisterExtension
    final Children children = new Children();

    @Test
    @Timeout(180)
    void aNodeDrainsAnInboxOnceThroughItsRestart(@TempDir Path root) throws Exception {
        // A ring of 5,461 entries.
        String feed = Cc.build(root, "examples/feed.c", "-DMILLRACE_INBOX_BYTES=262144");
        String count = Cc.build(root, "examples/count.c");
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            int own = (cluster.leader() + 1) % 3;
            int other = (own + 1) % 3;
            String directory = cluster.directory(own).toString();

            Sandbox.run(root, List.of(feed, directory, "ticks", "12000"));
            cluster.await("they are in", () -> cluster.settled(own, "ticks").length() == 12_000);
            cluster.stop(own);
            Sandbox.run(root, List.of(feed, directory, "ticks", "13000"));
            cluster.start(own);
            Sandbox.run(root, List.of(feed, directory, "ticks", "20000"));

            cluster.await("all are in", () -> cluster.settled(other, "ticks").length() >= 20_000);
            assertThat(Sandbox.run(root, List.of(count, cluster.directory(other).toString(), "ticks", "n")))
                    .isEqualTo("20000 200010000\n");
            assertThat(cluster.settled(own, "ticks").producers())
                    .containsExactly(new ProducerInfo(Name.of("feed@" + own), 20_000, 20_000, 0, null));
            assertThat(cluster.settled(own, "ticks").removeProducer(Name.of("feed")))
                    .isTrue();
            Sandbox.run(root, List.of(feed, directory, "ticks", "1"));
            cluster.await(
                    "it starts again", () -> cluster.settled(other, "ticks").length() == 20_001);
        }
    }

    @Test
    @Timeout(120)
    void aSeedDoesNotTakeTheDirectoryFromUnderAProducer(@TempDir Path root) throws Exception {
        String feed = Cc.build(root, "examples/feed.c", "-DMILLRACE_INBOX_BYTES=262144");
        try (LocalCluster cluster = new LocalCluster(root, 1).startAll()) {
            Process producer = children.start(
                    new ProcessBuilder(feed, cluster.directory(0).toString(), "ticks", "" + Long.MAX_VALUE));
            cluster.await(
                    "it is drained",
                    () -> cluster.store(0)
                            .findStream("ticks")
                            .filter(stream -> stream.length() > 0)
                            .isPresent());
            cluster.stopMachine(0);

            assertThatThrownBy(() -> cluster.seed(0)).hasMessageContaining("A process has");
            Children.kill(producer);
            assertThatThrownBy(() -> cluster.seed(0)).hasMessageContaining("No whole member");
        }
    }
}
