package dev.millrace.torture.cluster;

import static dev.millrace.torture.cluster.Books.MACHINES;

import dev.millrace.ClusterStatus;
import dev.millrace.ConsumerGroup;
import dev.millrace.ShareInfo;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.torture.Violation;
import dev.millrace.torture.cluster.Books.Word;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Brings the faults about, one at a time and under load, and times how long each holds the others up. */
final class Trial {
    enum Fault {
        KILL_MACHINE,
        KILL_NODE,
        PAUSE,
        ISOLATE,
        CUT_ONE_WAY
    }

    private static final int SHARES = 6;
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(60);
    private static final int SLOWEST_PER_TICK = 4;

    final LongSummaryStatistics commitsResumedMillis = new LongSummaryStatistics();
    final LongSummaryStatistics sharesResumedMillis = new LongSummaryStatistics();
    final LongSummaryStatistics rejoinedMillis = new LongSummaryStatistics();

    private final Machines machines;
    private final Books books;
    private final Random random;
    private final List<StreamStore> stores = new ArrayList<>();
    private final int mostEach;
    private long targetEach;

    Trial(Path directory, Machines machines, Books books, int mostEach, long seed) {
        this.machines = machines;
        this.books = books;
        this.mostEach = mostEach;
        this.random = new Random(seed);
        all().forEach(machine -> machines.start(machine, false));
        all().forEach(machine -> {
            await(
                    "the store is made",
                    () -> Files.exists(Machines.storeOf(directory, machine).resolve("cluster/genesis")));
            stores.add(StreamStore.open(Machines.storeOf(directory, machine)));
        });
        all().forEach(this::awaitInTouch);
        stores.get(0).stream(Books.APPENDS);
        stores.get(0).stream("probes");
        stores.get(0).stream(Books.ORDERS)
                .createGroup(Books.GROUP, StreamId.MIN)
                .configure(settings ->
                        settings.withOrderBy(Books.KEY).withShares(SHARES).withTakeoverOnDeath(true));
        all().forEach(this::awaitInTouch);
    }

    private static IntStream all() {
        return IntStream.range(0, MACHINES);
    }

    List<StreamStore> stores() {
        return stores;
    }

    /** The producers are let get this far. They never stop altogether, short of the room that the books have. */
    void aimAt(long ordersEach) {
        targetEach = ordersEach;
    }

    private void await(String what, BooleanSupplier condition) {
        for (long startNs = System.nanoTime(); !condition.getAsBoolean(); LockSupport.parkNanos(10_000_000)) {
            machines.requireAlive();
            all().forEach(machine -> {
                long allowed = books.get(Word.ALLOWED, machine);
                books.set(
                        Word.ALLOWED,
                        machine,
                        Math.min(
                                targetEach == 0 ? allowed : mostEach,
                                allowed + Math.max(SLOWEST_PER_TICK, Math.min(100, (targetEach - allowed) / 200))));
            });
            if (System.nanoTime() - startNs > PATIENCE_NS) {
                throw new Violation("gave up waiting until " + what);
            }
        }
    }

    private void pass(long millis) {
        long startNs = System.nanoTime();
        await("time passes", () -> millisSince(startNs) >= millis);
    }

