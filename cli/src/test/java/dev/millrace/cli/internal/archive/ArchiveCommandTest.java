package dev.millrace.cli.internal.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.archive.Archive;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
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
    void aSearchGoesThroughEachStreamThatHadTheName() {
        String history = scratch.resolve("history").toString();
        appendOrders(7, 9);
        cli().run("archive", "orders", "--to", history).ok();
        appendOrders(10, 10);
        store.deleteStream(Name.of("orders"));
        assertThat(cli().run("why", "--interval=50ms").out().replaceAll("\\s+", " "))
                .contains("of 'orders', which was deleted");
        assertThat(idsIn(cli().run("export", "orders", "--archive", history).ok()))
                .isEqualTo("7 8 9 10");
        assertThat(cli().run("archive", "orders", "--to", history).ok()).contains("1 entry");
        appendOrders(1, 8);

        assertThat(idsIn(cli().run("export", "orders", "--archive", history, "--from=7-0", "--to=8-0")
                        .ok()))
                .isEqualTo("7 8 7 8");
        assertThat(idsIn(cli().run("tail", "--json", "-n2", "orders", "--archive", history)
                        .ok()))
                .isEqualTo("7 8");
        cli().run("archive", "orders", "--to", history).ok();
        Cli archive = new Cli(Path.of(history));
        assertThat(idsIn(archive.run("export", "orders").ok())).isEqualTo("7 8 9 10 1 2 3 4 5 6 7 8");
        assertThat(idsIn(archive.run("tail", "--json", "-n2", "orders").ok())).isEqualTo("7 8");

        store.deleteStream(Name.of("orders"));
        cli().run("remove-reader", "orders", "millrace.archive").ok();
        assertThat(store.stream("orders").readers()).isEmpty();
    }

    private static String idsIn(String lines) {
        return Pattern.compile("\"([0-9]+)-0\"")
                .matcher(lines)
                .results()
                .map(id -> id.group(1))
                .collect(Collectors.joining(" "));
    }

    @Test
    void everyCommandReportsAGap() {
        String history = scratch.resolve("history").toString();
        appendOrders(1, 3);
        cli().run("archive", "orders", "--to", history).ok();
        cli().run("remove-reader", "orders", "millrace.archive").ok();
        appendOrders(4, 9).trim(Trim.toLength(2));

        assertThat(cli().run("archive", "orders", "--to", history).code()).isEqualTo(3);

        assertThat(cli().run("export", "orders", "--archive", history))
                .matches(result -> result.code() == 3 && idsIn(result.out()).equals("1 2 3 8 9"));
        assertThat(new Cli(Path.of(history)).run("verify"))
                .matches(result -> result.code() == 1 && result.out().contains("lacks 4 entries before ID 8-0"));
        assertThat(cli().run("why", "--interval=50ms").out().replaceAll("\\s+", " "))
                .contains("The archive has a gap");
    }

    @Test
    void everyCommandReportsAnArchiverWhoseCompressorCannotLoad() {
        Path history = scratch.resolve("history");
        appendOrders(1, 3);
        cli().run("archive", "orders", "--to", history.toString()).ok();
        MappedStream orders = appendOrders(4, 4);
        List<String> noZstd = List.of("-DZstdNativePath=" + scratch.resolve("absent.so"));
        try (ChildJvm follower = new ChildJvm(
                Jvm.command(noZstd, Main.class, "archive", "--dir", directory, "orders", "--to", history, "-f"))) {
            Await.until(
                    "it has failed",
                    () -> Archive.open(history)
                            .findStream("orders")
                            .orElseThrow()
                            .failure()
                            .isPresent());
            assertThat(orders.readers().get(0).lastError()).contains("Error");

            assertThat(cli().run("why", "--interval=50ms").out().replaceAll("\\s+", " "))
                    .contains("has failed");
            assertThat(new Cli(history).run("verify"))
                    .matches(result -> result.code() == 1 && result.out().contains("archiver has failed"));
            assertThat(new Cli(history).run("export", "orders"))
                    .matches(result -> result.code() == 3 && result.err().contains("has failed"));
            follower.kill();
        }
        cli().run("archive", "orders", "--to", history.toString()).ok();
        new Cli(history).run("verify").ok();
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
                        "The store keeps the 1,000 entries",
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
