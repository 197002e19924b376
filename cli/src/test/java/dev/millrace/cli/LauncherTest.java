package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Children;
import dev.millrace.support.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The script's decisions, in a skeleton checkout with stand-ins for Maven and Java that record their calls. */
@DisabledOnOs(OS.WINDOWS)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LauncherTest {
    @RegisterExtension
    final Children children = new Children();

    private Path root;

    @BeforeEach
    void layOutCheckout(@TempDir Path scratch) throws IOException {
        Needs.programs("bash");
        root = scratch.resolve("a checkout");
        for (String module : List.of("offheap", "core", "gateway", "cli")) {
            write(module + "/pom.xml", "");
            write(module + "/src/main/Source.java", "");
        }
        write("pom.xml", "");
        write("verification/support/pom.xml", "");
        write(".mvn/jvm.config", "");
        write("bin/millrace", Files.readString(Path.of("../bin/millrace")));
        write(
                "jdk/bin/java",
                "#!/bin/sh\nwhile [ \"$1\" != -jar ]; do shift; done; cat \"$2\"; shift 2; printf '[%s]' \"$@\"\n");
        write(
                "jdk/bin/mvn",
                "#!/bin/sh\necho noise; mkdir cli/target; cat core/src/main/*.java > cli/target/millrace.jar; echo >> \"$JAVA_HOME/builds\"\n");
    }

    @Test
    void buildsQuietlyAndOnlyWhatIsMissingOrStale() throws IOException {
        List<Process> racing = List.of(launch("a b", "*"), launch("a b", "*"));
        for (Process process : racing) {
            assertThat(outputOf(process)).isEqualTo("[a b][*]");
        }
        String builds = Files.readString(root.resolve("jdk/builds"));
        outputOf(launch("again"));
        assertThat(root.resolve("jdk/builds")).hasContent(builds);

        Files.setLastModifiedTime(
                write("core/src/main/Source.java", "edited"),
                FileTime.from(Instant.now().plusSeconds(60)));

        assertThat(outputOf(launch("x"))).isEqualTo("edited[x]");
    }

    @Test
    void aFailedBuildIsShownAndRunsNothing() throws Exception {
        write("jdk/bin/mvn", "#!/bin/sh\necho cannot compile; exit 1\n");
        Process process = launch("demo");

        assertThat(outputOf(process))
                .startsWith("cannot compile\nmillrace: the build failed")
                .doesNotContain("[demo]");
        assertThat(process.waitFor()).isEqualTo(1);
    }

    private Process launch(String... args) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(Stream.of(root.resolve("bin/millrace").toString()), Stream.of(args))
                        .toList());
        builder.environment().remove("MILLRACE_JAVA_OPTS");
        builder.environment().put("JAVA_HOME", root.resolve("jdk").toString());
        builder.environment().merge("PATH", root.resolve("jdk/bin").toString(), (old, first) -> first + ":" + old);
        return children.start(builder.redirectErrorStream(true));
    }

    private static String outputOf(Process process) throws IOException {
        return new String(process.getInputStream().readAllBytes(), UTF_8);
    }

    private Path write(String name, String content) throws IOException {
        Path file = root.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, content).toFile().setExecutable(true);
        return file;
    }
}
