package dev.millrace.cli.internal.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.StreamWriter;
import dev.millrace.cli.Cli;
import dev.millrace.cli.StoreTest;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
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
                .endsWith(",fills,9");
        assertThat(cli.run("export", "orders", "--where", "4711").error()).contains("FIELD=PATTERN");
    }
}
