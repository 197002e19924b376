package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MappedStream;
import dev.millrace.StreamStore;
import dev.millrace.support.Jvm;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A program that follows the previous release's manual still compiles and runs. {@code 0.2.0-programs.zip} has that release's
 * pages with Java in them, and its samples with their generated codecs.
 */
@Timeout(180)
class PreviousReleaseTest {
    @TempDir
    static Path release;

    @TempDir
    Path scratch;

    @BeforeAll
    static void compileSamples() throws IOException {
        List<Path> sources = Archives.unpack("0.2.0-programs.zip", release, true).stream()
                .filter(name -> name.endsWith(".java"))
                .map(release::resolve)
                .toList();
        Examples.compile(sources, release.resolve("classes"));
    }

    @Test
    void itsGuideRuns() throws Exception {
        Examples.run(Examples.in(release.resolve("docs/guide.md")) + "store.close();", scratch);

        try (StreamStore store = StreamStore.openReadOnly(scratch.resolve("store"))) {
            MappedStream orders = store.findStream("orders").orElseThrow();
            assertThat(orders.length()).isEqualTo(7);
            assertThat(orders.group("risk").info().entriesRead()).isEqualTo(6);
        }
    }

    @Test
    void itsEmbeddedGatewayRuns() throws Exception {
        Examples.run(Examples.in(release.resolve("docs/redis.md")), scratch);

        assertThat(StreamStore.verify(scratch.resolve("store")).problems()).isEmpty();
    }

    @Test
    void itsBacktestRuns() throws Exception {
        String backtest =
                Examples.in(release.resolve("docs/history.md")).replace("Path.of(\"/mnt/history\")", "archive");
        Examples.run("""
                Path archive = directory.resolveSibling("archive");
                try (StreamStore store = StreamStore.open(directory, StoreOptions.defaults().withClock(() -> %dL))) {
                    store.stream("orders").append(Fields.of("n", "1"));
                    store.stream("quotes").append(Fields.of("n", "2"));
                    try (Archiver archiver = Archiver.open(store.stream("quotes"), archive)) {
                        archiver.archive();
                    }
                    Strategy strategy = (source, entry) -> store.stream("seen").append(entry.toEntry().fields());
                    %s
                }
                """.formatted(Dump.NOW, backtest), scratch);

        try (StreamStore store = StreamStore.openReadOnly(scratch.resolve("store"))) {
            assertThat(store.findStream("seen").orElseThrow().length()).isEqualTo(2);
        }
    }

    /** Its README quotes this one. */
    @Test
    void itsQuickStartRuns() throws Exception {
        itsSamplesRun("QuickStart", "ESZ6 at 601225");
    }

    @Thorough
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            marketdata.MarketDataFeed | vwap: 601250 over 100000 ticks
            orders.OrderFlow          | 2000 orders sequenced, 2000 checked
            matching.Exchange         | 40000 orders checked
            EndOfDayReplay            | 1800000 shares at an average of 50749 cents
            RedisClientFeed           | Pending, as Java sees it: 0
            """)
    void itsSamplesRun(String sample, String line) throws Exception {
        List<String> flags = new ArrayList<>(Jvm.ADD_OPENS);
        flags.addAll(List.of("-cp", release.resolve("classes") + File.pathSeparator + Jvm.CLASS_PATH));

        assertThat(Sandbox.run(
                        scratch, Jvm.bareCommand(flags, "dev.millrace.samples." + sample, scratch.resolve("store"))))
                .contains(line);
    }
}
