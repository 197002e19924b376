package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.NUMBER;
import static dev.millrace.cluster.Entries.PATIENCE;
import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbers;
import static dev.millrace.cluster.Entries.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.ConsumerGroup;
import dev.millrace.Delivery;
import dev.millrace.EntryHandler;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.Maintenance;
import dev.millrace.support.ChildJvm;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Groups whose machines are lost, with real node processes. */
@Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LeaseTest {
    @TempDir
    Path root;

    @Test
    void aPausedMachineStopsDeliveringBeforeAnotherStartsAndItsHoldsCanBeDropped() {
        List<ChildJvm> nodes = new ArrayList<>();
        try (LocalCluster cluster = new LocalCluster(root, 3)) {
            cluster.all()
                    .forEach(member -> nodes.add(new ChildJvm(
                            NodeProcess.command(cluster.directory(member), cluster.members.toString(), member))));
            nodes.forEach(node -> node.await("running"));
            MappedStream orders = cluster.store(0).stream("orders");
            orders.reader("audit").close();
            ConsumerGroup here = orders.createGroup("risk", StreamId.MIN);
            send(orders.producer("feed"), 1, 10_000, 0);
            cluster.await(
                    "the group arrives",
                    () -> !cluster.store(1).stream("orders").groups().isEmpty());
            GroupConsumer old = here.consumer("old");
            GroupConsumer taker =
                    cluster.store(1).stream("orders").group("risk").consumer("taker");
            List<Long> tokens = new ArrayList<>();
            old.poll(
                    entry -> {
                        tokens.add(entry.fencingToken());
                        old.ack(entry);
                    },
                    5);
            assertThat(here.awaitReplicated(PATIENCE)).isTrue();
            assertThatThrownBy(() -> Maintenance.forget(cluster.store(1), 0)).hasMessageContaining("is running");
            orders.configure(settings -> settings.withRetainEntries(1).withKeepUnacknowledged(true));

            nodes.get(0).pause();
            List<Long> taken = new ArrayList<>();
            EntryHandler taking = entry -> {
                taken.add(entry.getLong(NUMBER));
                tokens.add(entry.fencingToken());
                taker.ack(entry);
            };
            // One long poll, so that only a check for each entry can end it.
            int late = old.poll(
                    entry -> {
                        assertThat(taken).isEmpty();
                        old.ack(entry);
                        LockSupport.parkNanos(2_000_000);
                    },
                    9_000);
            assertThat(late).isBetween(1, 1_500);
            cluster.await("the other starts", () -> taker.poll(taking, 1) > 0 && old.poll(entry -> {}, 1) == 0);
            assertThat(old.poll(entry -> {}, 1)).isZero();
            assertThat(taken).containsExactly(6L);
            assertThat(tokens.get(5)).isGreaterThan(tokens.get(4));
            assertThat(here.awaitReplicated(Duration.ofMillis(50))).isFalse();

            assertThat(cluster.store(1).stream("orders").length()).isEqualTo(10_000);
            assertThat(Maintenance.forget(cluster.store(1), 0)).isOne();
            cluster.await(
                    "retention goes on",
                    () -> taker.poll(taking, 0) == 0
                            && cluster.store(1).stream("orders").length() == 9_994);

            nodes.get(0).resume();
            cluster.awaitInTouch(0);
            Entries.assertRefused(MillraceException.Reason.SHARE_LOST, () -> here.awaitReplicated(PATIENCE), "again");
            assertThat(here.awaitReplicated(PATIENCE)).isTrue();
            assertThat(old.poll(entry -> {}, 1)).isZero();
        } finally {
            nodes.forEach(ChildJvm::close);
        }
    }

    @Test
    void aGroupOutlivesItsNodeAPowerCutAndBecomingACluster() throws Exception {
        Name worker = Name.of("worker");
        ReadOptions two = ReadOptions.defaults().withCount(2);
        try (LocalCluster cluster = new LocalCluster(root, 1)) {
            List<StreamId> ids;
            try (StreamStore single = StreamStore.open(cluster.directory(0))) {
                ids = numbers(1, 6).stream()
                        .map(number -> single.stream("orders").append(numbered(number)))
                        .toList();
                ConsumerGroup group = single.stream("orders").createGroup("risk", StreamId.MIN);
                group.read(worker, two);
                group.ack(ids.get(0));
            }
            ConsumerGroup group = cluster.startAll().store(0).stream("orders").group("risk");
            assertThat(group.read(worker, two)).extracting(Delivery::id).containsExactly(ids.get(1), ids.get(2));

            cluster.stop(0);
            group.ack(ids.get(1));
            cluster.startAll();
            assertThat(group.awaitReplicated(PATIENCE)).isTrue();
            assertThat(group.pending(PendingQuery.all()))
                    .extracting(PendingEntry::id, PendingEntry::owner)
                    .containsExactly(tuple(ids.get(2), worker));

            // A copy is recovered as after a power cut.
            cluster.stopMachine(0);
            assertThat(new ProcessBuilder(
                                    "touch",
                                    cluster.directory(0).resolve("lock").toString())
                            .start()
                            .waitFor())
                    .isZero();
            assertThat(cluster.startAll().store(0).stream("orders")
                            .group("risk")
                            .read(worker, two))
                    .extracting(Delivery::id, Delivery::earlierDeliveries)
                    .containsExactly(tuple(ids.get(2), 1L), tuple(ids.get(3), 0L));
        }
    }
}
