package dev.millrace.cluster.internal;

import dev.millrace.MillraceException;
import dev.millrace.cluster.internal.aeron.Gate;
import dev.millrace.cluster.internal.aeron.Pace;
import dev.millrace.cluster.internal.aeron.Recordings;
import dev.millrace.cluster.internal.aeron.Service;
import dev.millrace.cluster.internal.aeron.Stack;
import dev.millrace.cluster.internal.forward.Forwarder;
import dev.millrace.cluster.internal.forward.Lease;
import dev.millrace.cluster.internal.forward.Requests;
import dev.millrace.cluster.internal.groups.Steward;
import dev.millrace.cluster.internal.peers.Admission;
import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.Clocks;
import dev.millrace.cluster.internal.peers.Greeting;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import io.aeron.exceptions.AeronEvent;
import io.aeron.exceptions.AeronException;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.agrona.CloseHelper;
import org.agrona.ErrorHandler;
import org.agrona.concurrent.AgentRunner;
import org.agrona.concurrent.AgentTerminationException;
import org.jspecify.annotations.Nullable;

/** One stay in the cluster, from starting Aeron until something goes wrong or the node stops. For the node's own thread. */
final class Attendance implements AutoCloseable {
    private static final long ROUND_MILLIS = 50;
    private static final long SECOND_NS = TimeUnit.SECONDS.toNanos(1);
    private static final long JOINING_NS = 3 * SECOND_NS;
    private static final int SECONDS_PER_UNPINNING = 10;
    private static final int MOST_SECONDS_STUCK = 15;
    private static final long MOST_SPARE_BYTES = 256 << 20;

    private final NodeSettings settings;
    private final Card card;
    private final Replica replica;
    private final Requests requests;
    private final ErrorHandler errors;
    private final Pace pace;
    private final Stack stack;
    private final Recordings recordings;
    private final Machine machine;
    private final Service service;
    private final Lease lease;
    private final Steward steward;
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private @Nullable AgentRunner forwarding;
    private volatile long logStart;
    private long resignedAtNs = System.nanoTime() - JOINING_NS;
    private long newTermAt;
    private long stuckAt = -1;
    private int secondsStuck;

    Attendance(
            NodeSettings settings,
            Card card,
            byte[] genesis,
            Replica replica,
            Requests requests,
            Lease lease,
            Pace pace,
            ErrorHandler errors) {
        this.settings = settings;
        this.card = card;
        this.replica = replica;
        this.requests = requests;
        this.errors = errors;
        this.pace = pace;
        int members = settings.members().count();
        this.stack = new Stack(
                settings.aeronDirectory(),
                settings.members(),
                settings.id(),
                card.networkSeed(),
                pace,
                this::onAeronError);
        this.recordings = new Recordings(stack);
        this.machine = new Machine(replica, settings.id(), members, card.clusterSeed(), requests);
        Gate gate = new Gate(settings.secret(), card.clusterSeed(), genesis, replica.nodeFile());
        this.service = new Service(machine, settings.id(), members, genesis, gate, replica.nodeFile(), pace, failure);
        this.lease = lease;
        this.steward = new Steward(replica, machine, service, requests, lease, errors);
    }

    private void onAeronError(Throwable error) {
        if (error instanceof AgentTerminationException || error instanceof Error) {
            failure.complete(error);
        } else if (!failure.isDone()
                && !(error instanceof AeronEvent)
                // A firewall's refusal of a datagram comes back as one.
                && !(error instanceof SocketException)
                && !(error instanceof AeronException known && known.category() == AeronException.Category.WARN)) {
            errors.onError(error);
        }
    }

    /** Answers what the node needs no log for. */
    PacketWriter answer(Command kind, PacketReader query, Duration timeout) {
        // Until its first report has come back, the state may be only that of its snapshot.
        if (kind == Command.SYNC_GROUPS ? !service.isStarted() : !lease.hasBegun()) {
            throw notJoined();
        }
        return kind != Command.SYNC_GROUPS
                ? machine.describe(query)
                : Replies.result().put(steward.sync(query.number(), query.flag(), timeout));
    }

    static MillraceException notJoined() {
        return Replies.unavailable("The node has not joined its cluster.");
    }

    /** How many shares this member still has, or -1 if it cannot know. */
    long sharesHere() {
        return lease.hasBegun() && replica.nodeFile().isInTouch() ? machine.sharesHere() : -1;
    }

    boolean hasPeers() {
        return IntStream.range(0, machine.memberCount())
                .anyMatch(member ->
                        member != settings.id() && machine.member(member).isPresent());
    }

    /** If this member leads, and the others can go on without it, has them elect another. Says whether that is still to come. */
    synchronized boolean handOverLead() {
        if (replica.nodeFile().status().leader() != settings.id()) {
            // The new leader needs this member until the others have joined its log.
            newTermAt = Math.min(newTermAt, service.witness().position());
            return System.nanoTime() - resignedAtNs < JOINING_NS
                    && IntStream.range(0, machine.memberCount())
                                    .filter(member -> member != settings.id()
                                            && machine.member(member).position() >= newTermAt)
                                    .count()
                            <= machine.memberCount() / 2;
        }
        if (service.leads() && System.nanoTime() - resignedAtNs > SECOND_NS) {
            if (settings.peers().greetAll(settings.id()).size()
                    <= settings.members().count() / 2) {
                return false;
            }
            resignedAtNs = System.nanoTime();
            newTermAt = Long.MAX_VALUE;
            stack.resign();
        }
        return true;
    }

