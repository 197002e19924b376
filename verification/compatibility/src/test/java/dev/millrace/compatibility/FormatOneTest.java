package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A store written by the first release opens, whole, and goes on working. */
class FormatOneTest {

    @TempDir
    Path directory;

    @ParameterizedTest(name = "closed cleanly: {0}, upgraded: {1}")
    @CsvSource({"true, false", "false, false", "true, true", "false, true"})
    void opensWhole(boolean closedCleanly, boolean upgraded) throws IOException {
        List<String> files = Archives.unpack("format-1.zip", directory, closedCleanly);
        assertThat(files).anyMatch(file -> file.endsWith("/keys")).anyMatch(file -> file.endsWith("/lane"));
        assertThat(files.stream().filter(file -> file.matches("s1/\\d+\\.seg")))
                .hasSizeGreaterThan(3)
                .doesNotContain("s1/0.seg");
        assertThat(directory.resolve("s1/g2/0.pel"))
                .as("a packed chunk of two records")
                .hasSize(128 + 2 * 32);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();

        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            if (upgraded) {
                assertThat(store.upgrade()).isTrue();
            }
            FormatOneContent.check(store);
            assertThat(store.streamNames()).hasSize(4);
            assertThat(store.format()).isEqualTo(upgraded ? 2 : 1);
            assertThat(store.stream("orders").lastRecovery().isEmpty()).isEqualTo(closedCleanly);
        }
    }

    @Test
    void aStreamThatWasOpenedBeforeOrAfterAnUpgradeIsSealedOnlyByTheLastToCloseIt() throws IOException {
        Archives.unpack("format-1.zip", directory, true);
        Path seal = directory.resolve("s1/seal");
        for (String when : List.of("before", "after")) {
            try (StreamStore first = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
                first.stream("orders").readerAfter(StreamId.MIN);
                try (StreamStore second = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
                    assertThat(second.upgrade()).isEqualTo(when.equals("before"));
                    assertThat(second.stream("orders").length()).isPositive();
                }
                assertThat(seal).as(when).doesNotExist();
            }
            assertThat(seal).as(when).exists();
        }
    }
}
