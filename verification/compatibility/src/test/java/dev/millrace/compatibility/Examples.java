package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Jvm;
import dev.millrace.support.Manual;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Compiles and runs the Java in a manual's pages, against this build. */
final class Examples {
    private static final String PROGRAM = """
            import dev.millrace.*;
            import dev.millrace.archive.*;
            import dev.millrace.gateway.*;
            import java.nio.file.Path;
            import java.time.*;
            import java.util.*;
            import org.agrona.concurrent.*;

            public class Example {
                interface Strategy { void on(int source, EntryView entry); }

                public static void run(Path directory) throws Exception {
                    %s
                }
            }
            """;

    private Examples() {}

    static String in(Path page) throws IOException {
        return String.join("", Manual.matches("(?s)```java\n(.*?)```", page));
    }

    /** Runs the statements with {@code scratch/store} as their {@code directory}. */
    static void run(String statements, Path scratch) throws Exception {
        compile(List.of(Files.writeString(scratch.resolve("Example.java"), PROGRAM.formatted(statements))), scratch);
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {scratch.toUri().toURL()}, Examples.class.getClassLoader())) {
            loader.setDefaultAssertionStatus(true);
            loader.loadClass("Example").getMethod("run", Path.class).invoke(null, scratch.resolve("store"));
        }
    }

    /** Runs a class that was compiled into {@code scratch} in a JVM of its own, with {@code scratch/store} as its argument. */
    static String printedBy(String main, Path scratch) throws IOException, InterruptedException {
        List<String> flags = new ArrayList<>(Jvm.ADD_OPENS);
        flags.addAll(List.of("-cp", scratch + File.pathSeparator + Jvm.CLASS_PATH));
        Process program = new ProcessBuilder(Jvm.bareCommand(flags, main, scratch.resolve("store")))
                .redirectErrorStream(true)
                .start();
        String printed = new String(program.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(program.waitFor()).as(printed).isZero();
        return printed;
    }

    static void compile(List<Path> sources, Path classes) {
        Stream<String> options =
                Stream.of("-proc:none", "-encoding", "UTF-8", "-cp", Jvm.CLASS_PATH, "-d", classes.toString());
        String[] arguments =
                Stream.concat(options, sources.stream().map(Path::toString)).toArray(String[]::new);
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments))
                .isZero();
    }
}
