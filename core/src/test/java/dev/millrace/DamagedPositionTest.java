package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DamagedPositionTest extends StoreFixture {
    @Test
    void failsNoAppend() throws IOException {
        try (StreamStore store = open()) {
            store.stream(Name.of("s"), SMALL_SEGMENTS).reader("r").close();
        }
        try (Stream<Path> files = Files.walk(directory)) {
            Path position =
                    files.filter(file -> file.endsWith("position")).findAny().orElseThrow();
            Files.write(position, new byte[8], StandardOpenOption.WRITE);
        }

        StreamStore store = openDriven();
        fill(store.stream("s"), 5000);

        assertThat(numbersIn(store.stream("s"))).isEqualTo(numbers(1, 5000));
        assertRefused(MillraceException.Reason.DAMAGED, store::close, "position");
    }
}
