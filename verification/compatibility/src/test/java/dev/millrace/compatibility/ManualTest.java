package dev.millrace.compatibility;

import static dev.millrace.support.Manual.matches;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamStore;
import dev.millrace.support.Cc;
import dev.millrace.support.Manual;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The manual's Java runs as it is written, its other examples have tests too, and its links lead somewhere. */
class ManualTest {
    private static final Path ROOT = Cc.root();
    private static final Path SCENES = ROOT.resolve("cli/src/test/resources/manual");
    /** By test, the blocks that it takes, as a pattern for "PAGE LANGUAGE FIRST-LINE". */
    private static final Map<String, String> TAKEN = Map.of(
            "ManualTest",
            "(README|docs/(guide/.*|redis|history|dataframes))\\.md java .*|docs/guide.md (java // |console \\$ run ).*",
            "CManualTest",
            "docs/c.md (java|c|cpp) .*",
            "DataframesTest",
            "docs/dataframes.md (sh|python) .*",
            "DrillTest",
            "docs/cluster.md (sh # On .*|ini # /etc/millrace/environment)",
            "BenchCommandTest",
            "docs/benchmarks.md sh .*",
            "SimulateCommandTest",
            "docs/testing.md sh .*",
            ".ci/check-packaging",
            "docs/guide.md (xml|sh) .*|docs/guide/project.md xml <dependency>",
            ".ci/run readme",
            "README.md sh bin/millrace demo .*|samples/README.md sh .*");

    private static final String DIAGRAM = "docs/(design.*|format.md) (mermaid)? .*";

    @Test
    void everyBlockIsADiagramOrIsTakenByATest() throws IOException {
        List<String> blocks = new ArrayList<>();
        for (Path page : Manual.pages()) {
            for (String start : matches("(?sm)^[ >]*(?:```|~~~)([^\n]*\n[^\n]*).*?^[ >]*(?:```|~~~)", page)) {
                if (!isTakenByShellExamplesTest(page, start)) {
                    blocks.add(ROOT.relativize(page) + " " + start.replace('\n', ' '));
                }
            }
        }

        TAKEN.forEach((test, pattern) -> assertThat(blocks.removeIf(block -> block.matches(pattern)))
                .as("%s takes some block", test)
                .isTrue());
        assertThat(blocks)
                .filteredOn(block -> !block.matches(DIAGRAM))
                .as("Blocks that no test takes")
                .isEmpty();
    }

    private static boolean isTakenByShellExamplesTest(Path page, String start) {
        String scene =
                ROOT.relativize(page).toString().replaceFirst("^docs/", "").replace(".md", ".sh");
        return Files.exists(SCENES.resolve(scene.toLowerCase(Locale.ROOT)))
                && start.matches("(sh|console)\n(?!# On |bin/millrace demo).*");
    }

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
        for (Path page : Manual.pages()) {
            if (page.startsWith(ROOT.resolve("docs/guide"))
                    && !Examples.in(page).isEmpty()) {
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
        SoftAssertions softly = new SoftAssertions();
        for (Path page : Manual.pages()) {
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
}
