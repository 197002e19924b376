package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Jvm;
import dev.millrace.support.Needs;
import dev.millrace.support.RealRedis;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The manual's shell examples run as they are written, in a network of their own and with their paths moved into a
 * temporary directory. Each page has a script in {@code resources/manual} that sets the scene, calls the page's
 * examples by number, and checks what they did.
 */
@Thorough
class ShellExamplesTest {
    private static final Path SCENES = Path.of("src/test/resources/manual");
    private static final List<String> UNSHARE = List.of(
            "unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc");
    // Those that begin with "# On" are the procedures that DrillTest follows. CI runs the README's demos itself.
    private static final Pattern EXAMPLE = Pattern.compile("(?s)```(sh|console)\n(?!# On |bin/millrace demo)(.*?)```");
    private static final Pattern PROMPT = Pattern.compile("^[$>] ");

    @TempDir
    private Path root;

    static List<String> pages() throws IOException {
        try (Stream<Path> scenes = Files.list(SCENES)) {
            return scenes.map(scene -> scene.getFileName().toString().replace(".sh", ""))
                    .filter(name -> !name.equals("common"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void examplesDoWhatThePageSays(String page) throws Exception {
        Needs.programs("bash", "ip", "openssl", "cc");
        RealRedis.require("redis-cli");
        Needs.command("user namespaces", inNamespaces("true"));
        Path file = Path.of(page.equals("readme") ? "../README.md" : "../docs/" + page + ".md");
        List<MatchResult> examples =
                EXAMPLE.matcher(Files.readString(file)).results().toList();
        for (int number = 1; number <= examples.size(); number++) {
            Files.writeString(root.resolve(number + ".sh"), commandsOf(examples.get(number - 1)));
        }
        Files.writeString(root.resolve("scene.sh"), sceneOf("common") + sceneOf(page));
        String java = Jvm.command(List.of("--add-opens", "java.base/java.util.zip=ALL-UNNAMED"), Main.class).stream()
                .map(word -> "'" + word + "'")
                .collect(Collectors.joining(" "));

        Sandbox.run(
                root,
                inNamespaces(
                        "env",
                        "MAIN=" + java,
                        "JDK=" + System.getProperty("java.home"),
                        "CHECKOUT=" + Path.of("..").toRealPath(),
                        "bash",
                        "scene.sh"));

        assertThat(examples).isNotEmpty();
        for (int number = 1; number <= examples.size(); number++) {
            MatchResult example = examples.get(number - 1);
            Path printed = root.resolve(number + ".out");
            assertThat(printed).as("The scene must run %s", example.group()).exists();
            if (showsOutput(example)) {
                assertThat(printed).content().matches(outputOf(example));
            }
        }
    }

    private static List<String> inNamespaces(String... command) {
        return Stream.concat(UNSHARE.stream(), Stream.of(command)).toList();
    }

    private static String sceneOf(String name) throws IOException {
        return Files.readString(SCENES.resolve(name + ".sh"));
    }

    private static boolean showsOutput(MatchResult example) {
        return example.group(1).equals("console");
    }

    private String commandsOf(MatchResult example) {
        String commands = example.group(2);
        if (showsOutput(example)) {
            // It is judged by what it prints, which can be a failure.
            commands = commands.lines()
                    .filter(PROMPT.asPredicate())
                    .map(line -> line.substring(2))
                    .collect(Collectors.joining("\n", "set +e\n", "\nset -e\n"));
        }
        return commands.replaceAll("(?<=[ =])/(?=(tmp|var|mnt|dev/shm)/)", root + "/");
    }

    /** A line of dots stands for any lines. What comes from the clock can differ too. */
    private static String outputOf(MatchResult example) {
        return example.group(2)
                .lines()
                .filter(PROMPT.asPredicate().negate())
                .map(line -> line.equals("...")
                        ? "(.*\n)*"
                        : Pattern.quote(line)
                                        .replaceAll("\\d{13}-\\d{6}|(?<=hop_ns\":)\\d+", "\\\\E[0-9-]+\\\\Q")
                                        .replaceAll(" +", "\\\\E +\\\\Q")
                                + "\n")
                .collect(Collectors.joining());
    }
}
