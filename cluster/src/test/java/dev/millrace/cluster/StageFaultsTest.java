package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StoreFullException;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Effort;
import dev.millrace.support.Jvm;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The {@link Desk} through faults, on one machine and in a cluster. */
@Timeout(value = 60, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StageFaultsTest {
    private static final StoreOptions OPTIONS = StoreOptions.defaults().withLockTimeout(Await.DEADLINE);

    @TempDir
    Path root;

    private Path directory() {
        return root.resolve("store");
    }

    /** Runs {@code faults} while another thread repeats {@code work}, with the numbers from 1. */
    private static void whileRepeating(LongConsumer work, Runnable faults) {
        AtomicBoolean stop = new AtomicBoolean();
        CompletableFuture<?> working = CompletableFuture.runAsync(
                () -> LongStream.iterate(1, number -> !stop.get(), number -> number + 1)
                        .forEach(work),
                task -> new Thread(task).start());
        try {
            faults.run();
        } finally {
            stop.set(true);
            working.join();
        }
    }

    private static void sendPaced(Desk desk, long number) {
        desk.send(number);
        LockSupport.parkNanos(number % 16 == 0 ? 20_000_000 : 0);
    }

    @Test
    @Thorough
    void throughKillsWithAStandby() {
        int kills = Integer.getInteger("millrace.kills", Effort.of(4, 8, 300));
        try (StreamStore store = StreamStore.open(directory(), OPTIONS)) {
            Desk feed = new Desk(store);
            Deque<ChildJvm> runners = new ArrayDeque<>();
            Random random = new Random(26);
            try {
                whileRepeating(number -> sendPaced(feed, number), () -> {
                    for (int kill = 0; kill <= kills; kill++) {
                        // Once one is active, so that the other is its standby.
                        runners.add(new ChildJvm(Jvm.command(List.of("-Xmx128m"), Runner.class, directory())));
                        runners.getLast().await("opened");
                        if (kill > 0) {
                            LockSupport.parkNanos(random.nextInt(300_000_000));
                            runners.remove().kill();
                        }
                        runners.element().await("active");
                    }
                    runners.remove().kill();
                });
            } finally {
                runners.forEach(ChildJvm::close);
            }

            System.out.printf("%d kills, %d orders%n", kills + 1, new Desk(store).finish());
            // Without snapshots, its state is a replay of the whole journal.
            assertThat(store.deleteStream(Name.of("stage:desk:snapshots"))).isTrue();
            new Desk(store).finish();
        }
        assertThat(StreamStore.verify(directory()).problems()).isEmpty();
    }

    static final class Runner {
        public static void main(String[] arguments) {
            Child.followParent();
            Desk desk = new Desk(StreamStore.open(Path.of(arguments[0]), OPTIONS.withErrorHandler(Child::fail)));
            Stage stage = desk.stage().standby();
            Child.say("opened");
            for (boolean wasActive = false; ; ) {
                if (stage.poll(desk, 64) == 0) {
                    LockSupport.parkNanos(100_000);
                }
                if (!wasActive && stage.isActive()) {
                    wasActive = true;
                    Child.say("active");
                }
            }
        }
    }

    @Test
    void inABackupOfARunningStore() {
        List<Path> backups = IntStream.range(0, Effort.of(2, 6, 50))
                .mapToObj(index -> root.resolve("backup" + index))
                .toList();
        try (StreamStore store = StreamStore.open(directory(), OPTIONS)) {
            Desk desk = new Desk(store);
            try (Stage stage = desk.stage().open()) {
                whileRepeating(
                        number -> {
                            sendPaced(desk, number);
                            stage.poll(desk, 64);
                        },
                        () -> backups.forEach(backup -> {
                            long before = desk.accepted.length();
                            Await.until("it has gone on", () -> desk.accepted.length() > before + 200);
                            StreamStore.backup(directory(), backup);
                        }));
            }
        }

        for (Path backup : backups) {
            try (StreamStore store = StreamStore.open(backup, OPTIONS)) {
                assertThat(new Desk(store).finish()).isGreaterThan(200);
            }
        }
    }

    @Test
    void inASalvagedStoreThatHasLostItsPositions() throws IOException {
        try (StreamStore store = StreamStore.open(directory(), OPTIONS)) {
            Desk desk = new Desk(store);
            LongStream.rangeClosed(1, 1000).forEach(desk::send);
            try (Stage stage = desk.stage().open()) {
                stage.poll(desk, 700);
            }
        }
        try (Stream<Path> positions = Files.find(directory(), 3, (file, unused) -> file.endsWith("position"))) {
            assertThat(positions.filter(file -> file.toFile().delete())).hasSize(3);
        }

        StreamStore.salvage(directory(), root.resolve("salvaged"));

        try (StreamStore store = StreamStore.open(root.resolve("salvaged"), OPTIONS)) {
            assertThat(new Desk(store).finish()).isEqualTo(1002);
        }
    }

    @Test
    @Thorough
    void throughAFullDisk() throws IOException, InterruptedException {
        assertThat(Sandbox.onTmpfs(root, 32, List.of(), Filling.class)).contains("all is well");
    }

    static final class Filling {
        public static void main(String[] arguments) throws IOException, InterruptedException {
            Path filler = Path.of(arguments[0], "filler");
            try (StreamStore store = StreamStore.open(Path.of(arguments[0], "store"), OPTIONS)) {
                Desk desk = new Desk(store);
                LongStream.rangeClosed(1, 20_000).forEach(desk::send);
                try (Stage stage = desk.stage().open()) {
                    for (int round = 0; round < 3; round++) {
                        stage.poll(desk, 1000);
                        Sandbox.shell("cat /dev/zero > " + filler + " || true");
                        assertThatThrownBy(() -> Await.until("the disk is full", () -> stage.poll(desk, 1000) < 0))
                                .isInstanceOf(StoreFullException.class);
                        Files.delete(filler);
                        Await.until("it goes on", () -> stage.poll(desk, 1) > 0 && stage.isCaughtUp());
                    }
                }
                new Desk(store).finish();
            }
            System.out.println("all is well");
        }
    }

    @Test
    @Thorough
    void onTwoMachinesThroughTheLeadersDeath() throws InterruptedException {
        List<ChildJvm> nodes = new ArrayList<>();
        try (LocalCluster cluster = new LocalCluster(root, 3)) {
            cluster.all()
                    .forEach(member -> nodes.add(new ChildJvm(
                            NodeProcess.command(cluster.directory(member), cluster.members.toString(), member))));
            nodes.forEach(node -> node.await("running"));
            cluster.all().forEach(cluster::awaitInTouch);
            int leader = cluster.status(0).leader();
            int survivor = (leader + 1) % 3;
            Desk feed = new Desk(cluster.store((leader + 2) % 3));
            Desk doomed = new Desk(cluster.store(leader));
            Desk desk = new Desk(cluster.store(survivor));
            Stage first = doomed.stage().open();
            Random random = new Random(26);
            try (Stage second = desk.stage().open()) {
                for (long number = 1; number <= 200; number++) {
                    feed.send(number);
                    // Each is ahead of the other in turn.
                    boolean leads = number / 20 % 2 == 0;
                    if (number <= 110) {
                        first.poll(doomed, random.nextInt(leads ? 8 : 2));
                    }
                    second.poll(desk, random.nextInt(leads ? 2 : 8));
                    if (number == 110) {
                        nodes.get(leader).kill();
                    }
                }
                cluster.await("every order has ended", () -> second.poll(desk, 999) == 0 && desk.isDone(200));
            }
            desk.audit(200);

            cluster.stopMachine(leader);
            cluster.start(leader);
            cluster.awaitInTouch(leader);
            cluster.settled(leader, "reports");
            new Desk(cluster.store(leader)).finish();
            cluster.assertAlike();
            // Before the cluster deletes their shared memory.
            nodes.forEach(ChildJvm::close);
        } finally {
            nodes.forEach(ChildJvm::close);
        }
    }

    @Test
    @Thorough
    void fromAStoreIntoAClusterAndBackOutByABackup() {
        Path backup = root.resolve("backup");
        try (LocalCluster cluster = new LocalCluster(root, 1)) {
            try (StreamStore store = StreamStore.open(cluster.directory(0), OPTIONS)) {
                runUpTo(new Desk(store), 101);
            }
            runUpTo(new Desk(cluster.startAll().store(0)), 201);
            StreamStore.backup(cluster.directory(0), backup);
            assertThat(new Desk(cluster.store(0)).finish()).isEqualTo(202);
        }
        try (StreamStore store = StreamStore.open(backup, OPTIONS)) {
            assertThat(new Desk(store).finish()).isEqualTo(202);
        }
    }

    /** An odd order leaves a timer waiting for the next one to cancel. */
    private static void runUpTo(Desk desk, long last) {
        LongStream.rangeClosed(desk.lastSent() + 1, last).forEach(desk::send);
        try (Stage stage = desk.stage().open()) {
            Await.until("all are accepted", () -> stage.poll(desk, 999) == 0 && desk.accepted.length() == last);
        }
    }

    @Test
    @Thorough
    void everyMachineLeavesOutTheInputsThatOneHasPassedOver() throws InterruptedException {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            Desk desk = new Desk(cluster.store(0));
            MappedStream letters = cluster.store(0).stream("letters");
            desk.send(1);
            desk.prices.append(Fields.of("price", "none"));
            desk.send(2);
            try (Stage stage = desk.stage().deadLetters(letters, 2).open()) {
                cluster.await(
                        "it is past the bad price",
                        () -> stage.poll(desk, 9) == 0 && desk.isDone(2) && letters.length() == 1);
            }
            StreamId unwanted = desk.prices.append(Fields.of("price", "none again"));
            desk.reports.moveStage(Name.of("desk"), desk.prices, unwanted);
            LongStream.rangeClosed(3, 10).forEach(desk::send);

            for (int member : new int[] {1, 2, 0}) {
                cluster.settled(member, "reports");
                Desk elsewhere = new Desk(cluster.store(member));
                try (Stage stage = elsewhere
                        .stage()
                        .deadLetters(cluster.store(member).stream("letters"), 2)
                        .open()) {
                    cluster.await(
                            "every order has ended", () -> stage.poll(elsewhere, 99) == 0 && elsewhere.isDone(10));
                }
                elsewhere.audit(10);
            }
            assertThat(letters.range(StreamId.MIN, StreamId.MAX, 9))
                    .singleElement()
                    .satisfies(
                            letter -> assertThat(letter.fields().get("price")).contains("none"));
            cluster.assertAlike();
        }
    }
}
