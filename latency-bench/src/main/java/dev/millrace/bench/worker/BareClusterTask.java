package dev.millrace.bench.worker;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.aeron.Pace;
import dev.millrace.cluster.internal.aeron.Stack;
import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.cluster.client.AeronCluster;
import io.aeron.cluster.codecs.CloseReason;
import io.aeron.cluster.service.ClientSession;
import io.aeron.cluster.service.Cluster;
import io.aeron.cluster.service.ClusteredService;
import io.aeron.logbuffer.Header;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.CloseHelper;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.SystemEpochClock;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** One member of a cluster whose service stores nothing, and answers each message with a count. The leader's JVM is its client. */
final class BareClusterTask implements Task, Commits, ClusteredService {
    private static final int ENTRIES_PER_MESSAGE = 20;

    private final Job job;
    private final Pace pace = new Pace(false);
    private final Stack stack;
    private final UnsafeBuffer message;
    private final UnsafeBuffer answer = new UnsafeBuffer(new byte[Long.BYTES]);
    private final int entryBytes;
    private volatile int leader = -1;
    private long logged;
    private long committed;
    private @Nullable Aeron client;
    private @Nullable AeronCluster session;

    BareClusterTask(Job job) throws IOException {
        this.job = job;
        entryBytes = job.load().payload().bytes();
        message = new UnsafeBuffer(new byte[ENTRIES_PER_MESSAGE * entryBytes]);
        stack = new Stack(
                Files.createDirectory(job.path().resolve("member-" + job.index())),
                ClusterTask.membersOf(job),
                job.index(),
                0,
                pace,
                error -> System.out.println(error.getMessage()));
        stack.startArchive();
        stack.startConsensus(this, SystemEpochClock.INSTANCE, () -> false, NodeSettings.SNAPSHOT_BYTES, () -> {});
    }

    @Override
    public Outcome run() {
        while (leader < 0) {
            LockSupport.parkNanos(1_000_000);
        }
        if (leader != job.index()) {
            return Outcome.timed(0, 0, 0);
        }
        client = stack.newClient();
        session = AeronCluster.connect(stack.sessionSettings(
                client, (id, time, buffer, offset, length, header) -> committed = buffer.getLong(offset)));
        return measure(job.load().measured());
    }

    @Override
    public int trySend(int most) {
        int count = Math.min(most, ENTRIES_PER_MESSAGE);
        long result = Objects.requireNonNull(session).offer(message, 0, count * entryBytes);
        pace.driver.wake();
        return result > 0 ? count : 0;
    }

    @Override
    public long poll() {
        Objects.requireNonNull(client).conductorAgentInvoker().invoke();
        Objects.requireNonNull(session).pollEgress();
        return committed;
    }

    @Override
    public void onSessionMessage(
            ClientSession from, long time, DirectBuffer buffer, int offset, int length, Header header) {
        logged += length / entryBytes;
        answer.putLong(0, logged);
        while (from.offer(answer, 0, Long.BYTES) < 0 && !from.isClosing()) {
            Thread.onSpinWait();
        }
    }

    @Override
    public void onNewLeadershipTermEvent(
            long term,
            long position,
            long time,
            long termStart,
            int member,
            int logSession,
            TimeUnit unit,
            int version) {
        leader = member;
    }

    @Override
    public void onStart(Cluster cluster, @Nullable Image snapshot) {}

    @Override
    public void onSessionOpen(ClientSession opened, long time) {}

    @Override
    public void onSessionClose(ClientSession closed, long time, CloseReason reason) {}

    @Override
    public void onTimerEvent(long timer, long time) {}

    @Override
    public void onTakeSnapshot(ExclusivePublication snapshot) {}

    @Override
    public void onRoleChange(Cluster.Role role) {}

    @Override
    public void onTerminate(Cluster cluster) {}

    @Override
    public void close() {
        CloseHelper.quietCloseAll(session, stack);
    }
}
