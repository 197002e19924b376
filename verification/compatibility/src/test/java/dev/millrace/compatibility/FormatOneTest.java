package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A store written by the first release opens, whole, and goes on working. */
class FormatOneTest {

    @TempDir
    Path directory;

    @ParameterizedTest(name = "closed cleanly: {0}")
    @ValueSource(booleans = {true, false})
    void opensWhole(boolean closedCleanly) throws IOException {
        List<String> files = Archives.unpack("format-1.zip", directory, closedCleanly);
        assertThat(files).anyMatch(file -> file.endsWith("/keys")).anyMatch(file -> file.endsWith("/lane"));
        assertThat(files.stream().filter(file -> file.matches("s1/\\d+\\.seg")))
                .hasSizeGreaterThan(3)
                .doesNotContain("s1/0.seg");
        assertThat(directory.resolve("s1/g2/0.pel"))
                .as("a packed chunk of two records")
                .hasSize(128 + 2 * 32);

        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            assertThat(StreamStore.verify(directory).problems()).isEmpty();
            FormatOneContent.check(store);
            assertThat(store.streamNames()).hasSize(4);
            assertThat(store.stream("orders").lastRecovery().isEmpty()).isEqualTo(closedCleanly);
        }
    }
}
