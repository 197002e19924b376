package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.store.Stores;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A trim can free nothing until the kept entries have been copied, and here they take more than the store's margin. */
@Thorough
class KeysOnAFullDiskTest {
    private static final Field SYMBOL = Field.of("symbol");
    private static final Field PADDING = Field.of("padding");
    private static final int SYMBOLS = 3000;

    @Test
    void aTrimGivesSpaceBackAndLosesNoKey(@TempDir Path root) throws IOException, InterruptedException {
        assertThat(Sandbox.onTmpfs(root, 16, List.of(), Scenario.class)).contains("done");
    }

    static final class Scenario {
        public static void main(String[] arguments) {
            StoreOptions options = StoreOptions.defaults()
                    .withCallerHousekeeping(true)
                    .withErrorHandler(failure -> {
                        throw new AssertionError(failure);
                    });
            try (StreamStore store = StreamStore.open(Path.of(arguments[0], "store"), options)) {
                MappedStream stream = store.stream(
                        Name.of("quotes"), StreamSettings.defaults().withKeepLatest(SYMBOL));
                StreamWriter writer = stream.writer();
                byte[] padding = new byte[1000];
                for (int symbol = 1; symbol <= SYMBOLS; symbol++) {
                    writer.begin().put(SYMBOL, symbol).put(PADDING, padding).commit();
                    writer.begin()
                            .put(SYMBOL, "busy")
                            .put(PADDING, new byte[1500])
                            .commit();
                }
                for (int round = 0; round < 3; round++) {
                    long before = stream.lastOrdinal();
                    while (writer.begin()
                                    .put(SYMBOL, "busy")
                                    .put(PADDING, padding)
                                    .tryCommit()
                            > 0) {
                        assertThat(stream.lastOrdinal() - before).isLessThan(20_000);
                    }
                    assertThat(stream.lastOrdinal() - before).isGreaterThan(3000);
                    Stores.catchUp(store);
                    assertThat(stream.find(SYMBOL, "busy").size()).isGreaterThan(3000);

                    stream.trim(Trim.toLength(1));
                    for (int step = 0; step < 8; step++) {
                        Stores.catchUp(store);
                    }
                    try (StreamReader reader = stream.latestReader(SYMBOL)) {
                        assertThat(reader.poll(entry -> {}, Integer.MAX_VALUE)).isEqualTo(SYMBOLS + 1);
                    }
                }
            }
            System.out.println("done");
        }
    }
}
