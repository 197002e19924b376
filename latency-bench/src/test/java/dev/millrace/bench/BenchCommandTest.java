package dev.millrace.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.millrace.support.Manual;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.HistogramLogReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** Runs the real harness at a tiny size. No figure is checked against a time. */
@Timeout(300)
class BenchCommandTest {
    @TempDir
    Path scratch;

    @TempDir
    Path out;

    private final StringWriter console = new StringWriter();

    @Test
    @Thorough
    void oneWayRunsEveryEmbeddedPeerAndWritesEveryFormat() throws IOException {
        List<String> peers = List.of(
                "floor",
                "aeron",
                "aeron-claim",
                "aeron-sbe",
                "aeron-archive",
                "chronicle",
                "millrace",
                "millrace-group",
                "millrace-producer");

        // The manual's example, made tiny and with the peers that it leaves out.
        List<String> examples = Manual.commandsIn("docs/benchmarks.md");
        assertThat(examples).hasSize(1);
        String example = examples.get(0).replaceFirst("^bin/bench ", "");
        List<String> others = new ArrayList<>(peers);
        others.removeAll(List.of(example.split("[ ,]", -1)));

        int status = bench(
                example + " --rate 5000 --duration 0.1 --idle backoff --rounds 1 --peers " + String.join(",", others));

        assertThat(status).as(console::toString).isZero();
        String stem = "one-way-latency-order-5-000-a-second-tmpfs";
        for (String peer : peers) {
            assertThat(out.resolve("results.md")).content().contains("| " + peer + " | ");
            assertThat(out.resolve(stem + ".svg")).content().contains(">" + peer + "<");
            try (HistogramLogReader log = new HistogramLogReader(
                    out.resolve(stem + "." + peer + ".hlog").toFile())) {
                assertThat(((Histogram) log.nextIntervalHistogram()).getTotalCount())
                        .isEqualTo(500);
                assertThat(log.nextIntervalHistogram())
                        .as("the warm-up round is left out")
                        .isNull();
            }
        }
        assertThat(scratch).isEmptyDirectory();
        assertThat(ProcessHandle.current().descendants()).isEmpty();
    }

    @Test
    @Thorough
    void chronicleCarriesObjectsAndMessagesOfVaryingLength() {
        assertThat(bench("records --scale 0.001 --rounds 1"))
                .as(console::toString)
                .isZero();
        assertThat(bench("append-replay --payload report --scale 0.001 --rounds 1 --peers chronicle"))
                .as(console::toString)
                .isZero();
        assertThat(console.toString())
                .contains(
                        "| chronicle-methods | ",
                        "| chronicle-methods-bare | ",
                        "| millrace-records | ",
                        "| chronicle | ");
    }

    @Test
    void aSmallRunOrAnAbsentPeerMeetsNoTarget() throws IOException {
        int status = bench("append-replay seek --payload 64 --scale 0.001 --rounds 1 --peers millrace");

        assertThat(status).as(console::toString).isZero();
        JsonObject results = JsonParser.parseString(Files.readString(out.resolve("results.json")))
                .getAsJsonObject();
        assertThat(results.getAsJsonArray("targets"))
                .extracting(target ->
                        target.getAsJsonObject().get("verdict").getAsString().split(":", 2)[0])
                .containsExactly("not run", "not run", "not run", "not judged", "not judged");
    }

    @Test
    void aWorkerThatDiesFailsTheRunWithItsOutput() {
        int status = bench("append-replay --payload 64 --peers millrace --jvm-arg=-XX:NoSuchFlag");

        assertThat(status).isEqualTo(1);
        assertThat(console.toString())
                .contains("millrace send-0 (64 B) died", "Unrecognized VM option", "**Failed:** append-replay");
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    void badOptionsAreRefusedBeforeAnythingRuns() {
        assertThat(Stream.of(
                        "--rounds 0",
                        "--duration NaN",
                        "--payload 8",
                        "--pin 1",
                        "--far 0",
                        "--duration 1000",
                        "--peers kafka",
                        "sprint"))
                .allSatisfy(arguments -> assertThat(bench(arguments)).isEqualTo(CommandLine.ExitCode.USAGE));
        assertThat(console.toString()).contains("must be above zero", "a size from 24", "two CPU numbers");
        assertThat(out).isEmptyDirectory();
    }

    @Test
    void theManualQuotesOnlyScenariosAndOptionsThatExist() throws IOException {
        assertThat(Manual.argumentsQuotedFor("bin/bench")).isNotEmpty().allSatisfy(arguments -> {
            CommandLine line = BenchCommand.commandLine();
            // A sentence can name an option without its value.
            String[] words = Stream.of(arguments.split(" ", -1))
                    .filter(word -> !arguments.endsWith(word)
                            || !line.getCommandSpec().optionsMap().containsKey(word))
                    .toArray(String[]::new);
            assertThatCode(() -> line.parseArgs(words)).as(arguments).doesNotThrowAnyException();
        });
    }

    private int bench(String arguments) {
        List<String> all = new ArrayList<>(List.of(arguments.split(" ", -1)));
        all.addAll(
                List.of("--warm-up", "0", "--on", "tmpfs", "--tmpfs-dir", scratch.toString(), "--out", out.toString()));
        PrintWriter writer = new PrintWriter(console, true);
        return BenchCommand.commandLine().setOut(writer).setErr(writer).execute(all.toArray(String[]::new));
    }
}
