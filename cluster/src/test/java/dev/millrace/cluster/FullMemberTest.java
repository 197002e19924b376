package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.Trim;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Thorough
class FullMemberTest {
    private static final int MEBIBYTE = 1 << 20;
    private static final List<String> FLAGS = List.of(
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED", "--add-opens=java.base/java.util.zip=ALL-UNNAMED");
    private static final StreamSettings SETTINGS = StreamSettings.defaults().withMaxSegmentBytes(MEBIBYTE);
    private static final Fields LARGE = Fields.of("payload", "x".repeat(MEBIBYTE / 4));

    @Test
    void aFullMemberIsFreedByATrimOrADeletion(@TempDir Path root) throws IOException, InterruptedException {
        assertThat(Sandbox.onTmpfs(root, 256, FLAGS, Scenario.class, root)).contains("freed");
    }

    @Test
    void aClusterThatAppendsHaveFilledStillLogsATrim(@TempDir Path root) throws IOException, InterruptedException {
        assertThat(Sandbox.onTmpfs(root, 256, FLAGS, AllFull.class)).contains("freed");
    }

    /** No other member has room to decide the trim. */
    static final class AllFull {
        public static void main(String[] arguments) {
            try (LocalCluster cluster = new LocalCluster(Path.of(arguments[0]), 1)) {
                cluster.snapshotBytes = 1 << 30;
                MappedStream stream = cluster.startAll().store(0).stream(Name.of("trimmed"), SETTINGS);
                assertRefused(Reason.FULL, () -> IntStream.range(0, 1024).forEach(n -> stream.append(LARGE)));
                long length = stream.length();

                assertThat(stream.trim(Trim.toLength(1))).isEqualTo(length - 1);

                cluster.await("it takes entries", () -> catchThrowable(() -> stream.append(LARGE)) == null);
                assertThat(stream.length()).isEqualTo(2);
                System.out.println("freed");
            }
        }
    }

    /** Member 0 has a small disk. Its margin is 32 MiB, and it leaves at 8. */
    static final class Scenario {
        public static void main(String[] arguments) throws IOException, InterruptedException {
            Path disk = Path.of(arguments[0]);
            try (LocalCluster cluster = new LocalCluster(Path.of(arguments[1]), 3)) {
                // Or purging the log would make room.
                cluster.snapshotBytes = 1 << 30;
                Files.createSymbolicLink(cluster.directory(0), Files.createDirectory(disk.resolve("store")));
                MappedStream trimmed = cluster.startAll().store(1).stream(Name.of("trimmed"), SETTINGS);
                MappedStream deleted = cluster.store(1).stream(Name.of("deleted"), SETTINGS);
                for (int n = 0; n < 80; n++) {
                    List.of(trimmed, deleted).forEach(stream -> stream.append(LARGE));
                }
                cluster.settled(0, "trimmed");
                Files.write(
                        disk.resolve("ballast"), new byte[(int) disk.toFile().getUsableSpace() - 4 * MEBIBYTE]);
                cluster.await(
                        "it has left",
                        () -> String.valueOf(cluster.status(0).problem()).contains("is full"));

                // These come before the trim in the log, and it has no room for them.
                for (int n = 0; n < 12; n++) {
                    trimmed.append(LARGE);
                }
                trimmed.trim(Trim.toLength(1));
                cluster.store(1).deleteStream(Name.of("deleted"));

                cluster.awaitInTouch(0);
                assertThat(cluster.settled(0, "trimmed").length()).isOne();
                cluster.assertAlike();
                System.out.println("freed");
            }
        }
    }
}
