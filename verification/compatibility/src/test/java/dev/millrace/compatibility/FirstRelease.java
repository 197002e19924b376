package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.Sandbox;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;

/** The real 0.1.0, built once from its commit into this module's {@code target}. */
final class FirstRelease {
    private static final String COMMIT = "6d85eae0133efdde08ef2754fb60bb1b85e63b08";
    private static final Path HOME = Path.of("target", "release-0.1.0").toAbsolutePath();
    private static final Path SOURCES = Path.of("src/test/java/dev/millrace/compatibility");

    private static boolean built;

    private FirstRelease() {}

    /** Its sources, with {@code cli/target/millrace.jar} built, and {@code programs} compiled against that. */
    static synchronized Path checkout() {
        try {
            if (!built) {
                build();
                built = true;
            }
            return HOME;
        } catch (IOException | InterruptedException e) {
            throw new AssertionError("Could not build 0.1.0.", e);
        }
    }

    private static void build() throws IOException, InterruptedException {
        Path jar = HOME.resolve("cli/target/millrace.jar");
        if (!Files.exists(jar)) {
            Sandbox.requireWorking("git, and the project's whole history", List.of("git", "cat-file", "-e", COMMIT));
            Files.createDirectories(HOME);
            String script = "git -C \"$0\" archive $1 | tar x && bin/millrace --version";
            String root = Path.of("../..").toRealPath().toString();
            assertThat(Sandbox.run(HOME, List.of("sh", "-ec", script, root, COMMIT)))
                    .contains("millrace 0.1.0");
        }
        int status = ToolProvider.getSystemJavaCompiler()
                .run(
                        null,
                        null,
                        null,
                        "-proc:none",
                        "-encoding",
                        "UTF-8",
                        "-cp",
                        jar.toString(),
                        "-d",
                        HOME.resolve("programs").toString(),
                        SOURCES.resolve("OldProgram.java").toString(),
                        SOURCES.resolve("FormatOneStore.java").toString());
        assertThat(status).isZero();
    }

    /** {@link OldProgram} on 0.1.0. */
    static ChildJvm start(Object... arguments) {
        return startOn(checkout().resolve("cli/target/millrace.jar").toString(), arguments);
    }

    /** {@link OldProgram}, as it was compiled against 0.1.0, on these libraries. */
    static ChildJvm startOn(String libraries, Object... arguments) {
        String classPath = checkout().resolve("programs") + File.pathSeparator + libraries;
        return new ChildJvm(Jvm.command(List.of("-cp", classPath), OldProgram.class, arguments));
    }
}
