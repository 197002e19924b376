package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbersIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.Value;
import dev.millrace.cluster.internal.Maintenance;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLongArray;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Thorough
class ClusterTimeTest {
    private static final long DAY = Duration.ofDays(1).toMillis();
    private static final long MINUTE = Duration.ofMinutes(1).toMillis();

    private static boolean locks(StreamStore store, String lock) {
        Instant expiry = Instant.ofEpochMilli(store.clock().time() + 10 * MINUTE);
        return store.values().setIfAbsent(Name.of(lock), Value.of(new byte[1]).expiringAt(expiry));
    }

    private static void assertRightEverywhere(LocalCluster cluster, String lock) {
        cluster.all().forEach(member -> {
            StreamStore store = cluster.store(member);
            assertThat(store.clock().time()).isCloseTo(System.currentTimeMillis(), within(MINUTE));
            assertThat(store.stream("ids").append(numbered(0)).millis())
                    .isCloseTo(System.currentTimeMillis(), within(MINUTE));
            assertThat(locks(store, lock + member)).isTrue();
            assertThat(locks(cluster.store((member + 1) % 3), lock + member)).isFalse();
        });
    }

    private static void reboot(LocalCluster cluster, int member) throws IOException {
        cluster.stopMachine(member);
        try (RandomAccessFile header =
                new RandomAccessFile(cluster.directory(member).resolve("store").toFile(), "rw")) {
            header.seek(StoreHeader.BOOT_TOKEN_OFFSET);
            header.writeLong(1);
        }
    }

    @Test
    void aMemberThatBootsADayAheadAndLeadsDestroysNothing(@TempDir Path root) throws Exception {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            MappedStream orders = cluster.store(1).stream(
                    Name.of("orders"), StreamSettings.defaults().withRetainAge(Duration.ofHours(1)));
            orders.append(numbered(1));
            orders.schedule(numbered(2), Instant.now().plus(Duration.ofHours(2)));
            assertThat(locks(cluster.store(1), "mark")).isTrue();

            reboot(cluster, 0);
            cluster.options = member -> LocalCluster.OPTIONS
                    .withClock(() -> System.currentTimeMillis() + DAY)
                    .withClockGuard(true);
            cluster.start(0);
            cluster.store(0);
            cluster.options = member -> LocalCluster.OPTIONS;
            cluster.startAll();
            cluster.await("it leads", () -> {
                int leader = cluster.leader();
                cluster.all()
                        .forEach(member -> Maintenance.drain(cluster.store(member), member == leader && member != 0));
                return leader == 0;
            });
            // Retention takes two sweeps.
            Thread.sleep(2500);

            assertRightEverywhere(cluster, "lock");
            assertThat(numbersIn(orders)).containsExactly(1L);
            assertThat(orders.scheduledCount()).isOne();
            assertThat(locks(cluster.store(0), "mark")).isFalse();
        }
    }

    @Test
    void timeJumpsOnlyWhenAMajoritysClocksAgree(@TempDir Path root) throws InterruptedException {
        AtomicLongArray skews = new AtomicLongArray(new long[] {DAY, -DAY, 0});
        try (LocalCluster cluster = new LocalCluster(root, 3)) {
            cluster.options =
                    member -> LocalCluster.OPTIONS.withClock(() -> System.currentTimeMillis() + skews.get(member));
            cluster.all().forEach(cluster::start);
            // Two that meet before the third can only take the earlier of their times.
            cluster.await(
                    "the right clock has had its say",
                    () -> cluster.all()
                            .allMatch(member ->
                                    cluster.store(member).clock().time() > System.currentTimeMillis() - MINUTE));
            cluster.startAll();
            assertRightEverywhere(cluster, "booted");
            MappedStream orders = cluster.store(2).stream(
                    Name.of("orders"), StreamSettings.defaults().withRetainAge(Duration.ofHours(1)));
            orders.append(numbered(1));
            orders.schedule(numbered(2), Instant.now().plus(Duration.ofHours(2)));

            int leader = cluster.leader();
            cluster.all().forEach(member -> skews.set(member, 0));
            skews.set(leader, DAY);
            // Retention takes two sweeps.
            Thread.sleep(2500);
            assertRightEverywhere(cluster, "ahead");
            skews.set(leader, -DAY);
            assertRightEverywhere(cluster, "behind");
            assertThat(numbersIn(orders)).containsExactly(1L);

            cluster.all().filter(member -> member != leader).forEach(member -> skews.set(member, DAY));
            cluster.await(
                    "a day has passed",
                    () -> orders.scheduledCount() == 0 && !numbersIn(orders).contains(1L));
            assertThat(numbersIn(orders)).containsExactly(2L);
        }
    }
}
