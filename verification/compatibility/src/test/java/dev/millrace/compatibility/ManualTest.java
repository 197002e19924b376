package dev.millrace.compatibility;

import static dev.millrace.compatibility.Examples.matches;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The manual's Java runs as it is written, and the manual's links lead somewhere. */
class ManualTest {
    private static final Path ROOT = Path.of("../..");

    @Test
    @Timeout(120)
    void firstProgramsPrintWhatTheGuideShows(@TempDir Path scratch) throws Exception {
        Path page = ROOT.resolve("docs/guide.md");
        List<Path> sources = new ArrayList<>();
        for (String source : matches("(?s)```java\n// (.*?)```", page)) {
            String[] nameAndText = source.split("\n", 2);
            sources.add(Files.writeString(scratch.resolve(nameAndText[0]), nameAndText[1]));
        }
        Examples.compile(sources, scratch);

        List<String> runs = matches("(?sm)^\\$ run (.*?)^(?=\\$|```)", page);
        assertThat(runs).hasSize(5);
        for (String run : runs) {
            String[] programAndOutput = run.split(" /dev/shm/desk\n", 2);
            assertThat(Examples.printedBy(programAndOutput[0], scratch)).isEqualTo(programAndOutput[1]);
        }
    }

    static List<Path> topics() throws IOException {
        List<Path> topics = new ArrayList<>();
        for (Path page : pagesIn(ROOT.resolve("docs/guide"))) {
            if (!Examples.in(page).isEmpty()) {
                topics.add(page);
            }
        }
        return topics;
    }

    @ParameterizedTest
    @MethodSource("topics")
    @Timeout(120)
    void topicsRunAsWrittenAndTheirAssertionsHold(Path page, @TempDir Path scratch) throws Exception {
        Examples.run("try (StreamStore store = StreamStore.open(directory)) {" + Examples.in(page) + "}", scratch);

        assertThat(StreamStore.verify(scratch.resolve("store")).problems()).isEmpty();
    }

    @Test
    void theEmbeddedGatewayRuns(@TempDir Path scratch) throws Exception {
        Examples.run(Examples.in(ROOT.resolve("docs/redis.md")), scratch);

        assertThat(StreamStore.verify(scratch.resolve("store")).problems()).isEmpty();
    }

    @Test
    void theBacktestSeesAQuoteBeforeTheOrderThatItCaused(@TempDir Path scratch) throws Exception {
        String backtest = Examples.in(ROOT.resolve("docs/history.md")).replace("Path.of(\"/mnt/history\")", "archive");

        Examples.run("""
                Path archive = directory.resolveSibling("archive");
                StoreOptions afterTheOpen = StoreOptions.defaults().withClock(() -> 1_772_461_800_001L);
                try (StreamStore store = StreamStore.open(directory, afterTheOpen)) {
                    store.stream("quotes").append(Fields.of("symbol", "ESZ6"));
                    store.stream("orders").append(Fields.of("order", "4711"));
                    try (Archiver archiver = Archiver.open(store.stream("quotes"), archive)) {
                        archiver.archive();
                    }
                    %s
                }
                """.formatted(backtest), scratch);
    }

    @Test
    void theDataframesRecordCanBeStored(@TempDir Path scratch) throws Exception {
        Examples.run(Examples.in(ROOT.resolve("docs/dataframes.md")) + """
                try (StreamStore store = StreamStore.open(directory)) {
                    store.stream("orders").append(new NewOrder(1, "ESZ6", 6012_2500, 5, 7));
                    assert store.stream("orders").length() == 1;
                }
                """, scratch);
    }

    @Test
    void readmeQuotesTheQuickStartSample() throws IOException {
        Path sample = ROOT.resolve("samples/src/main/java/dev/millrace/samples/QuickStart.java");
        String quoted =
                matches("(?s)// README: begin\n(.*?)\n *// README: end", sample).get(0);
        assertThat(matches("(?s)```java\n(.*?)\n```", ROOT.resolve("README.md")))
                .containsExactly(quoted.stripIndent());
    }

    @Test
    void linksLeadToFilesAndHeadings() throws IOException {
        List<Path> pages = new ArrayList<>(pagesIn(ROOT.resolve("docs")));
        Stream.of("README.md", "CONTRIBUTING.md", "CHANGELOG.md", "samples/README.md")
                .map(ROOT::resolve)
                .forEach(pages::add);
        SoftAssertions softly = new SoftAssertions();
        for (Path page : pages) {
            for (String link : matches("\\]\\((?!https?:)([^) ]+)\\)", page)) {
                String[] fileAndHeading = link.split("#", -1);
                Path target = fileAndHeading[0].isEmpty() ? page : page.resolveSibling(fileAndHeading[0]);
                softly.assertThat(target).as("%s in %s", link, page).exists();
                if (fileAndHeading.length > 1 && Files.exists(target)) {
                    softly.assertThat(anchorsOf(target))
                            .as("%s in %s", link, page)
                            .contains(fileAndHeading[1]);
                }
            }
        }
        softly.assertAll();
    }

    private static List<String> anchorsOf(Path page) throws IOException {
        return matches("(?m)^#+ (.*)$", page).stream()
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^a-z0-9_ -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static List<Path> pagesIn(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }
}
