package dev.millrace.torture.cluster;

import static dev.millrace.torture.cluster.Books.MACHINES;

import dev.millrace.MillraceException;
import dev.millrace.StreamStore;
import dev.millrace.torture.Violation;
import dev.millrace.torture.cluster.Books.Word;
import dev.millrace.torture.cluster.Trial.Fault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code bin/torture-cluster}. */
@Command(
        name = "bin/torture-cluster",
        sortOptions = false,
        showDefaultValues = true,
        description =
                "Runs three nodes under load through a rolling restart, kills, pauses, partitions, lost machines, wrong clocks, slow disks, a full disk and a kill of all. Redis clients check their histories meanwhile. It then audits every store. A failure exits with 1, and keeps the stores and the logs.")
public final class ClusterTortureCommand implements Callable<Integer> {
    // The producers go on for as long as the faults take.
    private static final int SPARE_ORDERS_EACH = 2_000_000;
    private static final Set<Fault> FAILOVERS = Set.of(Fault.KILL_MACHINE, Fault.KILL_NODE, Fault.RESTART);
    private static final long MOST_MILLIS_AFTER_KILL = 1_500;
    private static final long MOST_MILLIS_IN_RESTART = 500;

    @Option(names = "--kills", paramLabel = "N", description = "SIGKILLs, of a node or of its whole machine.")
    private int kills = 100;

    @Option(names = "--pauses", paramLabel = "N", description = "SIGSTOPs of a machine.")
    private int pauses = 15;

    @Option(names = "--partitions", paramLabel = "N", description = "Cuts of a machine, or of one direction of a link.")
    private int partitions = 15;

    @Option(names = "--restarts", paramLabel = "N", description = "SIGTERMs of the leader.")
    private int restarts = 10;

    @Option(
            names = "--losses",
            paramLabel = "N",
            description = "Followers to which sends fail, and whose names go; or which are unplugged.")
    private int losses = 10;

    @Option(names = "--skews", paramLabel = "N", description = "Leaders whose clock is a day ahead, or behind.")
    private int skews = 6;

    @Option(
            names = "--slow-disks",
            paramLabel = "N",
            description = "Elections with 150 ms added to each flush, or stalls of a follower's disk under a flood.")
    private int slowDisks = 10;

    @Option(
            names = "--failover",
            description =
                    "Only kill and restart the leader, with no clerks. Fail if commits stop for over 1.5 s after a kill, or 0.5 s in a restart. It needs a quiet machine.")
    private boolean failover;

    @Option(names = "--clerks", paramLabel = "N", description = "Redis clients that send every kind of write.")
    private int clerks = 3;

    @Option(names = "--entries", paramLabel = "N", description = "The least number of orders, up to 10,000,000.")
    private int entries = 1_000_000;

    @Option(
            names = "--seed",
            paramLabel = "N",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "Repeat a run's order of faults.")
    private long seed = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private ClusterTortureCommand() {}

