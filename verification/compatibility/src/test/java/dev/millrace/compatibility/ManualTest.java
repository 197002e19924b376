package dev.millrace.compatibility;

import static dev.millrace.compatibility.Examples.matches;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MappedStream;
import dev.millrace.StreamStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The guide's Java runs as it is written, and the manual's links lead somewhere. */
class ManualTest {
    private static final Path ROOT = Path.of("../..");

    @Test
    @Timeout(120)
    void guideRunsAsWritten(@TempDir Path scratch) throws Exception {
        Examples.run(Examples.in(ROOT.resolve("docs/guide.md")) + "store.close();", scratch);

        try (StreamStore store = StreamStore.openReadOnly(scratch.resolve("store"))) {
            MappedStream orders = store.findStream("orders").orElseThrow();
            assertThat(orders.length()).isEqualTo(7);
            assertThat(orders.group("risk").info().entriesRead()).isEqualTo(6);
        }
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
    void linksLeadToFiles() throws IOException {
        try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            for (Path page : Stream.concat(Stream.of(ROOT.resolve("README.md"), ROOT.resolve("CONTRIBUTING.md")), docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList()) {
                assertThat(matches("\\]\\((?!https?:)([^)#]+)[^)]*\\)", page))
                        .as("links in %s", page)
                        .allSatisfy(
                                link -> assertThat(page.resolveSibling(link)).exists());
            }
        }
    }
}