    private static long millisSince(long startNs) {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNs);
    }

    private ClusterStatus statusOf(int machine) {
        return stores.get(machine).cluster().orElseThrow();
    }

    private void awaitInTouch(int machine) {
        long startNs = System.nanoTime();
        await("member " + machine + " is in touch", () -> {
            ClusterStatus status = statusOf(machine);
            return status.inTouch()
                    && status.leader() >= 0
                    && Objects.requireNonNull(status.behind()).toMillis() < millisSince(startNs);
        });
    }

    private ConsumerGroup groupAt(int machine) {
        return stores.get(machine).stream(Books.ORDERS).group(Books.GROUP);
    }

    /** Starts what is down, and waits until every machine has its part of the shares. */
    void recover() {
        all().forEach(machine -> machines.start(machine, true));
        all().forEach(this::awaitInTouch);
        await("the shares are spread", () -> {
            List<ShareInfo> shares = groupAt(0).shares();
            return all().allMatch(machine -> shares.stream()
                            .filter(share -> share.home() == machine && !share.leaving())
                            .count()
                    == SHARES / MACHINES);
        });
        pass(random.nextInt(300));
    }

    /** Returns whether it struck the leader. */
    boolean strike(Fault fault) {
        int[] leader = {-1};
        await("there is a leader", () -> (leader[0] = statusOf(0).leader()) >= 0);
        int victim = random.nextBoolean() ? leader[0] : (leader[0] + random.nextInt(1, MACHINES)) % MACHINES;
        int witness = (victim + random.nextInt(1, MACHINES)) % MACHINES;
        long struckNs = System.nanoTime();
        switch (fault) {
            case KILL_MACHINE, KILL_NODE -> {
                machines.kill(victim, fault == Fault.KILL_MACHINE);
                awaitWork(
                        witness,
                        struckNs,
                        victim == leader[0] ? commitsResumedMillis : new LongSummaryStatistics(),
                        sharesResumedMillis);
                long startNs = System.nanoTime();
                machines.start(victim, true);
                awaitInTouch(victim);
                rejoinedMillis.accept(millisSince(startNs));
            }
            case PAUSE -> {
                machines.signal(victim, "STOP");
                // Short of an election, past the lease, or past the ten seconds after which Aeron drops its clients.
                pass(List.of(300, 1_500, 4_000, 4_000, 11_000).get(random.nextInt(5)));
                machines.signal(victim, "CONT");
            }
            case ISOLATE -> {
                all().filter(other -> other != victim).forEach(other -> {
                    machines.cut(victim, other);
                    machines.cut(other, victim);
                });
                awaitWork(witness, struckNs, new LongSummaryStatistics(), new LongSummaryStatistics());
                pass(random.nextInt(3_000));
                machines.heal();
            }
            case CUT_ONE_WAY -> {
                machines.cut(victim, witness);
                pass(random.nextInt(500, 5_000));
                machines.heal();
            }
        }
        recover();
        return victim == leader[0];
    }

    /** Until the witness commits, and an order that is newer than the fault has been handled for each of its keys, which cover the shares. */
    private void awaitWork(int witness, long struckNs, LongSummaryStatistics commits, LongSummaryStatistics shares) {
        long first = books.get(Word.ALLOWED, witness) + 1;
        try (StreamProducer probe = stores.get(witness).stream("probes").producer("probe")) {
            long number = probe.begin().put(Books.NUMBER, 0).commit();
            await("commits go on", () -> probe.lastSequenced() == number);
        }
        commits.accept(millisSince(struckNs));
        await("every share delivers", () -> books.areHandled(witness, first, first + Books.KEYS_EACH - 1));
        shares.accept(millisSince(struckNs));
    }

    void restartEachInTurn() {
        all().forEach(machine -> {
            CompletableFuture<Void> draining =
                    CompletableFuture.runAsync(() -> machines.runOn(machine, "cluster", "drain"));
            await("it is drained", draining::isDone);
            draining.join();
            machines.stopNode(machine);
            recover();
        });
    }

    void killAll() {
        all().forEach(machine -> machines.kill(machine, true));
        recover();
    }

    void fillOneDisk() {
        machines.fillDisk();
        try (StreamProducer filler = stores.get(0).stream("probes").producer("probe")) {
            String text = "x".repeat(20_000);
            await("the full member leaves", () -> {
                filler.begin().put(Books.KEY, text).tryCommit();
                return statusOf(Machines.SMALL_DISK).problem() != null;
            });
        }
        awaitWork(0, System.nanoTime(), new LongSummaryStatistics(), new LongSummaryStatistics());
        machines.freeDisk();
        recover();
    }

    /** Sends what is left of the orders, and waits until all are handled. */
    void finish() {
        long ordersEach = Math.max(targetEach, books.get(Word.ALLOWED, 0));
        aimAt(0);
        all().forEach(machine -> books.set(Word.ALLOWED, machine, ordersEach));
        all().forEach(machine -> await("all is handled", () -> books.areHandled(machine, 1, ordersEach)));
        all().forEach(machine -> await(
                "nothing is pending",
                () -> groupAt(machine).info().pending()
                                + groupAt(machine).info().lag()
                        == 0));
        machines.killApplications();
        // An append that was under way may yet commit.
        pass(500);
        all().forEach(this::awaitInTouch);
    }
}
