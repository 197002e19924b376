package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamStore;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

class LocalEngineTest extends EngineContract {
    private static StreamStore store;

    @BeforeAll
    static void open(@TempDir Path directory) {
        store = StreamStore.open(directory, LocalCluster.OPTIONS);
    }

    @AfterAll
    static void close() {
        store.close();
        assertThat(StreamStore.verify(store.directory()).problems()).isEmpty();
    }

    @Override
    StreamStore store() {
        return store;
    }
}