    Greeting greeting() {
        return new Greeting(
                card,
                service.leads() && replica.nodeFile().isInTouch(),
                logStart,
                IntStream.range(0, settings.members().count())
                        .mapToObj(member -> member == settings.id()
                                ? service.applied()
                                : machine.member(member).position())
                        .toList(),
                Machine.VERSION);
    }

    /** Returns why it ended; null if it was stopped. {@code news} is told whether the node is in touch. */
    @Nullable
    Throwable run(CountDownLatch stopped, Consumer<Boolean> news) throws InterruptedException {
        stack.startArchive();
        new Admission(settings.members(), card).check(settings.peers().greetAll(settings.id()), recordings.logEnd());
        // Its clock would stamp the log if it were elected.
        while (!Clocks.knowsOrLearns(
                settings.peers(), settings.id(), replica.context().time().cluster())) {
            news.accept(false);
            stack.keepAlive();
            if (stopped.await(2 * ROUND_MILLIS, TimeUnit.MILLISECONDS)) {
                return null;
            }
        }
        stack.startConsensus(
                service,
                replica.opened().clock(),
                lease::isDraining,
                settings.snapshotBytes(),
                () -> failure.complete(new IllegalStateException("Aeron's consensus module has stopped.")));
        Duties duties = new Duties(replica, machine, requests);
        long spareBytes =
                Math.min(MOST_SPARE_BYTES, settings.directory().toFile().getTotalSpace() / 4);
        long checkedAtNs = System.nanoTime();
        for (int seconds = 0; !stopped.await(ROUND_MILLIS, TimeUnit.MILLISECONDS); ) {
            if (failure.isDone()) {
                return failure.join();
            }
            stack.keepAlive();
            requests.setShortOfSpace(replica.context().space().roomForEntries() < spareBytes);
            if (forwarding == null && service.isStarted()) {
                Forwarder forwarder = new Forwarder(stack, service, machine, replica, requests, lease, pace, errors);
                forwarding = new AgentRunner(forwarder.newIdleStrategy(), failure::complete, null, forwarder);
                steward.start();
                AgentRunner.startOnThread(forwarding, Stack::daemon);
            }
            news.accept(forwarding != null && replica.nodeFile().isInTouch());
            try {
                duties.run(service.leads());
            } catch (MillraceException e) {
                errors.onError(e);
            }
            if (System.nanoTime() - checkedAtNs >= SECOND_NS) {
                checkedAtNs = System.nanoTime();
                everySecond(++seconds);
            }
        }
        return null;
    }

    private void everySecond(int seconds) {
        requireRoom(replica);
        if (seconds % Clocks.SECONDS_PER_COMPARISON == 1) {
            // A member that is away takes a while not to answer.
            Stack.daemon(() -> Clocks.compare(
                            settings.peers(),
                            settings.id(),
                            replica.context().time().cluster()))
                    .start();
        }
        if (seconds % SECONDS_PER_UNPINNING == 0) {
            machine.unpinIdle();
        }
        if (!replica.nodeFile().isInTouch()) {
            checkWhetherStuck();
            return;
        }
        secondsStuck = 0;
        if (service.leads() && service.isSnapshotDue(settings.snapshotBytes())) {
            // Nothing is accepted while a snapshot is taken, and that begins with a sync.
            replica.opened().sync();
            stack.askForSnapshot();
        }
        long slowest = IntStream.range(0, settings.members().count())
                .mapToLong(member -> machine.member(member).position())
                .min()
                .orElseThrow();
        logStart = recordings.purge(Math.max(slowest, service.applied() - settings.keptLogBytes()));
    }

    /** It leaves before the disk is quite full, since Aeron's mapped files would then fault. Until then it can log a trim. */
    static void requireRoom(Replica replica) {
        if (replica.context().space().room(true) <= 0) {
            throw new MillraceException(
                    MillraceException.Reason.FULL,
                    "The file system that holds %s is full. Free some space on it, or trim a stream on another member."
                            .formatted(replica.context().directory()));
        }
    }

    private void checkWhetherStuck() {
        secondsStuck = service.witness().position() == stuckAt ? secondsStuck + 1 : 0;
        stuckAt = service.witness().position();
        if (secondsStuck >= MOST_SECONDS_STUCK) {
            secondsStuck = 0;
            if (settings.peers().greetAll(settings.id()).values().stream().anyMatch(Greeting::leads)) {
                throw new IllegalStateException(
                        "The cluster has a leader, but its log does not arrive here. Check that UDP gets through.");
            }
        }
    }

    @Override
    public void close() {
        failure.complete(new IllegalStateException("The node is stopping."));
        CloseHelper.closeAll(errors, steward, forwarding, stack, machine);
        requests.restart(0);
    }
}
