package dev.millrace.internal.files;

import dev.millrace.Name;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Where a copy of a store may go. */
public final class FreshDirectory {
    private FreshDirectory() {}

    public static void require(Path store, Path to) {
        Path existing = to;
        while (!Files.exists(existing)) {
            existing = Objects.requireNonNull(existing.getParent());
        }
        try {
            if (existing.toRealPath()
                    .resolve(existing.relativize(to))
                    .normalize()
                    .startsWith(store.toRealPath())) {
                throw new IllegalArgumentException(
                        "%s is inside the store. Choose a directory outside it.".formatted(Name.of(to.toString())));
            }
        } catch (IOException e) {
            throw Failures.ofIo(to, "inspect", existing, e);
        }
        if (Files.exists(to)
                && (!Files.isDirectory(to)
                        || !StoreDirectory.disk(to, true, false).list(to).isEmpty())) {
            throw new IllegalArgumentException("%s is not an empty directory. Choose one that is empty or absent."
                    .formatted(Name.of(to.toString())));
        }
    }
}
