package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.OnEachJdk;
import dev.millrace.support.Thorough;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import javax.management.JMException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

/** What keeps background work away from hot threads. */
class QuietTest extends StoreFixture {

    @Test
    void anIdleStoreHardlyWakes() {
        assertThat(Long.parseLong(start(Idles.class).await("wake-ups"))).isBetween(1L, 40L);
    }

    static final class Idles {
        public static void main(String[] arguments) throws IOException, InterruptedException {
            MappedStream stream = ChildStore.open(arguments[0]).stream("orders");
            stream.createGroup("risk", StreamId.MIN).consumer("worker");
            stream.sequencer().doWork();
            Thread.sleep(1000);
            long before = wakeUps();
            long startNs = System.nanoTime();
            Thread.sleep(1500);
            System.out.println("wake-ups " + (wakeUps() - before) * 1_000_000_000 / (System.nanoTime() - startNs));
        }

        private static long wakeUps() throws IOException {
            long sum = 0;
            for (File thread : Objects.requireNonNull(new File("/proc/self/task").listFiles())) {
                List<String> status = Files.readAllLines(thread.toPath().resolve("status"));
                if (status.get(0).contains("millrace-")) {
                    sum += status.stream()
                            .filter(line -> line.startsWith("voluntary_ctxt_switches"))
                            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                            .sum();
                }
            }
            return sum;
        }
    }

    @Test
    void aNewGroupsFirstDeliveryDoesNoFileWork() {
        MappedStream stream = openDriven().stream("orders");
        GroupConsumer worker =
                closeLater(stream.createGroup("risk", StreamId.MIN).consumer("worker"));
        fill(stream, 1);

        assertThat(take(worker)).containsExactly(1L);
        assertThat(stream.stats().hotThreadStalls()).isZero();
    }

    @Test
    void aSlowHandlersLaterEntriesBearTheTimeOfTheirDelivery() {
        MappedStream stream = open(StoreOptions.defaults().withClock(clock)).stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        GroupConsumer worker = closeLater(group.consumer("worker"));
        assertThat(take(worker)).isEmpty();
        fill(stream, 5);
        clock.advance(1);

        worker.poll(entry -> clock.advance(10), 5);

        assertThat(group.pending(PendingQuery.all()))
                .map(PendingEntry::idleMillis)
                .containsExactly(50L, 40L, 30L, 20L, 10L);
    }

    @Test
    void checkingAheadOfAReplayHidesNoDamage() throws IOException {
        StreamStore store = openDriven();
        MappedStream stream =
                store.stream(Name.of("orders"), StreamSettings.defaults().withMaxSegmentBytes(256 << 10));
        fill(stream, 150_000);
        try (FileChannel file = FileChannel.open(directory.resolve("s1/7.seg"), StandardOpenOption.WRITE)) {
            file.write(ByteBuffer.wrap(new byte[] {-1, -1, -1, -1, -1, -1, -1, -1}), 200_000);
        }
        StreamReader reader = closeLater(stream.readerAfter(StreamId.MIN));
        long[] next = {1};

        assertThatThrownBy(() -> {
                    while (reader.poll(
                                    entry -> assertThat(entry.getLong(NUMBER) == next[0]++)
                                            .isTrue(),
                                    1000)
                            > 0) {
                        keepHouse(store);
                    }
                })
                .isInstanceOf(DamagedStoreException.class)
                .hasMessageContaining("7.seg");
    }

    @Test
    @Thorough
    @OnEachJdk
    void warmingUpCompilesTheHotPathsAndLeavesNoTrace() {
        ChildJvm child = closeLater(new ChildJvm(
                Jvm.command(List.of("-XX:+TieredCompilation", "-XX:TieredStopAtLevel=4"), WarmsUp.class, directory)));

        assertThat(child.await("left:")).isEqualTo("[] [lock, store] 3");
        assertThat(child.await("compiled:"))
                .contains(
                        "Appender.append",
                        "LogReader.poll",
                        "AttachedConsumer.poll",
                        "RadixTree.append",
                        "LogTail.add");
    }

    static final class WarmsUp {
        public static void main(String[] arguments) throws JMException {
            Set<String> others = namesIn("/dev/shm");
            ChildStore.open(arguments[0]).warmUp();
            Set<String> left = namesIn("/dev/shm");
            left.removeIf(name -> others.contains(name) || !name.startsWith("millrace-warm-up"));
            long threads = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().startsWith("millrace-"))
                    .count();
            System.out.println("left: " + left + " " + namesIn(arguments[0]) + " " + threads);

            Object methods = ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "compilerCodelist",
                            null,
                            null);
            System.out.println("compiled: "
                    + methods.toString()
                            .lines()
                            .filter(line -> line.matches("\\d+ [34] 0 dev.millrace.*"))
                            .map(line -> line.replaceAll("\\(.*", "").replaceAll(".*\\.(\\w+\\.\\w+)$", "$1"))
                            .collect(Collectors.joining(" ")));
        }

        private static Set<String> namesIn(String directory) {
            return new TreeSet<>(List.of(Objects.requireNonNull(new File(directory).list())));
        }
    }
}
