package dev.millrace.cli.internal.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.archive.Archive;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Await;
import dev.millrace.support.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchiveCommandTest extends StoreTest {
    @Test
    void theReadingCommandsTakeAnArchiveAndNameWhatItHasLost() throws IOException {
        Path history = scratch.resolve("history");
        for (int first = 1; first < 10; first += 3) {
            appendOrders(first, first + 2);
            assertThat(cli().run("archive", "orders", "--to", history.toString())
                            .ok())
                    .isEqualTo("Archived 3 entries of 'orders'.\n");
        }
        appendOrders(10, 11);
        String all = cli().run("export", "orders").ok();
        store.stream("orders").trim(Trim.toLength(3));
        Cli archive = new Cli(history);

        assertThat(cli().run("export", "orders", "--archive", history.toString())
                        .ok())
                .isEqualTo(all);
        assertThat(archive.run("ls").ok()).containsPattern("orders +9 ");
        assertThat(archive.run("tail", "-n", "1", "orders").ok())
                .contains("9-0")
                .hasLineCount(1);
        archive.run("verify").ok();
        assertThat(archive.run("XLEN", "orders").error()).contains("archive");

        try (Stream<Path> files = Files.walk(history)) {
            Files.delete(files.filter(file -> file.toString().endsWith("_6-0.mra"))
                    .findAny()
                    .orElseThrow());
        }
        Cli.Result rest = archive.run("export", "orders");
        assertThat(rest.code()).isEqualTo(3);
        assertThat(rest.out()).hasLineCount(6);
        assertThat(rest.err()).contains("_6-0.mra");
        assertThat(archive.run("verify"))
                .matches(result -> result.code() == 1 && result.out().contains("_6-0.mra"));
    }

    @Test
    void aServerArchivesAStreamThatComesLater() throws IOException {
        Path history = scratch.resolve("history");
        children.start(Main.class, "serve", "--dir", directory, "--port=0", "--archive=orders", "--archive-to", history)
                .inputReader(UTF_8)
                .readLine();

        MappedStream orders = appendOrders(1, 3);

        Await.until("it holds retention back", () -> orders.readers().size() == 1);
        assertThat(Archive.isArchive(history)).isTrue();
    }

    @Test
    void aFullArchiveStopsRetentionAndWhySaysSo() throws Exception {
        assertThat(Sandbox.onTmpfs(scratch, 1, List.of(), FullArchive.class, directory)
                        .replaceAll("\\s+", " "))
                .contains(
                        "has failed",
                        "No space left on device",
                        "Retention keeps the 1,000 entries",
                        "kept 1000",
                        "then archived 1000");
    }

    static final class FullArchive {
        public static void main(String[] arguments) throws IOException {
            Cli cli = new Cli(Path.of(arguments[1]));
            Path history = Path.of(arguments[0], "history");
            String[] archive = {"archive", "orders", "--to", history.toString()};
            try (StreamStore store = StreamStore.open(Path.of(arguments[1]))) {
                MappedStream orders = store.stream("orders");
                MappedStream unheld = store.stream("unheld");
                cli.run(archive).ok();
                Path ballast = Path.of(arguments[0], "ballast");
                Files.write(ballast, new byte[(int) history.toFile().getUsableSpace()]);
                for (MappedStream stream : List.of(orders, unheld)) {
                    stream.configure(settings -> settings.withRetainEntries(10));
                    IntStream.range(0, 1_000).forEach(n -> stream.append(Fields.of("px", "" + n)));
                }
                assertThat(cli.run(archive).error()).contains("Make room");
                Await.until("retention has run", () -> unheld.length() == 10);
                System.out.println(cli.run("why", "--interval=50ms").out() + " kept " + orders.length());

                Files.delete(ballast);
                cli.run(archive).ok();
                Await.until("retention goes on", () -> orders.length() == 10);
                assertThat(cli.run("why", "--interval=50ms").out()).doesNotContain("has failed");
                System.out.println(
                        "then archived " + Archive.open(history).verify().entries());
            }
        }
    }
}
