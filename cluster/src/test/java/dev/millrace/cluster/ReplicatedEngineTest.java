package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.support.Await;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a follower, whose changes have the longest way to go. */
class ReplicatedEngineTest extends EngineContract {
    private static LocalCluster cluster;

    @BeforeAll
    static void start(@TempDir Path root) {
        cluster = new LocalCluster(root, 3).startAll();
    }

    @AfterAll
    static void stop() throws InterruptedException {
        try (LocalCluster running = cluster) {
            running.assertAlike();
        }
    }

    @Override
    StreamStore store() {
        return cluster.store((cluster.leader() + 1) % 3);
    }

    @Test
    void aRestingForwarderAsksTheLanesToWakeIt() {
        MappedStream stream =
                store().stream(Name.of("waking"), StreamSettings.defaults().withWakeSleepers(true));
        try (StreamProducer desk = stream.producer("desk")) {
            Await.until(
                    "it rests",
                    () -> Stream.of(Objects.requireNonNull(
                                    store().directory().toFile().listFiles()))
                            .map(directory -> directory.toPath().resolve("stream"))
                            .anyMatch(ReplicatedEngineTest::hasDrainers));
            assertThat(desk.awaitSequenced(desk.begin().put(Field.of("n"), 1).commit(), Await.DEADLINE))
                    .isPresent();
        }
    }

    private static boolean hasDrainers(Path controlFile) {
        try {
            return ByteBuffer.wrap(Files.readAllBytes(controlFile)).getLong(1776) != 0;
        } catch (IOException notAStream) {
            return false;
        }
    }
}
