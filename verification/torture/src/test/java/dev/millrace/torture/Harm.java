package dev.millrace.torture;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** One way in which a file of a closed store can be damaged. */
record Harm(String file, Kind kind, int offset, int amount) {
    enum Kind {
        DELETE,
        TRUNCATE,
        /** {@code amount} bytes. */
        ZERO,
        /** Bit number {@code amount}. */
        FLIP
    }

    void applyTo(Path store) throws IOException {
        Path path = store.resolve(file);
        byte[] bytes = Files.readAllBytes(path);
        switch (kind) {
            case DELETE -> Files.delete(path);
            case TRUNCATE -> Files.write(path, Arrays.copyOf(bytes, offset));
            case ZERO -> {
                Arrays.fill(bytes, offset, Math.min(bytes.length, offset + amount), (byte) 0);
                Files.write(path, bytes);
            }
            case FLIP -> {
                bytes[offset] ^= (byte) (1 << amount);
                Files.write(path, bytes);
            }
        }
    }
}
