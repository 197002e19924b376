package dev.millrace.cli.internal.shell;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PasswordFileTest {
    @Test
    void anEditorCannotChangeThePasswordUnnoticed(@TempDir Path scratch) throws IOException {
        Path file = scratch.resolve("password");
        for (String text : List.of("open sésame", "open sésame\nmore\n", "\ufeffopen sésame\r\n")) {
            assertThat(PasswordFile.read(Files.writeString(file, text))).isEqualTo("open sésame");
        }
        for (String text : List.of("sesame \n", "\tsesame\n")) {
            assertThatThrownBy(() -> PasswordFile.read(Files.writeString(file, text)))
                    .hasMessageContaining("with a space");
        }
        assertThatThrownBy(() -> PasswordFile.read(Files.writeString(file, "sesame\n", UTF_16)))
                .hasMessageContaining("UTF-8");
    }
}
