package dev.millrace.cli.internal.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.cli.Cli;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Await;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeysTest extends StoreTest {
    private static final int COUNT = 6000;

    private MappedStream orders(String... settings) {
        MappedStream stream = store.stream("orders");
        stream.configure(old -> old.withMaxSegmentBytes(32 << 10));
        Stream.of(settings)
                .forEach(setting -> cli().run("config", "orders", setting).ok());
        try (StreamWriter writer = stream.writer()) {
            for (int n = 1; n <= COUNT; n++) {
                writer.begin(n, 0)
                        .put(Field.of("order"), n)
                        .put(Field.of("contra"), n % 5 == 0 ? 7 : n + 1)
                        .put(Field.of("symbol"), n < 4 ? "quiet" + n : "busy")
                        .commit();
            }
        }
        return stream;
    }

    private String run(String command) {
        return cli().run(command.split(" ")).ok();
    }

    private List<String> ids(String command) {
        return run(command)
                .lines()
                .map(line -> line.substring(0, line.indexOf('-')))
                .toList();
    }

    @Test
    void whereGivesTheSameWithAnIndexAsWithout() {
        MappedStream stream = orders();
        store.stream("fills").append(Fields.of("contra", "7"));
        stream.delete(new StreamId(15, 0));
        List<String> commands = List.of(
                "export orders --where order,contra=7",
                "export orders fills --where order,contra=7 --from 100 --format csv",
                "export orders --where order,contra=7 --where symbol=busy --from 7 --to 2000",
                "export orders --where order=none",
                "tail orders -n 700 --where order,contra=7",
                "tail orders -n 2 --where contra=7 --where order=1?0");
        List<String> scanned = commands.stream().map(this::run).toList();
        assertThat(scanned.get(0).lines()).hasSize(COUNT / 5 + 1);

        run("config orders index=order,contra");
        Await.until("it is indexed", () -> stream.indexLag() == 0);
        assertThat(commands.stream().map(this::run)).containsExactlyElementsOf(scanned);

        stream.trim(Trim.toLength(100));
        assertThat(cli().run("export", "orders", "--where", "order=7", "--from", "5")
                        .error())
                .contains("trimmed");
    }

    @Test
    @Thorough
    void whereReadsOnlyWhatTheIndexNames() throws IOException {
        MappedStream stream = orders("index=order,contra");
        Await.until("it is indexed", () -> stream.indexLag() < 1024);
        try (Stream<Path> files = Files.walk(store.directory());
                RandomAccessFile segment = new RandomAccessFile(
                        files.filter(file -> file.endsWith("2.seg"))
                                .findAny()
                                .orElseThrow()
                                .toFile(),
                        "rw")) {
            segment.seek(16_000);
            segment.writeLong(-3);
        }

        assertThat(run("export orders --where order,contra=5999").lines()).hasSize(2);
        assertThat(ids("tail orders --where order,contra=3")).containsExactly("2", "3");
        assertThat(cli().run("export", "orders", "--where", "order=599?").error())
                .contains("2.seg");
    }

    @Test
    void aCommaAfterABackslashBelongsToItsName() {
        store.stream("odd").append(Fields.of("a,b", "1"));
        assertThat(run("tail odd --where a,b=1")).isEmpty();
        assertThat(run("tail odd --where a\\,b=1").lines()).hasSize(1);
    }

    @Test
    void tailShowsTheLatestOfEachValue() {
        orders("keep-latest=symbol").trim(Trim.toLength(1));

        assertThat(ids("tail orders --latest symbol")).containsExactly("1", "2", "3", "6000");
        assertThat(ids("tail orders --latest symbol -n 2 --where symbol=q*")).containsExactly("2", "3");
        assertThat(ids("tail orders --latest symbol --from 3")).containsExactly("3", "6000");
        store.stream("fills");
        assertThat(cli().run("tail", "orders", "fills", "--latest", "symbol").error())
                .contains("one stream");
    }

    @Test
    @Thorough
    void whySaysThatNobodyHasBuiltAnIndex() {
        Path idle = scratch.resolve("idle");
        try (StreamStore unkept = StreamStore.open(idle, StoreOptions.defaults().withCallerHousekeeping(true));
                StreamWriter writer = unkept.stream(
                                Name.of("orders"), StreamSettings.defaults().withIndex(Field.of("order")))
                        .writer()) {
            for (int n = 0; n < 250_000; n++) {
                writer.begin().put(Field.of("order"), n).commit();
            }
        }
        assertThat(new Cli(idle).run("why", "--interval=10ms").out()).contains("The index of 'orders' lacks 250,000");
    }

    @Test
    @Thorough
    void whySaysThatRetentionHasStoppedAtTheLimit() {
        MappedStream stream = orders("keep-latest=symbol", "max-kept-keys=2", "retain-entries=10");
        Await.until("the limit is met", () -> stream.holdback().isPresent());

        assertThat(cli().run("why").out()).contains("Retention has stopped", "'symbol'", "max-kept-keys=N");
        assertThat(ids("tail orders --latest symbol")).containsExactly("1", "2", "3", "6000");
    }
}
