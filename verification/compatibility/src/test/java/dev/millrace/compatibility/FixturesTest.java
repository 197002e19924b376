package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamStore;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What earlier releases stored dumps as they dumped it. */
class FixturesTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource
    void aStoreOpensWhole(Fixture fixture) throws IOException {
        fixture.assertWhole(fixture.unpack(directory));
    }

    @ParameterizedTest
    @EnumSource
    void itsSalvageIsWholeToo(Fixture fixture) throws IOException {
        Path store = fixture.unpack(directory.resolve("store"));
        StreamStore.upgrade(store, null, step -> {});

        assertThat(StreamStore.salvage(store, directory.resolve("copy")).problems())
                .isEmpty();
        fixture.assertWhole(directory.resolve("copy"));
    }

    @Test
    void anArchiveIsReadAsItIs() throws IOException {
        Archives.unpack("0.2.0-archive.zip", directory, true);

        assertThat(Dump.ofArchive(directory)).isEqualTo(Archives.dumpOf("0.2.0-archive"));
    }
}
