package dev.millrace.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Builds programs against {@code millrace.h}. */
public final class Cc {
    private Cc() {}

    /** The repository's root. */
    public static Path root() {
        Path directory = Path.of("").toAbsolutePath();
        while (!Files.isDirectory(directory.resolve("clients"))) {
            directory = Objects.requireNonNull(directory.getParent());
        }
        return directory;
    }

    /** Compiles a C or C++ file, by its path from the root, and returns the program's path. */
    public static String build(Path scratch, String source, String... flags) throws IOException, InterruptedException {
        String compiler = source.endsWith(".cpp") ? "c++" : "cc";
        Needs.programs(compiler);
        String program = scratch.resolve(source.replaceAll(".*/|\\..*", "")).toString();
        List<String> command = new ArrayList<>(List.of(compiler, "-I" + root().resolve("clients/c"), "-o", program));
        command.add(root().resolve(source).toString());
        command.addAll(List.of(flags));
        Sandbox.run(scratch, command);
        return program;
    }
}
