package dev.millrace.internal.store.housekeeping;

import dev.millrace.MillraceException;
import dev.millrace.SyncMode;
import dev.millrace.internal.bells.Bell;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import dev.millrace.internal.store.stream.StreamUpkeep;
import dev.millrace.internal.store.transaction.Transactions;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.Warnings;
import dev.millrace.internal.threads.ChoreQueue;
import dev.millrace.internal.threads.Independent;
import java.time.Duration;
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
 * The store's background work, as three agents: one for what hot threads will soon wait for, one that may itself wait
 * for the disk, and one that indexes. Hot threads never wake them, which would be a system call. So the first polls, at its {@link Pace}, and wakes the
 * second.
 */
public final class Housekeeping {
    private static final long SUPERVISE_NS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long CRAMPED_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long STOPPING_NS = TimeUnit.MICROSECONDS.toNanos(100);
    private static final long BETWEEN_SLICES_NS = TimeUnit.MILLISECONDS.toNanos(2);

    private final StreamTable streams;
    private final Transactions transactions;
    private final long sweepIntervalNs;
    private final StoreParts store;
    private final StoreContext context;
    private final ErrorHandler errors;
    private final Duty prompt;
    private final Duty slow;
    private final Duty indexing;
    private final List<AgentRunner> runners = new ArrayList<>();
    private final AtomicBoolean toldOutdated = new AtomicBoolean();
    private volatile boolean stopping;
    private volatile boolean sweepWanted;

    public Housekeeping(StreamTable streams, Transactions transactions, Duration sweepInterval) {
        this.transactions = transactions;
        this.sweepIntervalNs = sweepInterval.toNanos();
        this.streams = streams;
        this.store = streams.parts();
        this.context = store.context();
        this.prompt = new Prompt();
        this.slow = new Slow();
        this.indexing = new Indexing();
        this.errors = failure -> {
            // What has been deleted needs no more work.
            if (!stopping
                    && !(failure instanceof MillraceException refusal
                            && refusal.reason() == MillraceException.Reason.DELETED)) {
                context.options().errorHandler().onError(failure);
            }
        };
    }

    public void start() {
        if (!context.options().callerHousekeeping()) {
            start(prompt, context.promptChores());
            start(slow, context.slowChores());
            start(indexing, context.indexChores());
        }
    }

