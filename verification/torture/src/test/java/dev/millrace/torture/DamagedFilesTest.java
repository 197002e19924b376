package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Jvm;
import dev.millrace.support.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 10, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DamagedFilesTest {
    private static final int FLIPS_PER_FILE = Integer.getInteger("flips", 4);

    @Test
    void damageIsNamedOrHarmlessInEveryKindOfFile(@TempDir(factory = InMemory.class) Path root) throws IOException {

        DamageTrial trial = new DamageTrial(root);
        assertThat(trial.image().files().keySet())
                .extracting(file -> file.replaceAll(".*/|[0-9]", ""))
                .contains(
                        "store",
                        "catalogue-",
                        "stream",
                        ".seg",
                        "group",
                        ".pel",
                        "lane",
                        "keys",
                        "seal",
                        ".rules",
                        "--.timers",
                        ".error.notes");
        SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
        List<String> failures = new ArrayList<>();
        int trials = 0;
        int refused = 0;

        for (String file : trial.image().files().keySet()) {
            for (Harm harm : harmsTo(file, trial.image().bytesOf(file), random)) {
                boolean inACopy = random.nextBoolean();
                trials++;
                try {
                    refused += trial.run(List.of(harm), inACopy) ? 1 : 0;
                } catch (AssertionError | RuntimeException e) {
                    failures.add("%s%s: %.400s".formatted(harm, inACopy ? " in a copy" : "", e));
                }
            }
        }

        System.out.printf(
                "%d damaged stores: %d refused, %d unaffected%n", trials, refused, trials - refused - failures.size());
        assertThat(failures).isEmpty();
        assertThat(refused).isGreaterThan(trials / 3);
    }

    @Test
    void aDamagedIndexCannotCrashAJvmWithoutAgronasBoundsChecks(@TempDir(factory = InMemory.class) Path root)
            throws Exception {
        Sandbox.run(root, Jvm.command(List.of("-Dagrona.disable.bounds.checks=true"), Unchecked.class, root));
    }

    static final class Unchecked {
        public static void main(String[] arguments) throws IOException {
            DamageTrial trial = new DamageTrial(Path.of(arguments[0]));
            String file = trial.image().files().keySet().stream()
                    .filter(name -> name.matches("s1/\\d+\\.seg"))
                    .reduce((first, second) -> second)
                    .orElseThrow();
            int length = trial.image().bytesOf(file).length;
            int refused = 0;
            // The high byte of every word of the index, which makes an offset or a count huge.
            for (int word : IntStream.concat(
                            IntStream.of(192, 196), IntStream.range(1, 100).map(back -> length - 4 * back))
                    .toArray()) {
                refused += trial.run(List.of(new Harm(file, Harm.Kind.FLIP, word + 3, 6)), false) ? 1 : 0;
            }
            assertThat(refused).isPositive();
        }
    }

    private static List<Harm> harmsTo(String file, byte[] bytes, SplittableRandom random) {
        // Most of a file is padding, so aim at the words that are in use.
        int[] used =
                IntStream.range(0, bytes.length).filter(at -> bytes[at] != 0).toArray();
        if (used.length == 0) {
            return List.of(new Harm(file, Harm.Kind.DELETE, 0, 0));
        }
        List<Harm> harms = new ArrayList<>(List.of(
                new Harm(file, Harm.Kind.DELETE, 0, 0),
                new Harm(file, Harm.Kind.TRUNCATE, 0, 0),
                new Harm(file, Harm.Kind.TRUNCATE, random.nextInt(bytes.length), 0),
                new Harm(file, Harm.Kind.ZERO, 0, bytes.length),
                new Harm(file, Harm.Kind.ZERO, Math.min(64, bytes.length / 2), bytes.length),
                new Harm(file, Harm.Kind.ZERO, used[random.nextInt(used.length)] & -8, 512)));
        for (int i = 0; i < FLIPS_PER_FILE; i++) {
            int near = used[random.nextInt(i % 2 == 0 ? used.length : Math.min(used.length, 48))];
            int offset = Math.min(bytes.length - 1, (near & -8) + random.nextInt(8));
            harms.add(new Harm(file, Harm.Kind.FLIP, offset, random.nextInt(8)));
        }
        return harms;
    }
}
