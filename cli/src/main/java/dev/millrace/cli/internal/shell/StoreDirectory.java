package dev.millrace.cli.internal.shell;

import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.archive.Archive;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The directory that the user named, and the ways to open it. */
public record StoreDirectory(Path path, Console console) {
    public static StoreDirectory choose(@Nullable Path option, Console console) {
        Path path = Optional.ofNullable(option)
                .or(() -> console.variable("MILLRACE_DIR").map(Path::of))
                .filter(named -> !named.toString().isEmpty())
                .orElseThrow(() -> new Failure("Name the store's directory with --dir DIR, or set MILLRACE_DIR."));
        return new StoreDirectory(path, console);
    }

    public StreamStore openReadOnly() {
        refuseArchive();
        return StreamStore.openReadOnly(existing());
    }

    public StreamStore openExisting() {
        return open(StoreOptions.defaults().withCreateIfAbsent(false));
    }

    public StreamStore open(StoreOptions options) {
        refuseArchive();
        return StreamStore.open(
                options.createIfAbsent() ? path : existing(),
                options.errorHandler() instanceof ErrorLog
                        ? options
                        : options.withErrorHandler(failure -> console.warn(Failure.describe(failure))));
    }

    /** Whether the directory is absent or empty, so that a store would have to be created. */
    public boolean isVacant() {
        String[] names = path.toFile().list((parent, name) -> !name.equals("lost+found"));
        return names == null ? Files.notExists(path) : names.length == 0;
    }

    /** The path, which must exist. */
    public Path existing() {
        if (Files.notExists(path)) {
            throw new Failure("There is no directory %s. Check --dir or MILLRACE_DIR.".formatted(path));
        }
        return path;
    }

    private void refuseArchive() {
        if (Archive.isArchive(path)) {
            throw new Failure(
                    "%s is an archive, which only ls, tail, export and verify take. Name the store.".formatted(path));
        }
    }
}