    private void start(Duty duty, ChoreQueue chores) {
        AgentRunner runner = new AgentRunner(duty, errors, null, new Survivor(duty));
        runners.add(runner);
        AgentRunner.startOnThread(runner, task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            chores.servedBy(thread);
            return thread;
        });
    }

    public Agent forCaller() {
        if (!context.options().callerHousekeeping()) {
            throw new IllegalStateException(
                    "This store runs its own housekeeper. Open it with StoreOptions.withCallerHousekeeping to run it yourself.");
        }
        return new CompositeAgent(prompt, slow, indexing);
    }

    /** Does on the caller's thread all that is waiting, however lately it was last done. */
    public void catchUp() {
        // One job can lead to another: a time-out to a dead letter, that to a sync, and that to a trim.
        for (int round = 0; round < 4; round++) {
            prompt.doNow();
            slow.doNow();
            indexing.doNow();
        }
    }

    /** Has deleted streams unmapped now, so that their space comes back. */
    public void sweepSoon() {
        sweepWanted = true;
        context.slowChores().wake();
    }

    public void stop() {
        stopping = true;
        context.promptChores().wake();
        context.slowChores().wake();
        context.indexChores().wake();
        // An interrupted caller must still wait, or the agents could outlive the store.
        boolean interrupted = Thread.interrupted();
        runners.stream()
                .filter(runner -> runner.thread() != Thread.currentThread())
                .forEach(AgentRunner::close);
        prompt.awaitRound();
        slow.awaitRound();
        indexing.awaitRound();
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

    private abstract class Duty implements Agent, IdleStrategy {
        private boolean working;

        @Override
        public final synchronized int doWork() {
            working = false;
            if (stopping || context.isClosed() || !context.tryRetain()) {
                return 0;
            }
            try (context) {
                if (isOutdated()) {
                    return 0;
                }
                int done = work(System.nanoTime());
                working = true;
                return done;
            }
        }

        abstract void doNow();

        /** Returns once no round is under way. One that was could change a stream after it has been sealed. */
        final synchronized void awaitRound() {}

        abstract int work(long nowNs);

        abstract long sleepNs(long nowNs);

        @Override
        public final void idle(int workCount) {
            idle();
        }

        @Override
        public final void idle() {
            // Without rounds, nothing that was asked for or is due ever gets done, and it would never sleep.
            sleep(stopping ? STOPPING_NS : working ? sleepNs(System.nanoTime()) : SUPERVISE_NS);
        }

        void sleep(long timeNs) {
            LockSupport.parkNanos(timeNs);
        }

        @Override
        public final void reset() {}
    }

    private final class Prompt extends Duty {
        private final ChoreQueue chores = context.promptChores();
        private long supervisedAtNs = System.nanoTime();
        private final Pace pace = new Pace(supervisedAtNs);
        private boolean watchful;

        @Override
        int work(long nowNs) {
            context.tick(nowNs);
            int count = chores.runAll(errors);
            if (nowNs - supervisedAtNs >= SUPERVISE_NS) {
                supervisedAtNs = nowNs;
                context.time().check();
                supervise(true);
            }
            if (context.slowChores().isAsked()) {
                context.slowChores().wake();
            }
            boolean hasNews = chores.takeNews();
            if (hasNews) {
                pace.worked(nowNs);
            }
            boolean isHurried = chores.takeHurry();
            if (isHurried) {
                pace.hurry(nowNs);
            }
            // A chore that only keeps watch must not keep a caller's own agent from idling.
            return hasNews || isHurried ? count : 0;
        }

        /** On its bell, if it has one for the lanes that it drains. */
        @Override
        void sleep(long timeNs) {
            Bell bell = context.bells().housekeepers();
            long millis = TimeUnit.NANOSECONDS.toMillis(timeNs);
            if (bell == null || millis <= 0 || (chores.trySleepIn(bell.selector()) && !bell.tryDoze(millis))) {
                super.sleep(timeNs);
            }
        }

        @Override
        void doNow() {
            for (StreamRef ref : streams.all()) {
                try (OpenStream stream = ref.files().pinQuietly()) {
                    while (stream != null
                            && !context.isReadOnly()
                            && stream.sharedWriter().prompt() > 0) {
                        Thread.onSpinWait();
                    }
                }
            }
            supervise(false);
            doWork();
        }

        private void supervise(boolean mayRest) {
            watchful = false;
            for (StreamUpkeep stream : streams.supervised()) {
                try {
                    watchful |= stream.supervise(mayRest);
                } catch (RuntimeException | Error e) {
                    watchful = true;
                    errors.onError(e);
                }
            }
        }

        @Override
        long sleepNs(long nowNs) {
            long longestNs = watchful ? SUPERVISE_NS : context.crampedWriters().get() > 0 ? CRAMPED_NS : Long.MAX_VALUE;
            return chores.isAsked() ? 0 : Math.min(pace.sleepNs(nowNs), Math.min(longestNs, chores.longestSleepNs()));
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
                attempt(store::syncNamesAndValues);
                store.unsynced()
                        .forEach(serial -> attempt(() -> streams.find(serial).ifPresent(StreamRef::syncIfOwed)));
                Independent.sideBySide(streams.open(), stream -> {
                    if (!stopping) {
                        attempt(() -> stream.keepUp(StreamUpkeep::syncIfChanged));
                    }
                });
            }
            if (nowNs - sweptAtNs >= sweepIntervalNs && !sweep.isUnderWay()) {
                sweptAtNs = nowNs;
                attempt(transactions::finishAbandoned);
                attempt(transactions::retireOwnOrIdle);
                attempt(this::forgetDeleted);
                sweep.start();
            }
            sweep.runSlice(errors);
            return chores + (sweep.isUnderWay() ? 1 : 0);
        }

        @Override
        long sleepNs(long nowNs) {
            if (sweep.isUnderWay() || !context.slowChores().isEmpty()) {
                return BETWEEN_SLICES_NS;
            }
            long untilSweep = sweepIntervalNs - (nowNs - sweptAtNs);
            return syncs ? Math.min(untilSweep, syncIntervalNs - (nowNs - syncedAtNs)) : untilSweep;
        }

        @Override
        void doNow() {
            sweptAtNs -= sweepIntervalNs;
            do {
                doWork();
            } while (sweep.isUnderWay() && !stopping);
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

    /** It sleeps for good unless a stream has an index. */
    private final class Indexing extends Duty {
        private final ChoreQueue chores = context.indexChores();

        @Override
        int work(long nowNs) {
            chores.runAll(errors);
            return chores.longestSleepNs() == 0 ? 1 : 0;
        }

        @Override
        long sleepNs(long nowNs) {
            return chores.isAsked() ? 0 : chores.longestSleepNs();
        }

        @Override
        void doNow() {
            for (int more = 1; more > 0; ) {
                more = doWork();
            }
        }

        @Override
        public String roleName() {
            return "millrace-indexer";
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
