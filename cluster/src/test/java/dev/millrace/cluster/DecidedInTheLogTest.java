package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.assertRefused;
import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbers;
import static dev.millrace.cluster.Entries.numbersIn;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.ReaderInfo;
import dev.millrace.References;
import dev.millrace.StoreOptions;
import dev.millrace.StoreTransaction;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.Value;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.Thorough;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** No member answers a change from its own copy alone, makes half of a transaction, or makes a change that its caller has given up on. */
@Thorough
class DecidedInTheLogTest {
    private static final StoreOptions IMPATIENT = StoreOptions.defaults().withLockTimeout(Duration.ofMillis(50));
    private static final Name ORDERS = Name.of("orders");
    private static final Name SEEN = Name.of("seen");
    private static final Name READER = Name.of("audit");

    @TempDir
    Path root;

    @Test
    void aFollowerRemovesWhatTheLeaderHasJustConfirmedAndNothingOnceItIsCutOff() {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            int follower = (cluster.leader() + 1) % 3;
            MappedStream there = cluster.store(cluster.leader()).stream(ORDERS);
            MappedStream here = cluster.settled(follower, "orders");
            for (int round = 0; round < 50; round++) {
                assertThat(here.delete(there.append(numbered(0)))).isTrue();
                there.append(numbered(0));
                assertThat(here.trim(Trim.toLength(0))).isOne();
            }
            numbers(1, 100).forEach(number -> there.append(numbered(number)));
            StreamStore.backup(cluster.directory(follower), root.resolve("whole"));
            try (StreamStore backup = StreamStore.open(root.resolve("whole"))) {
                assertThat(numbersIn(backup.stream(ORDERS))).isEqualTo(numbers(1, 100));
            }
            here.trim(Trim.toLength(0));
            ConsumerGroup group = here.createGroup("risk", StreamId.MIN);
            StreamId pending = here.append(numbered(1));
            cluster.await(
                    "it is delivered",
                    () -> !group.read(READER, ReadOptions.defaults()).isEmpty());
            cluster.all().filter(member -> member != follower).forEach(cluster::stop);
            cluster.await("it is out of touch", () -> !cluster.status(follower).inTouch());

            try (StreamStore store = StreamStore.open(cluster.directory(follower), IMPATIENT)) {
                MappedStream cutOff = store.stream(ORDERS);
                assertRefused(Reason.UNAVAILABLE, () -> cutOff.delete(pending.next()));
                assertRefused(Reason.UNAVAILABLE, () -> cutOff.trim(Trim.toLength(1)));
                assertRefused(Reason.UNAVAILABLE, () -> cutOff.delete(pending, References.DELETE));
                assertRefused(Reason.UNAVAILABLE, () -> cutOff.group("risk").ackAndDelete(pending, References.KEEP));
                assertRefused(Reason.UNAVAILABLE, () -> cutOff.group("risk").ack(pending.next()));
            }
            assertThat(group.consumers())
                    .singleElement()
                    .satisfies(consumer -> assertThat(consumer.pending()).isOne());
            assertRefused(
                    Reason.UNAVAILABLE,
                    () -> StreamStore.backup(cluster.directory(follower), root.resolve("copy")),
                    "majority");
        }
    }

    @Test
    void aCommandThatWasGivenUpOnDoesNotRunLater() {
        try (LocalCluster cluster = new LocalCluster(root, 1);
                ChildJvm node =
                        new ChildJvm(NodeProcess.command(cluster.directory(0), cluster.members.toString(), 0))) {
            node.await("running");
            cluster.store(0).stream(ORDERS).append(numbered(1));

            try (StreamStore store = StreamStore.open(cluster.directory(0), IMPATIENT)) {
                node.pause();
                assertRefused(Reason.OUTCOME_UNKNOWN, () -> store.deleteStream(ORDERS));
                node.resume();
            }

            for (int number = 2; number <= 100; number++) {
                cluster.store(0).stream(ORDERS).append(numbered(number));
            }
            assertThat(numbersIn(cluster.store(0).stream(ORDERS))).isEqualTo(numbers(1, 100));
        }
    }

    @Test
    void aTransactionOfAppendsIsWholeAfterItsNodeIsKilledInTheMiddle() {
        try (LocalCluster cluster = new LocalCluster(root, 1)) {
            try (ChildJvm node =
                    new ChildJvm(NodeProcess.command(cluster.directory(0), cluster.members.toString(), 0))) {
                node.await("running");
                StreamStore store = cluster.store(0);
                MappedStream orders = store.stream(ORDERS);
                CompletableFuture<Void> sending = CompletableFuture.runAsync(() -> {
                    try (StoreTransaction steps = store.transaction()) {
                        numbers(1, 20_000)
                                .forEach(n -> steps.append(ORDERS, numbered(n), AppendOptions.defaults(), null));
                        steps.reserve(List.of());
                        steps.commit();
                    }
                });
                while (orders.lastOrdinal() == 0 && !sending.isDone()) {
                    Thread.onSpinWait();
                }
                node.kill();
                sending.exceptionally(unanswered -> null).join();
            }

            assertThat(numbersIn(cluster.startAll().settled(0, "orders"))).isEqualTo(numbers(1, 20_000));
        }
    }

    /** It is killed between two steps. */
    static final class Owner {
        public static void main(String[] arguments) {
            Child.followParent();
            StreamStore store = StreamStore.open(Path.of(arguments[0]), LocalCluster.OPTIONS);
            StoreTransaction steps = store.transaction();
            steps.append(ORDERS, numbered(1), AppendOptions.defaults(), StreamSettings.defaults());
            steps.trim(ORDERS, Trim.toLength(0));
            for (int number = 2; number <= 20; number++) {
                steps.append(ORDERS, numbered(number), AppendOptions.defaults(), null);
            }
            steps.set(SEEN, Value.of(new byte[1]), true, false, false);
            steps.reserve(List.of());
            steps.commit();
            steps.apply(1, () -> store.stream(ORDERS).trim(Trim.toLength(0)) == 1);
            steps.apply(2, () -> store.stream(ORDERS).append(numbered(2)).millis() > 0);
            Child.awaitGo("halfway");
        }
    }

    @Test
    void aTransactionWhoseMachineDiesIsFinishedBeforeItsKeysAreFree() {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            int dying = cluster.leader();
            try (ChildJvm owner = new ChildJvm(Jvm.command(List.of(), Owner.class, cluster.directory(dying)))) {
                owner.await("halfway");
                owner.kill();
            }
            cluster.stop(dying);

            StreamStore other = cluster.store((dying + 1) % 3);
            assertThat(other.values().setIfAbsent(SEEN, Value.of(new byte[2]))).isFalse();
            assertThat(numbersIn(other.stream(ORDERS))).isEqualTo(numbers(2, 20));
        }
    }

    @Test
    void aBackupsReaderHoldsTheClusterBackOnlyWhereItIsUsed() {
        Path single = root.resolve("single");
        try (StreamStore store = StreamStore.open(single)) {
            MappedStream stream = store.stream(ORDERS, StreamSettings.defaults().withMaxBacklog(3));
            stream.reader(READER).close();
            numbers(1, 3).forEach(number -> stream.append(numbered(number)));
        }
        try (LocalCluster cluster = new LocalCluster(root, 3)) {
            cluster.all().forEach(member -> StreamStore.backup(single, cluster.directory(member)));
            MappedStream orders = cluster.startAll().store(0).stream(ORDERS);

            try (StreamReader reader = cluster.store(1).stream(ORDERS).reader(READER)) {
                assertThat(reader.poll(entry -> {}, 1)).isOne();
                cluster.await(
                        "the other copies are gone",
                        () -> orders.readers().isEmpty()
                                && cluster.store(2).stream(ORDERS).readers().isEmpty());
                cluster.await(
                        "nothing is held up",
                        () -> cluster.all()
                                .allMatch(member -> cluster.status(member).problem() == null));
                orders.append(numbered(4));

                cluster.await(
                        "the others say who holds it up",
                        () -> String.valueOf(cluster.status(0).problem()).contains("on member 1"));
            }
            assertThat(cluster.store(1).stream(ORDERS).readers())
                    .map(ReaderInfo::name)
                    .containsExactly(READER);
        }
    }
}
