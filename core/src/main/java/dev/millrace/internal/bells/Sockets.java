package dev.millrace.internal.bells;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;

/** Unix sockets in a store, whose path may be longer than a socket's address. */
public final class Sockets {
    private static final int LONGEST_PATH_BYTES = 100;

    /** What is done with an address, which is valid only meanwhile. */
    public interface Use {
        void accept(UnixDomainSocketAddress address) throws IOException;
    }

    private Sockets() {}

    public static void withAddress(Path directory, String name, Use use) throws IOException {
        if (directory.resolve(name).toString().getBytes(UTF_8).length <= LONGEST_PATH_BYTES) {
            use.accept(UnixDomainSocketAddress.of(directory.resolve(name)));
            return;
        }
        Path holder = Files.createTempDirectory("millrace");
        Path shortcut = holder.resolve("s");
        try {
            use.accept(UnixDomainSocketAddress.of(
                    Files.createSymbolicLink(shortcut, directory).resolve(name)));
        } finally {
            Files.deleteIfExists(shortcut);
            Files.delete(holder);
        }
    }
}
