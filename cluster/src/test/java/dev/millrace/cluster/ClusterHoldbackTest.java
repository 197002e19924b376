package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Fields;
import dev.millrace.Holdback;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterHoldbackTest {
    private static final Name GROUP = Name.of("forgotten");

    @Test
    @Thorough
    void aForgottenGroupStopsItsOwnStreamAndNoOther(@TempDir Path root) throws IOException, InterruptedException {
        assertThat(Sandbox.onTmpfs(
                        root,
                        512,
                        List.of(
                                "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                                "--add-opens=java.base/java.util.zip=ALL-UNNAMED"),
                        Scenario.class))
                .contains("went on");
    }

    static final class Scenario {
        public static void main(String[] args) {
            try (LocalCluster cluster = new LocalCluster(Path.of(args[0]), 1).startAll()) {
                StreamStore store = cluster.store(0);
                MappedStream stream = store.stream(
                        Name.of("orders"), StreamSettings.defaults().withRetainEntries(1));
                stream.createGroup(GROUP, StreamId.MIN);
                Fields large = Fields.of("payload", "x".repeat(1 << 20));
                Fields small = Fields.of("n", "1");
                // The node looks once a second, and its own files come and go meanwhile.
                cluster.await(
                        "it is refused",
                        () -> !isTaken(
                                stream,
                                stream.holdback().filter(Holdback::isPastBound).isPresent() ? small : large));
                assertThat(stream.holdback().orElseThrow().holder()).isEqualTo(GROUP);
                store.stream("other").append(large);

                stream.deleteGroup(GROUP);
                cluster.await("it is taken", () -> isTaken(stream, small));
                System.out.println("went on");
            }
        }

        private static boolean isTaken(MappedStream stream, Fields fields) {
            try {
                stream.append(fields);
                return true;
            } catch (MillraceException e) {
                assertThat(e.reason()).isEqualTo(MillraceException.Reason.BACK_PRESSURED);
                assertThat(e).hasMessageContaining("held back");
                return false;
            }
        }
    }
}
