package dev.millrace.internal.store;

import dev.millrace.MillraceException;
import dev.millrace.SyncMode;
import dev.millrace.internal.platform.StoreContext;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.Warnings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.agrona.ErrorHandler;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.AgentRunner;
import org.agrona.concurrent.CompositeAgent;
import org.agrona.concurrent.IdleStrategy;

/**
 * The store's background work, as two agents: one for what hot threads will soon wait for, and one that may itself wait
 * for the disk. Hot threads never wake them, which would be a system call, so they poll.
 */
final class Housekeeping {
    private static final long SUPERVISE_NS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long SECOND_NS = TimeUnit.SECONDS.toNanos(1);

    private final StreamTable streams;
    private final StoreParts store;
    private final StoreContext context;
    private final ErrorHandler errors;
    private final Duty prompt;
    private final Duty slow;
    private final List<AgentRunner> runners = new ArrayList<>();
    private final AtomicBoolean toldOutdated = new AtomicBoolean();
    private volatile boolean stopping;
    private volatile boolean sweepWanted;

    Housekeeping(StreamTable streams) {
        this.streams = streams;
        this.store = streams.parts();
        this.context = store.context();
        this.prompt = new Prompt();
        this.slow = new Slow();
        this.errors = failure -> {
            // What has been deleted needs no more work.
            if (!stopping
                    && !(failure instanceof MillraceException refusal
                            && refusal.reason() == MillraceException.Reason.DELETED)) {
                context.options().errorHandler().onError(failure);
            }
        };
    }

    void start() {
        if (!context.options().callerHousekeeping()) {
            start(prompt, new Dozing(1, 10));
            start(slow, new Dozing(2, 50));
        }
    }

    private void start(Agent agent, IdleStrategy idle) {
        AgentRunner runner = new AgentRunner(idle, errors, null, new Survivor(agent));
        runners.add(runner);
        AgentRunner.startOnThread(runner, task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            return thread;
        });
    }

    Agent forCaller() {
        if (!context.options().callerHousekeeping()) {
            throw new IllegalStateException(
                    "This store runs its own housekeeper. Open it with StoreOptions.withCallerHousekeeping to run it yourself.");
        }
        return new CompositeAgent(prompt, slow);
    }

    /** Has deleted streams unmapped now, so that their space comes back. */
    void sweepSoon() {
        sweepWanted = true;
    }

    void stop() {
        stopping = true;
        // An interrupted caller must still wait, or the agents could outlive the store.
        boolean interrupted = Thread.interrupted();
        runners.stream()
                .filter(runner -> runner.thread() != Thread.currentThread())
                .forEach(AgentRunner::close);
        prompt.awaitRound();
        slow.awaitRound();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** A feature that this release does not know may forbid any of the work. The error handler is told once. */
    private boolean isOutdated() {
        boolean outdated = !context.format().isKnown();
        if (outdated && !toldOutdated.getAndSet(true)) {
            attempt(context.format()::requireKnown);
        }
        return outdated;
    }

    private void attempt(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException | Error e) {
            errors.onError(e);
        }
    }

    private abstract class Duty implements Agent {
        @Override
        public final synchronized int doWork() {
            if (stopping || context.isClosed() || !context.tryRetain()) {
                return 0;
            }
            try (context) {
                return isOutdated() ? 0 : work(System.nanoTime());
            }
        }

        /** Returns once no round is under way. One that was could change a stream after it has been sealed. */
        final synchronized void awaitRound() {}

        abstract int work(long nowNs);
    }

    private final class Prompt extends Duty {
        private long supervisedAtNs = System.nanoTime();

        @Override
        int work(long nowNs) {
            context.tick();
            int chores = context.promptChores().runAll(errors);
            if (nowNs - supervisedAtNs >= SUPERVISE_NS) {
                supervisedAtNs = nowNs;
                context.time().check();
                streams.supervised().forEach(stream -> attempt(stream::supervise));
            }
            return chores;
        }

        @Override
        public String roleName() {
            return "millrace-housekeeper";
        }
    }

    private final class Slow extends Duty {
        private final long syncIntervalNs = TimeUnit.MILLISECONDS.toNanos(
                Checks.millis("The sync interval", context.options().syncInterval()));
        private final boolean syncs = context.options().syncMode() == SyncMode.PERIODIC && !context.isReadOnly();
        private long syncedAtNs = System.nanoTime();
        private long sweptAtNs = syncedAtNs;
        private final Sweep sweep = new Sweep(streams);
        private long namesVersion = -1;

        @Override
        int work(long nowNs) {
            int chores = context.slowChores().runAll(errors);
            if (sweepWanted) {
                sweepWanted = false;
                forgetDeleted();
            }
            if (syncs && nowNs - syncedAtNs >= syncIntervalNs) {
                syncedAtNs = nowNs;
                store.unsynced()
                        .forEach(serial -> attempt(() -> streams.find(serial).ifPresent(StreamRef::syncIfOwed)));
                for (StreamRef stream : streams.all()) {
                    if (!stopping && stream.files().isOpen()) {
                        attempt(() -> stream.keepUp(StreamUpkeep::syncIfChanged));
                    }
                }
            }
            if (nowNs - sweptAtNs >= SECOND_NS && !sweep.isUnderWay()) {
                sweptAtNs = nowNs;
                attempt(this::forgetDeleted);
                sweep.start();
            }
            sweep.runSlice(errors);
            return chores + (sweep.isUnderWay() ? 1 : 0);
        }

        private void forgetDeleted() {
            long version = store.catalogue().version();
            if (version != namesVersion) {
                streams.all().removeIf(StreamRef::dropIfDeleted);
                namesVersion = version;
            }
        }

        @Override
        public String roleName() {
            return "millrace-syncer";
        }
    }

    /**
     * Sleeps for an eighth of the time since there was work, within limits. Work that recurs is met well before it is due
     * again, and little time is taken from hot threads that share the core.
     */
    private static final class Dozing implements IdleStrategy {
        private final long busyNs;
        private final long quietNs;
        private long workedAtNs = System.nanoTime();

        Dozing(long busyMs, long quietMs) {
            busyNs = TimeUnit.MILLISECONDS.toNanos(busyMs);
            quietNs = TimeUnit.MILLISECONDS.toNanos(quietMs);
        }

        @Override
        public void idle(int workCount) {
            if (workCount > 0) {
                reset();
            }
            idle();
        }

        @Override
        public void idle() {
            LockSupport.parkNanos(Math.max(busyNs, Math.min((System.nanoTime() - workedAtNs) / 8, quietNs)));
        }

        @Override
        public void reset() {
            workedAtNs = System.nanoTime();
        }
    }

    /** A runner ends at an Error, even at one from the error handler. Appends would then go on with nothing synced. */
    private record Survivor(Agent agent) implements Agent {
        @Override
        public int doWork() {
            try {
                return agent.doWork();
            } catch (Exception | Error failure) {
                try {
                    Warnings.log(failure);
                } catch (RuntimeException | Error outOfMemoryPerhaps) {
                    // There is nobody left to tell.
                }
                return 0;
            }
        }

        @Override
        public String roleName() {
            return agent.roleName();
        }
    }
}
