package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.numbered;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.internal.aeron.Pace;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.agrona.concurrent.IdleStrategy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Who wakes whom, and how often. The benchmark {@code cluster-quiet} measures the time that this saves. */
@Timeout(120)
class PaceTest {
    private static final int MOST_WAKES_A_SECOND = 900;

    private final Pace pace = new Pace(false);

    /** Whether it would sleep after a turn without work, which it does unless it has been woken since its last. */
    private static boolean sleeps(Pace.Sleeper sleeper) {
        boolean[] slept = {false};
        sleeper.newIdleStrategy(new Pace.Bed() {
                    @Override
                    public void sleep(long mostMillis) {
                        slept[0] = true;
                    }
                })
                .idle(0);
        return slept[0];
    }

    private static void assertWakes(Pace.Sleeper from, Pace.Sleeper to) {
        sleeps(to);
        IdleStrategy turns = from.newIdleStrategy();
        turns.idle(0);
        assertThat(sleeps(to)).isTrue();
        turns.idle(1);
        turns.idle(0);
        assertThat(sleeps(to)).isFalse();
    }

    @Test
    void eachThreadOnACommitsWayWakesTheNextBeforeItSleeps() {
        assertWakes(pace.forwarder, pace.driver);
        assertWakes(pace.driver, pace.consensus);
        assertWakes(pace.consensus, pace.driver);
        assertWakes(pace.driver, pace.archive);
        assertWakes(pace.archive, pace.consensus);
        assertWakes(pace.consensus, pace.service);
        assertWakes(pace.service, pace.forwarder);
    }

    @Test
    void aDriverThatNeverRestsWakesTheArchiveNowAndThen() {
        IdleStrategy turns = pace.driver.newIdleStrategy();
        int wakes = 0;
        for (int turn = 0; turn < 640; turn++) {
            turns.idle(1);
            wakes += sleeps(pace.archive) ? 0 : 1;
        }
        assertThat(wakes).isEqualTo(10);
    }

    /** How often each of this process's threads has slept, by the kernel's count. */
    private static Map<Path, Long> sleepsByThread() throws IOException {
        Map<Path, Long> sleeps = new HashMap<>();
        try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
            for (Path thread : threads.toList()) {
                try {
                    Files.readAllLines(thread.resolve("status")).stream()
                            .filter(line -> line.startsWith("voluntary_ctxt_switches"))
                            .forEach(line -> sleeps.put(thread, Long.valueOf(line.replaceAll("\\D", ""))));
                } catch (IOException ended) {
                    // It wakes no more.
                }
            }
        }
        return sleeps;
    }

    @Thorough
    @Test
    void anIdleNodeSeldomWakes(@TempDir Path root) throws IOException, InterruptedException {
        Map<Path, Long> others = sleepsByThread();
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            cluster.store(0).stream("orders").append(numbered(1));
            long fewest = Long.MAX_VALUE;
            // On a busy machine a report can be late, and a node then polls for a while.
            for (int second = 0; second < 30 && fewest >= MOST_WAKES_A_SECOND; second++) {
                Map<Path, Long> before = sleepsByThread();
                before.keySet().removeAll(others.keySet());
                TimeUnit.SECONDS.sleep(1);
                long wakes = sleepsByThread().entrySet().stream()
                        .mapToLong(now -> now.getValue() - before.getOrDefault(now.getKey(), now.getValue()))
                        .sum();
                fewest = Math.min(fewest, wakes / 3);
            }
            assertThat(fewest).isPositive().isLessThan(MOST_WAKES_A_SECOND);
        }
    }
}
