package dev.millrace.cli.internal.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.AppendOptions;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Trim;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExportTest extends StoreTest {
    @Test
    void jsonLinesKeepsOrderRepeatsAndBinaryValues() {
        append(1, Fields.of("symbol", "ESZ6", "account", "0071", "note", "é\n"));
        append(2, Fields.of("leg", "a", "leg", "b"));
        append(3, Fields.ofBytes(List.of("raw".getBytes(UTF_8), new byte[] {-1, 0})));

        assertThat(cli().run("export", "orders").ok()).isEqualTo("""
                {"id":"1-0","fields":{"symbol":"ESZ6","account":"0071","note":"é\\n"}}
                {"id":"2-0","fields":[["leg","a"],["leg","b"]]}
                {"id":"3-0","fields":{"raw":{"base64":"/wA="}}}
                """);
    }

    @Test
    void csvHasAColumnForEachFieldAndNoFormula() {
        append(1, Fields.of("px", "-1.5", "=cmd", "@SUM(A1)"));
        append(2, Fields.of("px", "", "note", " +1+1", "note", "a;=b"));

        assertThat(cli().run("export", "orders", "--format", "csv").ok().lines())
                .containsExactly("\"id\",px,'=cmd,note,note", "1-0,-1.5,'@SUM(A1),,", "2-0,',,' +1+1,'base64:YTs9Yg==");
    }

    @Test
    void aFieldCalledIdHasAColumnOfAnotherNameAndImportGivesItBack() {
        append(1, Fields.of("id", "7", "'id", "a, \"b\""));
        String file = scratch.resolve("orders.csv").toString();

        cli().run("export", "orders", "--output", file).ok();
        cli().run("import", "copy", file).ok();

        assertThat(Path.of(file)).hasContent("\"id\",'id,''id\n1-0,7,\"a, \"\"b\"\"\"");
        assertThat(entriesOf("copy")).isEqualTo(entriesOf("orders"));
    }

    @Test
    void aRangeIncludesBothEndsByIdOrByTime() {
        appendOrders(1_000, 1_009)
                .append(Fields.of("px", "x"), AppendOptions.defaults().withIdMillis(1_009));

        assertThat(ids("--from", "1002-0", "--to", "1003-0")).containsExactly("1002-0", "1003-0");
        assertThat(ids("--from", "1009", "--to", "1009")).containsExactly("1009-0", "1009-1");
        assertThat(ids("--from", "1970-01-01T00:00:01.008Z", "--to", "1970-01-01T01:00:01.009+01:00"))
                .containsExactly("1008-0", "1009-0", "1009-1");
        assertThat(ids("--from", "2000")).isEmpty();
    }

    @Test
    void anUnclearRangeIsRefused() {
        assertThat(cli().run("export", "orders", "--from", "2026-03-02T14:30").error())
                .contains("no time zone");
        assertThat(cli().run("export", "orders", "--to", "noon").error()).contains("neither an ID");
        assertThat(cli().run("export", "orders", "--from", "9", "--to", "8").error())
                .contains("--from is after --to");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--from=0", "--from=3", "--from=19000", "--to=19002"})
    void aRangeThatWasPartlyTrimmedIsWrittenAndReported(String bound) {
        appendOrders(1, 20_000).trim(Trim.toLength(1_000));

        Cli.Result result = cli().run("export", "orders", bound);

        assertThat(result.code()).isEqualTo(3);
        assertThat(result.error()).contains("trimmed", "now starts at 19001-0");
        assertThat(result.out()).startsWith("{\"id\":\"19001-0\"");
    }

    @Test
    void aRangeThatWasWhollyTrimmedIsReported() {
        MappedStream orders = appendOrders(1, 10);
        orders.trim(Trim.toLength(2));
        assertThat(cli().run("export", "orders", "--from=2", "--to=4").error()).contains("now starts at 9-0");

        orders.trim(Trim.toLength(0));
        assertThat(cli().run("export", "orders", "--from=2").error()).contains("is now empty");
    }

    @Test
    void trimmingOutsideTheRangeIsNoGap() {
        appendOrders(1, 10).trim(Trim.toLength(2));

        assertThat(ids()).containsExactly("9-0", "10-0");
        assertThat(ids("--from", "8-1")).containsExactly("9-0", "10-0");
    }

    @Test
    void tailShowsTheLastEntriesAndThenFollows() throws IOException {
        appendOrders(1, 5);
        assertThat(cli().run("tail", "-n", "0", "orders").ok()).isEmpty();
        BufferedReader tail = children.start(Main.class, "tail", "-f", "-n2", "orders", "--dir", directory)
                .inputReader(UTF_8);

        assertThat(List.of(tail.readLine(), tail.readLine())).containsExactly("4-0 px=4", "5-0 px=5");
        append(6, Fields.of("note", "a \"b\"", "empty", ""));
        assertThat(tail.readLine()).isEqualTo("6-0 note=\"a \\\"b\\\"\" empty=\"\"");
    }

    private void append(long millis, Fields fields) {
        store.stream("orders").append(fields, AppendOptions.defaults().withIdMillis(millis));
    }

    private List<String> ids(String... bounds) {
        String out = cli().run(Stream.concat(Stream.of("export", "orders"), Stream.of(bounds))
                        .toArray(String[]::new))
                .ok();
        return out.lines().map(line -> line.split("\"", -1)[3]).toList();
    }
}
