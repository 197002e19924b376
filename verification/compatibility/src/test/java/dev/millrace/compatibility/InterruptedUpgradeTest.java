package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamStore;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Effort;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** However an upgrade is cut short, the next writable opening gives the whole store. */
class InterruptedUpgradeTest {
    private static final Fixture FIXTURE = Fixture.SECOND_KILLED;

    @TempDir
    Path root;

    @Test
    void killedJustBeforeAndJustAfterItsCommit() throws IOException {
        List<String> steps = Upgrader.stepsOf(FIXTURE, root.resolve("survey"));
        killAt(FIXTURE, steps.indexOf("Committing"));
        killAt(FIXTURE, steps.indexOf("Moving the new files into place") + 3);
    }

    /** The long run kills it after every file. */
    @Thorough
    @ParameterizedTest
    @EnumSource(names = {"FIRST_KILLED", "SECOND_KILLED"})
    void killedAtEachKindOfStep(Fixture fixture) throws IOException {
        List<String> steps = Upgrader.stepsOf(fixture, root.resolve("survey"));
        for (int step : stepsToStrike(steps)) {
            killAt(fixture, step);
        }
    }

    private static int[] stepsToStrike(List<String> steps) {
        return (Effort.of(0, 0, 1) == 1 ? IntStream.range(0, steps.size()) : Upgrader.edgesOf(steps)).toArray();
    }

    private void killAt(Fixture fixture, int step) throws IOException {
        Path directory = fixture.unpack(root.resolve("killed-at-" + step));
        try (ChildJvm upgrader = Upgrader.startAndHold(directory, step)) {
            upgrader.kill();
        }
        assertWholeAndTidy(fixture, directory);
    }

    private static void assertWholeAndTidy(Fixture fixture, Path directory) throws IOException {
        fixture.assertWhole(directory);
        assertThat(directory.toFile().list()).noneMatch(name -> name.startsWith("upgrade"));
    }

    @Thorough
    @Test
    void thePowerFailsAtEachKindOfStep() throws Exception {
        Sandbox.needsFileSystems(root, "ext4");
        assertThat(Sandbox.asRoot(root, List.of(), PowerLoss.class)).contains("whole after Committed");
    }

    /** A copy of a loop device's image has what has reached that device, and nothing that is only in the page cache. */
    static final class PowerLoss {
        public static void main(String[] args) throws Exception {
            Path root = Path.of(args[0]);
            List<String> steps = Upgrader.stepsOf(FIXTURE, root.resolve("survey"));
            Sandbox.shell("truncate -s 64M image; mkfs.ext4 -q image; mkdir live after; mount -o loop image live");
            Path directory = FIXTURE.unpack(root.resolve("live/store"));
            Sandbox.shell("sync -f live");
            Set<Integer> struck = IntStream.of(stepsToStrike(steps)).boxed().collect(Collectors.toSet());
            int[] step = {0};
            StreamStore.upgrade(directory, null, name -> {
                if (struck.contains(step[0]++)) {
                    checkDevice(root, name);
                }
            });
            checkDevice(root, "the end");
        }

        private static void checkDevice(Path root, String step) {
            try {
                Sandbox.shell("cp image copy; mount -o loop copy after");
                assertWholeAndTidy(FIXTURE, root.resolve("after/store"));
                Sandbox.shell("umount --lazy after; rm copy");
                System.out.println("whole after " + step);
            } catch (IOException | InterruptedException e) {
                throw new AssertionError(step, e);
            }
        }
    }
}
