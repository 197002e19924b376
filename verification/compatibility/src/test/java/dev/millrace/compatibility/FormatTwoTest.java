package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamStore;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A store in format 2 opens, whole, and goes on working. */
class FormatTwoTest {
    @TempDir
    Path directory;

    @ParameterizedTest(name = "closed cleanly: {0}")
    @ValueSource(booleans = {true, false})
    void opensWhole(boolean closedCleanly) throws IOException {
        Archives.unpack("format-2.zip", directory, closedCleanly);

        assertThat(StreamStore.verify(directory).problems()).isEmpty();
        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            assertThat(store.format()).isEqualTo(2);
            FormatOneContent.check(store);
        }
    }
}