    /** Exits with 0 if the audit passes, 1 if not, and 2 for a bad option. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new ClusterTortureCommand()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        // It mounts over /run and makes networks, which must never happen outside its own namespaces.
        if (ProcessHandle.current().pid() != 1
                || IntStream.of(kills, pauses, partitions, restarts, losses, skews, slowDisks, clerks, entries - 1)
                        .anyMatch(count -> count < 0)
                || entries > 10_000_000) {
            System.err.println(
                    "Run it as bin/torture-cluster, with no negative count, and --entries from 1 to 10,000,000.");
            return CommandLine.ExitCode.USAGE;
        }
        Path directory = Files.createTempDirectory("millrace-torture");
        System.out.printf("Seed %d, in %s%n", seed, directory);
        Machines machines = new Machines(directory, Path.of(System.getProperty("millrace.launcher")));
        try {
            int mostEach = entries / MACHINES + SPARE_ORDERS_EACH;
            Books books = Books.create(directory, mostEach);
            Trial trial = new Trial(directory, machines, books, mostEach, failover ? 0 : clerks, seed);
            strike(trial, books);
            audit(trial, books, machines);
            if (failover) {
                requireAtMost(MOST_MILLIS_AFTER_KILL, "a leader's kill", trial.commitsResumedMillis);
                requireAtMost(MOST_MILLIS_IN_RESTART, "a planned restart", trial.handedOverMillis);
            } else {
                reportIdleNode(machines.node(0));
            }
            if (!trial.clerks.isEmpty()) {
                trial.flushAll();
                System.out.println("Every write command was carried out, and the flushes left nothing.");
            }
        } catch (Violation | MillraceException | CompletionException e) {
            machines.keepEvidence();
            System.err.printf("FAILED with --seed %d: %s%nThe evidence is in %s%n", seed, e.getMessage(), directory);
            return 1;
        }
        machines.remove();
        return 0;
    }

    private void strike(Trial trial, Books books) {
        List<Fault> faults = new ArrayList<>();
        IntStream.range(0, kills).forEach(n -> faults.add(n % 3 == 2 ? Fault.KILL_NODE : Fault.KILL_MACHINE));
        faults.addAll(Collections.nCopies(pauses, Fault.PAUSE));
        IntStream.range(0, partitions).forEach(n -> faults.add(n % 3 == 2 ? Fault.CUT_ONE_WAY : Fault.ISOLATE));
        faults.addAll(Collections.nCopies(restarts, Fault.RESTART));
        IntStream.range(0, losses).forEach(n -> faults.add(n % 2 == 0 ? Fault.LOSE_MACHINE : Fault.UNPLUG));
        IntStream.range(0, skews).forEach(n -> faults.add(n % 2 == 0 ? Fault.CLOCK_AHEAD : Fault.CLOCK_BEHIND));
        IntStream.range(0, slowDisks).forEach(n -> faults.add(n % 2 == 0 ? Fault.SLOW_DISKS : Fault.STALL_DISK));
        faults.removeIf(fault -> failover && !FAILOVERS.contains(fault));
        Collections.shuffle(faults, new Random(seed));
        long ordersEach = (entries + MACHINES - 1L) / MACHINES;

        trial.aimAt(1);
        trial.recover();
        trial.restartEachInTurn();
        System.out.printf(
                "Drained and restarted each in turn: %d orders so far, %d repeats, slowest commit %d ms%n",
                books.sum(Word.ACCEPTED), books.repeats(), trial.handedOverMillis.getMax());
        if (books.repeats() > 0) {
            throw new Violation("a planned move repeated orders");
        }
        for (int done = 1; done <= faults.size(); done++) {
            trial.aimAt(Math.max(1, ordersEach * done / faults.size()));
            String victim = trial.strike(faults.get(done - 1), failover);
            System.out.printf(
                    "%d of %d: %s, %s; %d orders%n",
                    done, faults.size(), faults.get(done - 1), victim, books.sum(Word.ACCEPTED));
        }
        trial.aimAt(ordersEach);
        if (!failover) {
            trial.fillOneDisk();
            trial.killAll();
        }
        trial.finish();
    }

    private static void audit(Trial trial, Books books, Machines machines) {
        for (StreamStore store : trial.stores()) {
            Clerk.requireNoKeys(store, Clerk.PREFIX);
            ClusterAudit audit = new ClusterAudit(books, store);
            System.out.printf(
                    "%d orders, %d with receipts; appends %s%n",
                    books.sum(Word.ALLOWED), audit.checkOrders(), audit.checkAppends());
        }
        machines.runOn(0, "cluster", "verify", "--secret-file=secret");
        IntStream.range(0, MACHINES).forEach(machine -> machines.runOn(machine, "verify"));
        if (books.sum(Word.OUT_OF_ORDER) + books.sum(Word.LOGGED_AND_REPEATED) > 0) {
            throw new Violation(
                    "%d orders came before their predecessors, and %d came again after their acknowledgement was replicated"
                            .formatted(books.sum(Word.OUT_OF_ORDER), books.sum(Word.LOGGED_AND_REPEATED)));
        }
        System.out.printf(
                "Audit passed. Repeats: %d, of which %d by a handler whose token was stale%n",
                books.repeats(), books.sum(Word.FENCED));
        trial.clerks.forEach(clerk -> System.out.println("A clerk's writes: " + clerk.summary()));
        report("The slowest commit in a leader's planned restart", trial.handedOverMillis);
        report("From a leader's kill to a commit", trial.commitsResumedMillis);
        report("The same, with slow disks", trial.slowCommitsResumedMillis);
        report("From the end of a disk's stall until in touch", trial.caughtUpMillis);
        report("From a kill until every share delivers", trial.sharesResumedMillis);
        report("From a start until in touch", trial.rejoinedMillis);
    }

    private static void requireAtMost(long mostMillis, String cause, LongSummaryStatistics millis) {
        if (millis.getMax() > mostMillis) {
            throw new Violation(
                    "%s stopped commits for %d ms, which is over %d".formatted(cause, millis.getMax(), mostMillis));
        }
    }

    private static void report(String what, LongSummaryStatistics millis) {
        if (millis.getCount() > 0) {
            System.out.printf(
                    "%s: mean %.0f ms, worst %d ms, of %d%n",
                    what, millis.getAverage(), millis.getMax(), millis.getCount());
        }
    }

    private void reportIdleNode(ProcessHandle node) throws IOException, InterruptedException {
        // A short run has no time to let the compiler finish.
        Duration time = Duration.ofSeconds(Math.min(kills + 1, 20));
        Thread.sleep(time.toMillis());
        Duration before = node.info().totalCpuDuration().orElseThrow();
        Thread.sleep(time.toMillis());
        System.out.printf(
                "An idle node: %.1f%% of a core, %s%n",
                100.0
                        * node.info()
                                .totalCpuDuration()
                                .orElseThrow()
                                .minus(before)
                                .toMillis()
                        / time.toMillis(),
                Files.readAllLines(Path.of("/proc", "" + node.pid(), "status")).stream()
                        .filter(line -> line.startsWith("VmRSS") || line.startsWith("RssAnon"))
                        .map(line -> line.replaceAll("\\s+", " "))
                        .toList());
    }
}
