package dev.millrace.bench.worker;

import com.sun.management.OperatingSystemMXBean;
import dev.millrace.ClusterStatus;
import dev.millrace.ConsumerGroup;
import dev.millrace.EntryHandler;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ShareInfo;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.peer.MillraceEntries;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.peers.Members;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One member of a cluster and an application beside it; or, for a peer that is no cluster, an ordinary store. */
final class ClusterTask implements Task, Commits {
    private static final int SHARES = 6;
    private static final int POLL_LIMIT = 256;
    private static final long WORK_NS = TimeUnit.SECONDS.toNanos(2);
    private static final long WATCHED_NS = TimeUnit.SECONDS.toNanos(5);
    private static final long TRICKLE_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final Outcome BYSTANDER = Outcome.timed(0, 0, 0);

    private final Job job;
    private final Path directory;
    private final MillraceEntries entries;
    private final StreamStore store;
    private @Nullable Node node;
    private @Nullable StreamProducer producer;

    ClusterTask(Job job) throws IOException {
        this.job = job;
        this.directory = job.path().resolve("member-" + job.index());
        this.entries = new MillraceEntries(job.load().payload());
        this.node = job.peer() == Peer.MILLRACE_CLUSTER ? startNode() : null;
        this.store = StreamStore.open(directory, StoreOptions.defaults().withLockTimeout(Duration.ofMinutes(1)));
    }

    static Members membersOf(Job job) throws IOException {
        return Members.parse(Files.readString(job.path().resolve(Job.MEMBERS_FILE)));
    }

    private Node startNode() throws IOException {
        return Node.start(
                new NodeSettings(
                        directory,
                        membersOf(job),
                        job.index(),
                        false,
                        false,
                        NodeSettings.SNAPSHOT_BYTES,
                        NodeSettings.KEPT_LOG_BYTES),
                StoreOptions.defaults(),
                Node.News.of(System.out::println, Throwable::printStackTrace));
    }

    private static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    private ClusterStatus status() {
        return store.cluster().orElseThrow();
    }

    private int awaitLeader() {
        long startNs = System.nanoTime();
        ClusterStatus[] status = new ClusterStatus[1];
        await(() -> {
            status[0] = status();
            return status[0].leader() >= 0
                    && Objects.requireNonNull(status[0].behind()).toNanos() < System.nanoTime() - startNs;
        });
        return status[0].leader();
    }

    @Override
    public Outcome run() throws IOException {
        int leader = node == null ? 0 : awaitLeader();
        if (job.kind() == Job.Kind.SLOW_WORK) {
            return workSlowly();
        } else if (job.kind() == Job.Kind.TRICKLE) {
            return trickle(job.index() == leader);
        }
        if (job.index()
                != (job.kind() == Job.Kind.COMMIT_FROM_FOLLOWER
                        ? (leader + 1) % status().members().size()
                        : leader)) {
            return BYSTANDER;
        }
        MappedStream stream = store.stream(MillraceEntries.STREAM);
        producer = stream.producer("bench");
        return switch (job.kind()) {
            case DRAIN -> drain(stream);
            case PROGRESS -> logProgress(stream);
            case RETAIN -> retain(stream);
            case RESTART -> restart();
            case XADD_SINGLY -> GatewayAppends.time(store, job.load(), 1);
            case XADD_PIPELINED -> GatewayAppends.time(store, job.load(), 64);
            default -> measure(job.load().measured());
        };
    }

    @Override
    public int trySend(int most) {
        StreamProducer lane = Objects.requireNonNull(producer);
        int sent = 0;
        while (sent < most && entries.encode(lane.begin(), 0, sent).tryCommit() > 0) {
            sent++;
        }
        return sent;
    }

    @Override
    public long poll() {
        return Objects.requireNonNull(producer).lastSequenced();
    }

    /** The CPU time is the whole JVM's: the node, the application's opening of the store, and on the leader the producer. */
    private Outcome trickle(boolean sends) {
        MappedStream stream = store.stream(MillraceEntries.STREAM);
        if (sends) {
            producer = stream.producer("bench");
            warmUp(job.load().measured());
            store.stream("warm");
        }
        await(() -> store.findStream("warm").isPresent());
        // Until all that has been synced.
        LockSupport.parkNanos(WORK_NS);
        Runnable quiet = () -> LockSupport.parkNanos(WATCHED_NS);
        double idle = cpuPercentDuring(quiet);
        double trickling =
                cpuPercentDuring(sends ? () -> commitSingly((int) (WATCHED_NS / TRICKLE_NS), TRICKLE_NS) : quiet);
        return new Outcome(
                0,
                0,
                1,
                0,
                0,
                Map.of(Outcome.CPU_PERCENT, idle, Outcome.TRICKLE_CPU_PERCENT, trickling),
                Outcome.encode(sends ? commitSingly(9, 3 * TRICKLE_NS) : Outcome.newHistogram()));
    }

