package dev.millrace.cli.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.Cli;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UpgradeTest {
    @TempDir
    Path root;

    private Path directory;
    private Cli cli;

    @BeforeEach
    void unpack() throws IOException {
        directory = Files.createDirectory(root.resolve("old"));
        Path archive = Path.of("../verification/compatibility/src/test/resources/format-1.zip");
        try (FileSystem zip = FileSystems.newFileSystem(archive);
                Stream<Path> files = Files.walk(zip.getPath(""))) {
            for (Path file : files.skip(1).toList()) {
                Files.copy(file, directory.resolve(file.toString()));
            }
        }
        cli = new Cli(directory);
    }

    @Test
    void commandsThatOnlyLookNameTheUpgradeUntilItIsDone() {
        for (String command : List.of("ls", "verify")) {
            assertThat(cli.run(command).err()).contains("millrace upgrade --dir " + directory);
        }
        var upgrade = cli.run("upgrade");

        assertThat(upgrade.out()).isEqualTo("Upgraded the store to the current format.\n");
        assertThat(upgrade.err()).startsWith("Converting: ");
        assertThat(upgrade.code()).isZero();
        assertThat(cli.run("upgrade").ok()).isEqualTo("The store is in the current format already.\n");
        assertThat(cli.run("XLEN", "orders").ok()).isEqualTo("1796\n");
    }

    @Test
    void aCopyLeavesTheOriginalOldAndDamageIsListed() throws IOException {
        Files.write(directory.resolve("s4/keys"), new byte[59]);
        Path copy = root.resolve("new");

        var upgrade = cli.run("upgrade", "--to", copy.toString());

        assertThat(upgrade.out()).contains("s4/keys at offset 0", "but for the damage above");
        assertThat(upgrade.code()).isOne();
        assertThat(new Cli(copy).run("XLEN", "orders").ok()).isEqualTo("1796\n");
        assertThat(cli.run("ls").err()).contains("millrace upgrade");
        assertThat(cli.run("upgrade", "--to", copy.toString()).err()).contains("not an empty directory");
    }

    @Test
    void aDirectoryThatIsNoStoreIsRefusedAndLeftEmpty() throws IOException {
        Path empty = Files.createDirectory(root.resolve("empty"));

        assertThat(new Cli(empty).run("upgrade").err()).contains("not a Millrace store");
        assertThat(empty).isEmptyDirectory();
    }
}
