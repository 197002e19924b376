package dev.millrace.cli.internal.shell;

import dev.millrace.cli.internal.text.SafeText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** What {@code --password-file} names: a file whose first line is a password. */
public final class PasswordFile {
    private static final int MOST_BYTES = 8192;

    private PasswordFile() {}

    public static String read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            String password = SafeText.decode(in.readNBytes(MOST_BYTES))
                    .flatMap(text -> text.replaceFirst("^\ufeff", "").lines().findFirst())
                    .filter(line -> !line.isBlank())
                    .orElseThrow(() ->
                            new Failure("%s holds no password. Put it on the first line, in UTF-8.".formatted(file)));
            if (!password.equals(password.strip())) {
                throw new Failure(
                        "The password in %s starts or ends with a space. Remove that, or give the password in the environment if the space is part of it."
                                .formatted(file));
            }
            return password;
        }
    }
}
