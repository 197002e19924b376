package dev.millrace.torture.cluster;

import static dev.millrace.torture.cluster.Books.MACHINES;

import dev.millrace.ClusterStatus;
import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.ShareInfo;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.torture.Violation;
import dev.millrace.torture.cluster.Books.Word;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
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
        CUT_ONE_WAY,
        RESTART,
        LOSE_MACHINE,
        UNPLUG,
        CLOCK_AHEAD,
        CLOCK_BEHIND,
        SLOW_DISKS,
        STALL_DISK
    }

    private static final int SHARES = 6;
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(60);
    private static final int SLOWEST_PER_TICK = 4;
    private static final String BALLAST = "x".repeat(20_000);

    final LongSummaryStatistics commitsResumedMillis = new LongSummaryStatistics();
    final LongSummaryStatistics sharesResumedMillis = new LongSummaryStatistics();
    final LongSummaryStatistics rejoinedMillis = new LongSummaryStatistics();
    final LongSummaryStatistics handedOverMillis = new LongSummaryStatistics();
    final LongSummaryStatistics slowCommitsResumedMillis = new LongSummaryStatistics();
    final LongSummaryStatistics caughtUpMillis = new LongSummaryStatistics();
    final List<Clerk> clerks = new ArrayList<>();

    private final Machines machines;
    private final Books books;
    private final Random random;
    private final List<StreamStore> stores = new ArrayList<>();
    private final Clerk.Office office;
    private final int mostEach;
    private long targetEach;

    Trial(Path directory, Machines machines, Books books, int mostEach, int clerkCount, long seed) {
        this.machines = machines;
        this.books = books;
        this.mostEach = mostEach;
        this.random = new Random(seed);
        this.office = new Clerk.Office(directory, seed);
        all().forEach(machine -> machines.start(machine, false));
        all().forEach(machine -> {
            await(
                    "the store is made",
                    () -> Files.exists(Machines.storeOf(directory, machine).resolve("cluster/genesis")));
            stores.add(StreamStore.open(Machines.storeOf(directory, machine)));
        });
        all().forEach(this::awaitInTouch);
        // A clock that is a day ahead would empty it.
        stores.get(0).stream(Books.APPENDS).configure(settings -> settings.withRetainAge(Duration.ofHours(12)));
        stores.get(0).stream("probes");
        stores.get(0).stream(Books.ORDERS)
                .createGroup(Books.GROUP, StreamId.MIN)
                .configure(settings ->
                        settings.withOrderBy(Books.KEY).withShares(SHARES).withTakeoverOnDeath(true));
        all().forEach(this::awaitInTouch);
        IntStream.range(0, clerkCount).forEach(id -> clerks.add(new Clerk(office, id, false)));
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
            clerks.forEach(Clerk::requireContent);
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

    /** Says whom it struck, and for how long a leader's kill or restart stopped commits. */
    String strike(Fault fault, boolean onlyLeaders) {
        long stoppedBefore = commitsResumedMillis.getSum() + handedOverMillis.getSum();
        int leader = leaderAt(0);
        boolean ofLeader = switch (fault) {
            case RESTART, CLOCK_AHEAD, CLOCK_BEHIND, SLOW_DISKS -> true;
            case LOSE_MACHINE, UNPLUG, STALL_DISK -> false;
            default -> onlyLeaders || random.nextBoolean();
        };
        int victim = ofLeader ? leader : (leader + random.nextInt(1, MACHINES)) % MACHINES;
        int witness = (victim + random.nextInt(1, MACHINES)) % MACHINES;
        long struckNs = System.nanoTime();
        switch (fault) {
            case KILL_MACHINE, KILL_NODE -> {
                machines.kill(victim, fault == Fault.KILL_MACHINE);
                awaitWork(
                        witness,
                        struckNs,
                        ofLeader ? commitsResumedMillis : new LongSummaryStatistics(),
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
            }
            case CUT_ONE_WAY -> {
                machines.cut(victim, witness);
                pass(random.nextInt(500, 5_000));
            }
            case RESTART -> restart(victim, false);
            case LOSE_MACHINE -> lose(victim, leader);
            case UNPLUG -> {
                machines.unplug(victim);
                flood(leader, 4 << 20);
            }
            case CLOCK_AHEAD -> skew(victim, witness, Duration.ofDays(1));
            case CLOCK_BEHIND -> skew(victim, witness, Duration.ofDays(-1));
            case SLOW_DISKS -> {
                all().forEach(machine -> machines.slowFlushes(machine, Duration.ofMillis(150)));
                machines.kill(victim, true);
                awaitCommit(witness);
                slowCommitsResumedMillis.accept(millisSince(struckNs));
            }
            case STALL_DISK -> {
                machines.slowFlushes(victim, Duration.ofMillis(1_500));
                // More than the leader can send again from its buffer.
                flood(leader, 24 << 20);
                machines.heal();
                long healedNs = System.nanoTime();
                awaitInTouch(victim);
                caughtUpMillis.accept(millisSince(healedNs));
            }
        }
        machines.heal();
        recover();
        long stopped = commitsResumedMillis.getSum() + handedOverMillis.getSum() - stoppedBefore;
        return "%s %d%s".formatted(ofLeader ? "leader" : "follower", victim, stopped > 0 ? ", " + stopped + " ms" : "");
    }

    private int leaderAt(int machine) {
        int[] leader = {-1};
        await("there is a leader", () -> (leader[0] = statusOf(machine).leader()) >= 0);
        return leader[0];
    }

    /** Sends to it fail in both ways, and then the leader restarts without its name. */
    private void lose(int victim, int leader) {
        int other = MACHINES - victim - leader;
        machines.kill(victim, true);
        machines.removeName(victim);
        machines.forbid(leader, victim);
        machines.removeRoute(other, victim);
        awaitCommit(other);
        machines.kill(leader, false);
        machines.start(leader, true);
        awaitCommit(other);
        awaitCommit(leader);
    }

    /** The leader's clock steps. It then starts with that clock, and stands in an election. */
    private void skew(int leader, int witness, Duration by) {
        machines.skewClock(leader, by);
        // Retention looks each second, and acts a second later.
        pass(2_500);
        machines.kill(leader, true);
        machines.kill(witness, false);
        machines.start(leader, true);
        awaitCommit(leader);
        pass(1_000);
    }

    /** Opening it takes a majority, which a node that is starting can be slower to give than a call will wait. */
    private StreamProducer probeAt(int machine) {
        List<StreamProducer> opened = new ArrayList<>();
        await("member " + machine + " opens a producer", () -> {
            try {
                return opened.add(stores.get(machine).stream("probes").producer("probe"));
            } catch (MillraceException e) {
                if (e.reason() != Reason.UNAVAILABLE && e.reason() != Reason.OUTCOME_UNKNOWN) {
                    throw e;
                }
                return false;
            }
        });
        return opened.get(0);
    }

    private void awaitCommit(int machine) {
        try (StreamProducer probe = probeAt(machine)) {
            awaitCommit(probe);
        }
    }

    private void awaitCommit(StreamProducer probe) {
        long number = probe.begin().put(Books.NUMBER, 0).commit();
        await("commits go on", () -> probe.lastSequenced() == number);
    }

    private void flood(int machine, int bytes) {
        try (StreamProducer probe = probeAt(machine)) {
            long last = probe.lastAccepted() + bytes / BALLAST.length();
            await("the flood is committed", () -> {
                while (probe.lastAccepted() < last
                        && probe.begin().put(Books.KEY, BALLAST).tryCommit() > 0) {
                    Thread.onSpinWait();
                }
                return probe.lastSequenced() == last;
            });
        }
        stores.get(machine).stream("probes").trim(Trim.toLength(0));
    }

    /** Stops a node as an operator would, and times the slowest commit on another machine meanwhile. */
    private void restart(int machine, boolean drainsFirst) {
        boolean leads = leaderAt(machine) == machine;
        int witness = (machine + random.nextInt(1, MACHINES)) % MACHINES;
        long slowestMillis = drainsFirst
                ? slowestCommit(witness, CompletableFuture.runAsync(() -> machines.runOn(machine, "cluster", "drain")))
                : 0;
        if (drainsFirst && leaderAt(machine) == machine) {
            throw new Violation("a drained member still leads");
        }
        slowestMillis = Math.max(slowestMillis, slowestCommit(witness, machines.stopNode(machine)));
        if (leads) {
            handedOverMillis.accept(slowestMillis);
        }
    }

    private long slowestCommit(int machine, CompletableFuture<?> until) {
        long slowestMillis = 0;
        try (StreamProducer probe = probeAt(machine)) {
            for (boolean isLast = false; !isLast; ) {
                isLast = until.isDone();
                long startNs = System.nanoTime();
                awaitCommit(probe);
                slowestMillis = Math.max(slowestMillis, millisSince(startNs));
            }
        }
        until.join();
        return slowestMillis;
    }

    /** Until the witness commits, and an order that is newer than the fault has been handled for each of its keys, which cover the shares. */
    private void awaitWork(int witness, long struckNs, LongSummaryStatistics commits, LongSummaryStatistics shares) {
        long first = books.get(Word.ALLOWED, witness) + 1;
        awaitCommit(witness);
        commits.accept(millisSince(struckNs));
        await("every share delivers", () -> books.areHandled(witness, first, first + Books.KEYS_EACH - 1));
        shares.accept(millisSince(struckNs));
    }

    void restartEachInTurn() {
        all().forEach(machine -> {
            restart(machine, true);
            recover();
        });
    }

    void killAll() {
        all().forEach(machine -> machines.kill(machine, true));
        recover();
    }

    void fillOneDisk() {
        machines.fillDisk();
        try (StreamProducer filler = probeAt(0)) {
            await("the full member leaves", () -> {
                filler.begin().put(Books.KEY, BALLAST).tryCommit();
                return statusOf(Machines.SMALL_DISK).problem() != null;
            });
        }
        awaitWork(0, System.nanoTime(), new LongSummaryStatistics(), new LongSummaryStatistics());
        machines.freeDisk();
        recover();
    }

    private void stopClerks() {
        await(
                "the clerks have stopped",
                () -> clerks.stream().filter(Clerk::stop).count() == clerks.size());
        clerks.forEach(Clerk::requireContent);
    }

    /** After the audit: one more clerk, which may delete everything, works through a leader's kill. */
    void flushAll() {
        clerks.add(new Clerk(office, clerks.size(), true));
        pass(random.nextInt(1_000));
        int leader = leaderAt(0);
        machines.kill(leader, false);
        machines.start(leader, false);
        awaitInTouch(leader);
        await("a clerk has flushed", office.untried()::isEmpty);
        stopClerks();
        all().forEach(this::awaitInTouch);
        stores.forEach(store -> Clerk.requireNoKeys(store, ""));
    }

    /** Sends what is left of the orders, and waits until all are handled. */
    void finish() {
        long ordersEach = Math.max(targetEach, books.get(Word.ALLOWED, 0));
        aimAt(0);
        await(
                "the clerks have tried every write, such as " + office.untried(),
                () -> clerks.isEmpty() || office.hasTriedAllButFlushes());
        stopClerks();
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