    private static double cpuPercentDuring(Runnable work) {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        long startNs = System.nanoTime();
        long cpuNs = system.getProcessCpuTime();
        work.run();
        return 100 * (double) (system.getProcessCpuTime() - cpuNs) / (double) (System.nanoTime() - startNs);
    }

    private Outcome drain(MappedStream stream) {
        long count = job.load().measured();
        try (StreamWriter writer = node == null ? stream.writer() : null) {
            for (long left = 2 * count; writer != null && left > 0; left--) {
                entries.encode(writer.begin(), 0, left).commit();
            }
        }
        flood(node == null ? 0 : 2 * count);
        stream.sync();
        // Until the members have synced that too, and rest.
        LockSupport.parkNanos(1_500_000_000);
        GroupConsumer consumer = stream.createGroup("group", StreamId.MIN).consumer("consumer");
        EntryHandler handler = consumer::ack;
        long done = 0;
        while (done < count) {
            done += consumer.poll(handler, (int) Math.min(POLL_LIMIT, count - done));
        }
        long allocated = Allocation.ofThisThread();
        long startNs = System.nanoTime();
        while (done < 2 * count) {
            done += consumer.poll(handler, POLL_LIMIT);
        }
        long endNs = System.nanoTime();
        allocated = Allocation.ofThisThread() - allocated;
        return new Outcome(startNs, endNs, count, 0, allocated, Map.of(), "");
    }

    /** Every worker counts for the same time, from when the shares are spread, and then works on until it is closed. */
    private Outcome workSlowly() {
        int workers = job.load().receivers();
        if (job.index() >= workers) {
            return BYSTANDER;
        }
        MappedStream stream = store.stream(MillraceEntries.STREAM);
        if (job.index() == 0) {
            producer = stream.producer("bench");
            flood(job.load().measured());
            stream.createGroup("group", StreamId.MIN).configure(settings -> settings.withShares(SHARES));
        }
        await(() -> stream.findGroup(Name.of("group"))
                .filter(group -> group.shares().size() == SHARES)
                .isPresent());
        ConsumerGroup group = stream.group("group");
        GroupConsumer consumer = group.consumer("consumer-" + job.index());
        EntryHandler handler = entry -> {
            LockSupport.parkNanos(1_000_000);
            consumer.ack(entry);
        };
        await(() -> consumer.poll(handler, 8) >= 0
                && group.shares().stream()
                                .filter(share -> share.home() == job.index() && !share.leaving())
                                .count()
                        == SHARES / workers
                && group.shares().stream()
                                .map(ShareInfo::home)
                                .filter(home -> home >= 0)
                                .distinct()
                                .count()
                        == workers);
        long done = 0;
        long startNs = System.nanoTime();
        while (System.nanoTime() - startNs < WORK_NS) {
            done += consumer.poll(handler, 8);
        }
        return Outcome.timed(startNs, System.nanoTime(), done);
    }

    private Outcome logProgress(MappedStream stream) {
        long count = job.load().measured();
        flood(count);
        ConsumerGroup group = stream.createGroup("group", StreamId.MIN);
        GroupConsumer consumer = group.consumer("consumer");
        for (long taken = 0; taken < count; ) {
            taken += consumer.poll(entry -> {}, POLL_LIMIT);
        }
        int acknowledged = (int) Math.min(500, count);
        long before = loggedBytes(group);
        for (long ordinal = 1; ordinal <= acknowledged; ordinal++) {
            consumer.ack(ordinal * (count / acknowledged));
            consumer.poll(entry -> {}, 1);
            LockSupport.parkNanos(2_000_000);
        }
        return Outcome.timed(0, 0, acknowledged)
                .with(Map.of(Outcome.STORED_BYTES, (double) (loggedBytes(group) - before)));
    }

    private long loggedBytes(ConsumerGroup group) {
        group.awaitReplicated(Duration.ofMinutes(1));
        // A member's position is as of its last report but one.
        awaitLeader();
        awaitLeader();
        return status().members().get(job.index()).position();
    }

    private Outcome retain(MappedStream stream) {
        stream.configure(settings -> settings.withRetainBytes(Load.RETAINED_BYTES));
        long peak = 0;
        for (long left = job.load().measured(); left > 0; left -= 10_000) {
            flood(Math.min(left, 10_000));
            peak = Math.max(peak, bytesIn(directory.toFile()));
        }
        return Outcome.timed(0, 0, 1).with(Map.of(Outcome.PEAK_BYTES, (double) peak));
    }

    private static long bytesIn(File file) {
        File[] children = file.listFiles();
        return children == null
                ? file.length()
                : Stream.of(children).mapToLong(ClusterTask::bytesIn).sum();
    }

    private Outcome restart() throws IOException {
        flood(job.load().measured());
        CloseHelper.close(node);
        long startNs = System.nanoTime();
        node = startNode();
        flood(1);
        return Outcome.timed(startNs, System.nanoTime(), 1);
    }

    @Override
    public void close() {
        CloseHelper.closeAll(store, node);
    }
}
