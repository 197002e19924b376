package dev.millrace.torture;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Lets Jazzer damage the sample store. An input is a byte of options and then up to four harms of five bytes: file,
 * kind, offset in two bytes, amount. Without {@code JAZZER_FUZZ=1} it runs the seeds and any saved findings.
 */
class FileReadersFuzzTest {
    private static final int HARM_BYTES = 5;
    private static DamageTrial trial;

    @BeforeAll
    static void createStore(@TempDir(factory = InMemory.class) Path root) throws IOException {
        trial = new DamageTrial(root);
    }

    static Stream<byte[]> seeds() {
        SplittableRandom random = new SplittableRandom(1);
        return IntStream.range(0, 24).mapToObj(seed -> {
            byte[] input = new byte[1 + HARM_BYTES * (1 + seed % 4)];
            random.nextBytes(input);
            return input;
        });
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "2m")
    void readersNameDamageAndNeverMakeUpAnEntry(byte[] input) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(input);
        boolean inACopy = bytes.hasRemaining() && bytes.get() % 2 == 0;
        List<String> files = List.copyOf(trial.image().files().keySet());
        Map<String, Harm> harms = new TreeMap<>();
        for (int i = 0; i < 4 && bytes.remaining() >= HARM_BYTES; i++) {
            String file = files.get(Byte.toUnsignedInt(bytes.get()) % files.size());
            Harm.Kind kind = switch (bytes.get() & 7) {
                case 0 -> Harm.Kind.DELETE;
                case 1 -> Harm.Kind.TRUNCATE;
                case 2, 3 -> Harm.Kind.ZERO;
                default -> Harm.Kind.FLIP;
            };
            int offset = bytes.getChar() % trial.image().files().get(file).capacity();
            int amount = Byte.toUnsignedInt(bytes.get());
            harms.put(file, new Harm(file, kind, offset, kind == Harm.Kind.FLIP ? amount % 8 : amount * amount));
        }
        trial.run(harms.values(), inACopy);
    }
}
