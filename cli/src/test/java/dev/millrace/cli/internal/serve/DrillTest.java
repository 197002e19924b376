package dev.millrace.cli.internal.serve;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.Main;
import dev.millrace.support.Jvm;
import dev.millrace.support.Needs;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the procedures of docs/cluster.md as they are written, on machines that are laid out as the unit's files say. */
class DrillTest {
    private static final List<String> UNSHARE =
            List.of("unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc");
    private static final String STEP = "(?s)# On ([^\n]*):\n(.*?)(?=# On |```)";

    @TempDir
    private Path root;

    private static Stream<MatchResult> matches(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results();
    }

    private static String first(String pattern, String text) {
        return matches(pattern, text).findFirst().orElseThrow().group(1);
    }

    /** A shell function that runs each of the section's steps on the machines that its comment names. */
    private static String functionOf(String manual, String heading) {
        String section = first("(?s)\n### " + heading + "\n(.*?)\n##", manual);
        return matches(STEP, section)
                .flatMap(step -> Stream.of(step.group(1).split(", | and "))
                        .map(machine -> "on " + machine + " <<'END'\n" + step.group(2) + "END\n"))
                .collect(Collectors.joining("", heading.toLowerCase(Locale.ROOT).replace(' ', '_') + "() {\n", "}\n"));
    }

    /** The unit's user may not be able to reach the originals. */
    private String copyClassPath() throws IOException, InterruptedException {
        List<String> copies = new ArrayList<>();
        StringBuilder script = new StringBuilder("mkdir lib\n");
        for (String entry : Jvm.CLASS_PATH.split(":", -1)) {
            if (!entry.isEmpty() && Files.exists(Path.of(entry))) {
                script.append("cp -R '%s' lib/%d\n".formatted(Path.of(entry).toAbsolutePath(), copies.size()));
                copies.add("/opt/lib/" + copies.size());
            }
        }
        Sandbox.run(root, List.of("sh", "-ec", script.toString()));
        return String.join(":", copies);
    }

    @Thorough
    @Test
    void anOperatorReplacesADiskMovesAMemberLosesTwoAndStartsAgain() throws Exception {
        Needs.programs("ip", "setpriv", "bash");
        Needs.command(
                "root, for namespaces",
                Stream.concat(UNSHARE.stream(), Stream.of("true")).toList());
        String manual = Files.readString(Path.of("../docs/cluster.md"));
        for (String file : List.of("millrace.service", "cluster.conf")) {
            Files.copy(Path.of("../deploy", file), root.resolve(file));
        }
        Files.writeString(root.resolve("environment"), first("(?s)# /etc/millrace/environment\n(.*?)```", manual));
        String procedures = Stream.of("Under systemd", "Replacing a disk", "Moving a member", "Losing two members")
                .map(heading -> functionOf(manual, heading))
                .collect(Collectors.joining());
        assertThat(matches(STEP, manual))
                .allSatisfy(step -> assertThat(procedures).contains(step.group(2)));
        Files.writeString(
                root.resolve("drill.sh"),
                "make_a_secret() { " + first("(?m)^(.*/dev/urandom.*)$", manual) + "; }\n"
                        + procedures
                        + Files.readString(Path.of("src/test/resources/drill.sh")));
        List<String> java = Jvm.command(
                List.of("--add-opens", "java.base/java.util.zip=ALL-UNNAMED", "-cp", copyClassPath()), Main.class);
        List<String> command = new ArrayList<>(UNSHARE);
        command.addAll(List.of(
                "env",
                "JAVA_HOME=" + System.getProperty("java.home"),
                "JAVA_FLAGS="
                        + java.stream().skip(1).map(word -> "'" + word + "'").collect(Collectors.joining(" ")),
                "sh",
                "-e",
                "drill.sh"));

        assertThat(Sandbox.run(root, command)).contains("All 3 members agree. Streams: 1. Entries: 6.");
    }
}
