package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.support.Cc;
import dev.millrace.support.Manual;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The page on C runs as it is written. */
@Thorough
class CManualTest {
    @Test
    @Timeout(120)
    void aCppFeedReachesAJavaStageAndACReader(@TempDir Path scratch) throws Exception {
        Path page = Cc.root().resolve("docs/c.md");
        Path directory = scratch.resolve("store");
        String feed = build(page, "quotes", "cpp", scratch);
        StreamStore.open(directory).close();

        Sandbox.run(scratch, List.of(feed, directory.toString()));
        Sandbox.run(scratch, List.of(feed, directory.toString()));
        Examples.run(Examples.in(page), scratch);

        try (StreamStore store = StreamStore.openReadOnly(directory)) {
            assertThat(store.findStream("alerts").orElseThrow().range(StreamId.MIN, StreamId.MAX, 100))
                    .map(Entry::fields)
                    .hasSize(20)
                    .startsWith(Fields.of("@type", "Quote", "symbol", "ESZ6", "price", "6020.25"));
        }
        String count = Cc.build(scratch, "examples/count.c");
        assertThat(Sandbox.run(scratch, List.of(count, directory.toString(), "quotes", "price")))
                .isEqualTo("100 601262.50\n");
        assertThat(Sandbox.run(scratch, List.of(build(page, "follow", "c", scratch), directory.toString())))
                .isEqualTo("602025\n");
    }

    private static String build(Path page, String name, String language, Path scratch) throws Exception {
        List<String> examples = Manual.matches("(?s)```" + language + "\n(.*?)```", page);
        assertThat(examples).hasSize(1);
        Path source = Files.writeString(scratch.resolve(name + "." + language), examples.get(0));
        return Cc.build(scratch, source.toString(), "-Wall", "-Wextra", "-Werror");
    }
}
