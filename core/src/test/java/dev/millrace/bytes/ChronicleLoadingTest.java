package dev.millrace.bytes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.support.Jvm;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a fresh JVM needs and loads. */
class ChronicleLoadingTest {
    private static final String FLAG = "--add-opens java.base/java.lang.reflect=ALL-UNNAMED";

    @TempDir
    Path directory;

    @Test
    void missingFlagIsNamedExactly() throws IOException {
        assertThat(outputOf(WithChronicle.class)).contains("MillraceException", FLAG);
    }

    @Test
    void theNamedFlagIsEnough() throws IOException {
        assertThat(outputOf(WithChronicle.class, FLAG.split(" ", -1)))
                .contains("read Zürich")
                .doesNotContain("Exception");
    }

    @Test
    void otherCallersLoadNothingOfChronicle() throws IOException {
        assertThat(outputOf(WithoutChronicle.class, "-verbose:class"))
                .contains("read Zürich", "dev.millrace.StreamStore")
                .doesNotContain("net.openhft");
    }

    private String outputOf(Class<?> program, String... flags) throws IOException {
        List<String> all = Stream.concat(
                        Stream.of("-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"), Stream.of(flags))
                .toList();
        Process process = new ProcessBuilder(Jvm.command(all, program, directory))
                .redirectErrorStream(true)
                .start();
        return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    }

    static final class WithChronicle {
        public static void main(String[] args) {
            BytesWriter out = BytesWriter.create();
            BytesReader in = BytesReader.create();
            Field city = Field.of("city");
            try (StreamStore store = StreamStore.open(Path.of(args[0]))) {
                MappedStream stream = store.stream("cities");
                out.put(stream.writer().begin(), city, 32, bytes -> bytes.writeUtf8("Zürich"))
                        .commit();
                stream.readerAfter(StreamId.MIN)
                        .poll(
                                entry -> System.out.println(
                                        "read " + in.view(entry, city).readUtf8()),
                                1);
            }
        }
    }

    static final class WithoutChronicle {
        public static void main(String[] args) {
            Field city = Field.of("city");
            try (StreamStore store = StreamStore.open(Path.of(args[0]))) {
                MappedStream stream = store.stream("cities");
                stream.writer().begin().put(city, "Zürich").commit();
                stream.readerAfter(StreamId.MIN).poll(entry -> System.out.println("read " + entry.getString(city)), 1);
            }
        }
    }
}
