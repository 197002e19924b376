package dev.millrace.cli.internal.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.support.Children;
import dev.millrace.support.Jvm;
import dev.millrace.support.Thorough;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DemoTest {
    @RegisterExtension
    final Children children = new Children();

    @Test
    void theSurvivorFinishesEveryOrderAndNothingIsLeftBehind() throws Exception {
        Process demo = children.start(new ProcessBuilder(Jvm.command(Main.class, "demo")).redirectErrorStream(true));
        String out = new String(demo.getInputStream().readAllBytes(), UTF_8);

        assertThat(demo.waitFor()).as(out).isZero();
        assertThat(number(out, "produced")).isGreaterThanOrEqualTo(70_000).isEqualTo(number(out, "acknowledged"));
        assertThat(number(out, "redelivered")).isGreaterThanOrEqualTo(25).isEqualTo(number(out, "held"));
        assertThat(number(out, "pending")).isZero();
        assertThat(out).containsPattern("p50 +p90 +p99 .*\n *[\\d,]+\\.\\d ");
        assertNothingIsLeft(out);
    }

    @Test
    @Thorough
    void aClusterOutlivesItsLeader() throws Exception {
        Process demo = children.start(
                new ProcessBuilder(Jvm.command(Main.class, "demo", "--cluster")).redirectErrorStream(true));
        String out = new String(demo.getInputStream().readAllBytes(), UTF_8);

        assertThat(demo.waitFor()).as(out).isZero();
        assertThat(Stream.of("sent", "on member 0", "on member 1", "on member 2", "handled"))
                .map(label -> number(out, label))
                .containsOnly(30_000L);
        assertThat(Path.of(matches(out, "stores are in (.*)\\.").get(0))).doesNotExist();
        assertThat(matches(out, "process (\\d+)"))
                .hasSize(4)
                .allMatch(pid -> ProcessHandle.of(Long.parseLong(pid)).isEmpty());
    }

    @Test
    void anInterruptedDemoCleansUp() throws Exception {
        Process demo = children.start(Main.class, "demo");
        String out = demo.inputReader(UTF_8).lines().limit(3).collect(Collectors.joining("\n"));

        demo.destroy();

        assertThat(demo.waitFor()).isNotZero();
        assertNothingIsLeft(out);
    }

    @Test
    void aMissingOrderFailsTheAudit(@TempDir Path directory) {
        Ledger ledger = Ledger.create(directory);
        ledger.set(Ledger.Word.PRODUCED, 3);
        ledger.recordAck(0);
        ledger.recordAck(2);
        Console silent = Cli.silentConsole(Map.of());

        try (StreamStore store = Orders.openStore(directory)) {
            Audit audit = Audit.of(
                    ledger,
                    store.stream("orders").createGroup("risk", StreamId.MIN).info());
            assertThatThrownBy(() -> audit.report(silent))
                    .isInstanceOf(Failure.class)
                    .hasMessageContaining("1 missing");
        }
    }

    private static void assertNothingIsLeft(String out) {
        assertThat(Path.of(matches(out, "store is in (.*)/store").get(0))).doesNotExist();
        assertThat(matches(out, "process (\\d+)"))
                .hasSize(3)
                .allMatch(pid -> ProcessHandle.of(Long.parseLong(pid)).isEmpty());
    }

    private static long number(String out, String label) {
        return Long.parseLong(matches(out, " " + label + " +([\\d,]+)").get(0).replace(",", ""));
    }

    private static List<String> matches(String out, String regex) {
        return Pattern.compile(regex)
                .matcher(out)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
