package dev.millrace.cluster.internal.forward;

import dev.millrace.cluster.internal.aeron.Pace;
import dev.millrace.cluster.internal.aeron.Service;
import dev.millrace.cluster.internal.aeron.Session;
import dev.millrace.cluster.internal.aeron.Stack;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.bells.Bell;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.replica.Replica;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;
import org.agrona.ErrorHandler;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.EpochClock;
import org.agrona.concurrent.IdleStrategy;

/** Sends this machine's commands and lanes to the leader, with its reports and, if it leads, the time. */
public final class Forwarder implements Agent, Pace.Bed {
    private static final long REPORT_NS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int ENOUGH_BYTES = 64 << 10;

    private final Session session;
    private final Service service;
    private final Machine machine;
    private final Requests requests;
    private final Channel channel;
    private final LaneFeed lanes;
    private final NodeFile status;
    private final EpochClock clock;
    private final Pace pace;
    private final Lease lease;
    private final PacketWriter message = new PacketWriter();
    private CompletableFuture<?> report = CompletableFuture.completedFuture(null);
    private CompletableFuture<?> tick = report;
    private boolean hasAdopted;
    private long askedAtNs = System.nanoTime();
    private long reportedAtNs = System.nanoTime() - REPORT_NS;

    public Forwarder(
            Stack stack,
            Service service,
            Machine machine,
            Replica replica,
            Requests requests,
            Lease lease,
            Pace pace,
            ErrorHandler errors) {
        this.session = new Session(stack);
        this.service = service;
        this.machine = machine;
        this.requests = requests;
        this.lease = lease;
        this.status = replica.nodeFile();
        this.clock = replica.opened().clock();
        this.pace = pace;
        long token = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        requests.restart(token);
        this.channel = new Channel(session, service, machine.member(status.member()), status.member(), token);
        this.lanes = new LaneFeed(replica, machine, channel, errors);
    }

    @Override
    public int doWork() {
        long nowNs = System.nanoTime();
        int work = channel.poll(nowNs);
        if (channel.mustPoll(nowNs)) {
            pace.noteTraffic();
        }
        if (!channel.hasRoom()) {
            return work;
        }
        message.clear();
        if (!hasAdopted) {
            // Before the first report, which tells applications that the store has everything.
            hasAdopted = true;
            report = requests.addTo(message, Command.ADOPT_VERSION.begin().put(Machine.VERSION));
        }
        if (report.isDone() && nowNs - reportedAtNs >= REPORT_NS) {
            reportedAtNs = nowNs;
            report = requests.addTo(
                            message,
                            Command.REPORT.begin().put(service.applied()).put(lease.isDraining()))
                    .thenAccept(reply -> {
                        if (new PacketReader(reply.toBytes()).flag()) {
                            status.confirm(nowNs);
                            lease.renew(nowNs);
                        }
                    });
        }

        PacketWriter due = service.leads() && tick.isDone() && machine.nextDueMillis() <= clock.time()
                ? machine.proposeDue(clock.time())
                : null;
        if (due != null) {
            tick = requests.addTo(message, due);
        }
        // While nothing gets through, a caller can still be told for certain that its command was not carried out.
        boolean more = channel.isFlowing(nowNs);
        while (more && message.length() < ENOUGH_BYTES) {
            more = requests.addNextTo(message);
            askedAtNs = more ? nowNs : askedAtNs;
        }
        if (!requests.isShortOfSpace()) {
            lanes.addTo(message, message.length() + ENOUGH_BYTES, nowNs);
            if (message.length() == 0 && !pace.spins() && !channel.isBusy()) {
                lanes.listen();
                lanes.addTo(message, ENOUGH_BYTES, nowNs);
            }
        }
        if (message.length() == 0) {
            return work;
        }
        channel.send(message);
        return work + 1;
    }

    public IdleStrategy newIdleStrategy() {
        return pace.forwarder.newIdleStrategy(this);
    }

    @Override
    public void sleep(long mostMillis) {
        // After a command it looks again soon, since that may have opened a producer, whose new lane rings no bell yet.
        long millis = Math.min(mostMillis, TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - askedAtNs));
        if (service.leads() && tick.isDone()) {
            millis = Math.min(millis, machine.nextDueMillis() - clock.time());
        }
        millis = lanes.isDeaf() ? 1 : Math.max(1, millis);
        Bell bell = lanes.bell();
        if (bell == null || !bell.tryDoze(millis)) {
            Pace.Bed.super.sleep(millis);
        }
    }

    @Override
    public void wake(Thread sleeper) {
        Bell bell = lanes.bell();
        if (bell != null) {
            bell.selector().wakeup();
        }
        Pace.Bed.super.wake(sleeper);
    }

    @Override
    public String roleName() {
        return "millrace-forwarder";
    }

    @Override
    public void onClose() {
        CloseHelper.closeAll(session, lanes);
    }
}
