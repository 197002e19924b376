package dev.millrace.bench.run;

import dev.millrace.bench.job.Idle;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Payload;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.job.Slice;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What the user chose, and the defaults for a full and a quick run. */
public final class Settings {
    public static final int STANDARD_RATE = 100_000;
    public static final Payload STANDARD_PAYLOAD = Payload.SMALL;

    @Option(names = "--quick", description = "One payload on tmpfs, short rounds, smaller large stores.")
    boolean quick;

    @Option(
            names = "--headline",
            description = "The README's comparisons and their targets, on tmpfs, in about five minutes.")
    boolean headline;

    @Option(
            names = "--peers",
            split = ",",
            paramLabel = "PEER",
            description = "Of: ${COMPLETION-CANDIDATES}. Default: all.")
    List<Peer> peers = new ArrayList<>();

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "Measured rounds, after the warm-up. Default: 9, fewer for long ones.")
    @Nullable
    Integer rounds;

    @Option(
            names = "--duration",
            paramLabel = "SECONDS",
            description = "Length of a paced round. Default: 1 for one-way and 5 for append-tail.")
    @Nullable
    Double seconds;

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description =
                    "Stops repeating the discarded round after this long. Default: 15, or 3 with --quick or --headline.")
    @Nullable
    Double warmUpSeconds;

    @Option(names = "--rate", paramLabel = "N", description = "Paced messages a second. Default: ${DEFAULT-VALUE}.")
    int rate = STANDARD_RATE;

    @Option(
            names = "--payload",
            split = ",",
            paramLabel = "SIZE",
            description = "Bytes, order, quote, report, ten-types or one-type. Default: those that have targets.")
    List<Payload> payloads = new ArrayList<>();

    @Option(
            names = "--on",
            split = ",",
            paramLabel = "MEDIUM",
            description = "Of: ${COMPLETION-CANDIDATES}. Default: both.")
    List<Medium> media = new ArrayList<>();

    @Option(
            names = "--scale",
            paramLabel = "FACTOR",
            description = "Multiplies the entry counts of unpaced rounds. Default: 1.")
    double scale = 1;

    @Option(
            names = "--idle",
            paramLabel = "STRATEGY",
            description = "A one-way receiver's wait: spin (default), yield, backoff or sleep.")
    Idle idle = Idle.SPIN;

    @Option(
            names = "--pin",
            split = ",",
            paramLabel = "CPU",
            description = "CPUs for the sending and the receiving thread, as in 2,3. Linux only.")
    List<Integer> cpus = new ArrayList<>();

    @Option(
            names = "--far",
            paramLabel = "NS",
            description = "Cores are far apart if a cache line's trip takes this long. Default: ${DEFAULT-VALUE}.")
    long farNs = 120;

    @Option(names = "--tmpfs-dir", paramLabel = "DIR", description = "Default: ${DEFAULT-VALUE}.")
    Path tmpfsDirectory = Path.of("/dev/shm");

    @Option(names = "--disk-dir", paramLabel = "DIR", description = "Default: latency-bench/target.")
    Path diskDirectory = Jvm.buildDirectory();

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "For the results. Default: latency-bench/target/results.")
    Path out = Jvm.buildDirectory().resolve("results");

    @Option(
            names = "--jvm-arg",
            paramLabel = "ARG",
            description = "Adds an argument to every measured JVM, such as a profiler.")
    List<String> jvmArguments = new ArrayList<>();

    @Option(names = "--other-jdk", paramLabel = "DIR", description = "Runs the allocation scenario on this JDK too.")
    List<Path> otherJdks = new ArrayList<>();

    /** What is wrong with these settings, if anything. */
    public Optional<String> problem() {
        if (rounds(1) < 1 || rate < 1 || !isPositive(seconds(1, 1)) || !isPositive(scale)) {
            return Optional.of("--rounds, --rate, --duration and --scale must be above zero.");
        }
        if (rate * seconds(10, 4) > Load.MOST_PACED) {
            return Optional.of(
                    "A paced round holds at most %,d messages. Lower --duration or --rate, and raise --rounds."
                            .formatted(Load.MOST_PACED));
        }
        if (farNs < 1 || farNs > Slice.LONGEST_TRIP_NS) {
            return Optional.of("--far must be from 1 to " + Slice.LONGEST_TRIP_NS + ".");
        }
        if (!cpus.isEmpty() && (cpus.size() != 2 || Collections.min(cpus) < 0)) {
            return Optional.of("--pin takes two CPU numbers, the sender's and the receiver's, as in 2,3.");
        }
        if (!Files.isDirectory(tmpfsDirectory) || !Files.isDirectory(diskDirectory)) {
            return Optional.of("'%s' and '%s' must be directories. Create them, or set --tmpfs-dir and --disk-dir."
                    .formatted(tmpfsDirectory, diskDirectory));
        }
        return otherJdks.stream()
                .filter(jdk -> !Files.isExecutable(Jvm.launcher(jdk)))
                .map(jdk -> "'%s' has no bin/java. Give --other-jdk a JDK's home.".formatted(jdk))
                .findFirst();
    }

    private static boolean isPositive(double value) {
        return value > 0 && Double.isFinite(value);
    }

    public int rounds(int byDefault) {
        return rounds == null ? byDefault : rounds;
    }

    public int rounds(int whenFull, int whenQuick) {
        return rounds(quick ? whenQuick : whenFull);
    }

    /** Rounds for a scenario whose rounds take seconds. */
    public int longRounds() {
        return rounds(5, 3);
    }

    public double seconds(double whenFull, double whenQuick) {
        if (seconds != null) {
            return seconds;
        }
        return isBrief() ? whenQuick : whenFull;
    }

    public long scaled(long count) {
        return Math.max(1, Math.round((double) count * scale));
    }

    /** As {@link #scaled}, for counts that a quick run cuts to a tenth. */
    public long scaledLarge(long count) {
        return scaled(quick ? count / 10 : count);
    }

    double warmUpSeconds() {
        return warmUpSeconds != null ? warmUpSeconds : isBrief() ? 3 : 15;
    }

    public boolean isQuick() {
        return quick;
    }

    public boolean isFullScale() {
        return scale >= 1;
    }

    public boolean isHeadline() {
        return headline;
    }

    /** Whether rounds are short, and on tmpfs. */
    public boolean isBrief() {
        return quick || headline;
    }

    /** Whether a table leaves out the rounds that it has no time for. */
    boolean isTimeLimited() {
        return headline && rounds == null;
    }

    public boolean choosesPeers() {
        return !peers.isEmpty();
    }

    /** Those that were chosen, or else a scenario's own, of which a quick run takes the first. */
    public List<Payload> payloadsOr(List<Payload> own) {
        if (!payloads.isEmpty()) {
            return payloads;
        }
        return quick ? own.subList(0, 1) : own;
    }

    public long farNs() {
        return farNs;
    }

    public List<Medium> media() {
        if (!media.isEmpty()) {
            return media;
        }
        return isBrief() ? List.of(Medium.TMPFS) : List.of(Medium.values());
    }

    /** The medium for a scenario that runs on only one. */
    public Medium medium(Medium byDefault) {
        return media.size() == 1 ? media.get(0) : byDefault;
    }

    public int rate() {
        return rate;
    }

    public Idle idle() {
        return idle;
    }

    public Path out() {
        return out;
    }

    public List<Path> otherJdks() {
        return otherJdks;
    }

    public List<String> jvmArguments() {
        return jvmArguments;
    }
}
