package dev.millrace.cli.internal.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Entry;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamWriter;
import dev.millrace.cli.Cli;
import dev.millrace.cli.StoreTest;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FindingTest extends StoreTest {
    private static final long NOW = System.currentTimeMillis();

    private void add(String stream, int minutesAgo, String order) {
        try (StreamWriter writer = store.stream(stream).writer()) {
            writer.begin(NOW - TimeUnit.MINUTES.toMillis(minutesAgo), 0)
                    .put(Field.of("order"), order)
                    .commit();
        }
    }

    private static List<String> found(Cli cli, String command) {
        return Pattern.compile("\"@stream\":\"(\\w+)\",\"order\":\"(\\w+)\"")
                .matcher(cli.run(command.split(" ")).ok())
                .results()
                .map(match -> match.group(1) + " " + match.group(2))
                .toList();
    }

    private void addHops() {
        add("orders", "5-1000");
        add("fills", "5-13350");
        add("orders", "7-13350");
        add("fills", "61007-13351");
        add("orders", "18446744073709551615-0");
    }

    private void add(String stream, String id) {
        try (StreamWriter writer = store.stream(stream).writer()) {
            writer.begin(StreamId.parse(id)).put(Field.of("hop_ns"), 7).commit();
        }
    }

    @Test
    void aMergeShowsTheTimeSinceTheEntryBefore() {
        addHops();

        assertThat(cli().run("tail", "orders", "fills").ok().lines())
                .containsExactly(
                        "5-1000 @stream=orders hop_ns=7",
                        "5-13350 @stream=fills hop_ns=7 @hop=12.35us",
                        "7-13350 @stream=orders hop_ns=7 @hop=2ms",
                        "61007-13351 @stream=fills hop_ns=7 @hop=61.000000001s",
                        "18446744073709551615-0 @stream=orders hop_ns=7");
        assertThat(cli().run("export", "orders", "fills").ok().lines())
                .startsWith(
                        "{\"id\":\"5-1000\",\"fields\":{\"@stream\":\"orders\",\"hop_ns\":\"7\"}}",
                        "{\"id\":\"5-13350\",\"fields\":{\"@stream\":\"fills\",\"hop_ns\":\"7\"},\"hop_ns\":12350}");
        assertThat(cli().run("export", "orders", "fills", "--format=csv").ok().lines())
                .startsWith("\"id\",'@stream,hop_ns,'hop_ns", "5-1000,orders,7,", "5-13350,fills,7,12350");
        assertThat(cli().run("tail", "orders").ok()).doesNotContain("@hop");
    }

    @ParameterizedTest
    @ValueSource(strings = {"jsonl", "csv"})
    void importLeavesOutTheHopsAndKeepsAFieldOfThatName(String format) {
        addHops();

        cli().withInput(cli().run("export", "orders", "fills", "--format", format)
                        .ok())
                .run("import", "copy")
                .ok();

        assertThat(entriesOf("copy"))
                .hasSize(5)
                .element(1)
                .isEqualTo(new Entry(new StreamId(5, 13350), Fields.of("@stream", "fills", "hop_ns", "7")));
    }

    @Test
    void anExportOfBusyStreamsDoesNotEndWithAnEffectWhoseCauseItLeftOut() {
        add("orders", "1-0");
        MappedStream orders = store.stream("orders");
        MappedStream fills = store.stream("fills");
        // Each time that the end of the fills is asked for, an order and its fill have just arrived.
        long[] millis = {1};
        Supplier<StreamReader> busy = () -> {
            add("orders", ++millis[0] + "-0");
            add("fills", millis[0] + "-1");
            return fills.readerAfter(StreamId.MIN);
        };

        List<StreamId> ends = Source.endsOf(
                List.of(
                        new Source(orders.name(), orders, null, () -> orders.readerAfter(StreamId.MIN)),
                        new Source(fills.name(), fills, null, busy)),
                StreamId.MAX);

        assertThat(ends).hasToString("[2-0, 2-1]");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void oneCommandFindsAnOrderInSeveralStreams(boolean archived) {
        add("orders", 30, "4711");
        add("orders", 10, "4712");
        add("orders", 5, "4711");
        add("fills", 20, "4711");
        add("fills", 5, "4711");
        add("fills", 1, "9");
        Path history = scratch.resolve("history");
        cli().run("archive", "orders", "fills", "--to", history.toString()).ok();
        Cli cli = archived ? new Cli(history) : cli();

        assertThat(found(cli, "export orders fills --where order=4711"))
                .containsExactly("orders 4711", "fills 4711", "orders 4711", "fills 4711");
        assertThat(found(cli, "export fills orders --where order=47* --from -15m"))
                .containsExactly("orders 4712", "fills 4711", "orders 4711");
        assertThat(found(cli, "tail --json -n 2 orders fills --where order=47??"))
                .containsExactly("orders 4711", "fills 4711");
        assertThat(cli.run("export", "orders", "fills", "--format=csv", "--where", "order=9")
                        .ok()
                        .lines())
                .hasSize(2)
                .last()
                .asString()
                .endsWith(",fills,9,");
        assertThat(cli.run("export", "orders", "--where", "4711").error()).contains("FIELD=PATTERN");
    }
}
