package dev.millrace.cli.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.Cli;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UpgradeTest {
    @Test
    void whySuggestsTheUpgradeUntilItIsDone(@TempDir Path directory) throws IOException {
        Path archive = Path.of("../verification/compatibility/src/test/resources/format-1.zip");
        try (FileSystem zip = FileSystems.newFileSystem(archive);
                Stream<Path> files = Files.walk(zip.getPath(""))) {
            for (Path file : files.skip(1).toList()) {
                Files.copy(file, directory.resolve(file.toString()));
            }
        }
        Cli cli = new Cli(directory);

        assertThat(cli.run("why", "--interval", "1ms").out()).contains("NOTE: old format", "millrace upgrade");
        assertThat(cli.run("upgrade").ok()).isEqualTo("Upgraded the store to format 2.\n");
        assertThat(cli.run("upgrade").ok()).isEqualTo("The store is in format 2 already.\n");
        assertThat(cli.run("why", "--interval", "1ms").out()).doesNotContain("old format");
        assertThat(cli.run("XLEN", "orders").ok()).isEqualTo("1796\n");
    }
}
