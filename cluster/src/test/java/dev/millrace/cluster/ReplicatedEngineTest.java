package dev.millrace.cluster;

import dev.millrace.StreamStore;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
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
}
