package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamStore;
import java.io.IOException;
import java.nio.file.Path;

/** The stores that earlier releases wrote. The programs that made them are in this module's {@code fixtures}. */
enum Fixture {
    FIRST_CLOSED("format-1", 1),
    FIRST_KILLED("0.1.0-killed", 2),
    EARLY_SECOND("format-2", 4),
    SECOND_CLOSED("0.2.0-closed", 6),
    SECOND_KILLED("0.2.0-killed", 6),
    FIRST_THEN_SECOND("0.2.0-upgraded", 4);

    private final String file;
    private final int letters;

    Fixture(String file, int letters) {
        this.file = file;
        this.letters = letters;
    }

    Path unpack(Path directory) throws IOException {
        Archives.unpack(file + ".zip", directory, true);
        return directory;
    }

    /** Opens and uses the store. */
    void assertWhole(Path directory) throws IOException {
        assertThat(Dump.ofStore(directory, letters)).isEqualTo(Archives.dumpOf(file));
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }
}
