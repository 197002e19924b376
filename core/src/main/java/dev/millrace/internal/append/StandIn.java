package dev.millrace.internal.append;

import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.write.Appender;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.threads.ChoreQueue;
import java.lang.invoke.VarHandle;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Drains for an application that holds a writer and does not. Thread-safe.
 *
 * <p>Whoever finds entries waiting alerts the writer's handle. A busy writer then drains as it enters its next
 * call. If it does not come at once, the finder borrows the handle and drains. So the writer pays nothing until others
 * append, and then only for copying their entries. They wait while the writer has a batch open, or an entry that is large
 * or has been given its ID. Any other open entry is in private memory, and comes after them.
 */
final class StandIn {
    // A writer that drains, or is new, is left to it. This is longer than it may sleep on a doorbell.
    private static final long ATTENDED_NS = TimeUnit.MILLISECONDS.toNanos(150);
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(1);
    // How soon a stream's first lane is noticed.
    private static final long LONGEST_SLEEP_MS = 100;
    private static final long POLL_MS = 20;
    // Some microseconds. Borrowing interrupts every core that runs the process, which a busy writer should be spared.
    private static final int SPINS = 500;

    private final StreamLog log;
    private final ChoreQueue chores;
    private final Appender appender;
    private final Drain drain;
    private final Intake intake;

    private volatile boolean stopped;
    private volatile boolean wanted;
    private volatile long moved;
    private volatile long retryAtNs = System.nanoTime();
    private volatile boolean hasDrainedItself;
    // Set while the log's end has moved since the application's last call.
    private volatile @Nullable StreamId ownLastId;

    // The housekeeper's own.
    private long attendedUntilNs = System.nanoTime() + ATTENDED_NS;
    private long seenMoved;

    StandIn(StreamLog log, Appender appender, Drain drain, Intake intake) {
        this.log = log;
        this.chores = log.store().promptChores();
        this.appender = appender;
        this.drain = drain;
        this.intake = intake;
    }

    void start(RefCounted owner) {
        appender.onAlert(this::heed);
        chores.chore(owner, this::watch).request();
    }

    void stop() {
        stopped = true;
    }

    boolean isStopped() {
        return stopped || appender.isClosed();
    }

    /** Before the application's own drain enters its call. */
    void stepAside() {
        if (wanted || !hasDrainedItself) {
            wanted = false;
            hasDrainedItself = true;
        }
    }

    /** The last ID as the application left it, or null if that still is the last. Ask this after reading the log's end. */
    @Nullable
    StreamId ownLastId() {
        // Pairs with the fence in drainBorrowed: whoever saw the end move sees the ID.
        VarHandle.acquireFence();
        return ownLastId;
    }

    /** Has what is waiting drained, unless the application is in the way. Returns how many entries that moved. */
    int help() {
        long before = moved;
        if (System.nanoTime() - retryAtNs < 0 || !intake.hasWaiting()) {
            return 0;
        }
        wanted = true;
        for (int spins = appender.alert() ? SPINS : 0; spins > 0 && wanted; spins--) {
            Thread.onSpinWait();
        }
        if (wanted) {
            appender.tryBorrow(this::drainBorrowed);
        }
        return (int) (moved - before);
    }

    private void drainBorrowed() {
        if (!appender.isEndTaken()) {
            if (ownLastId == null) {
                ownLastId = drain.lastId();
                VarHandle.storeStoreFence();
            }
            drainOnce();
        }
    }

    /** On the application's thread, as it enters a call. */
    private void heed() {
        ownLastId = null;
        // Read once, since another thread may set it at any moment.
        if (!wanted) {
            return;
        }
        if (appender.isEndTaken()) {
            appender.alert();
        } else {
            drainOnce();
        }
    }

    // Only the thread that has the handle adds to the count.
    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void drainOnce() {
        wanted = false;
        if (stopped) {
            return;
        }
        try {
            log.store().format().requireKnown();
            moved += drain.run(Drain.LIMIT);
            intake.setRefused(drain.wasRefused());
        } catch (RuntimeException e) {
            retryAtNs = System.nanoTime() + RETRY_NS;
            if (!log.isDeleted()) {
                log.store().options().errorHandler().onError(e);
            }
        }
    }

    /** On the housekeeper's thread, in each round. */
    private boolean watch() {
        if (isStopped() || log.isDeleted()) {
            return false;
        }
        long sleepMs = LONGEST_SLEEP_MS;
        try {
            sleepMs = intake.isFed() && !isAttended() ? Math.min(sleepMs, serve()) : sleepMs;
        } catch (MillraceException e) {
            log.store().options().errorHandler().onError(e);
        }
        chores.runAgainWithin(TimeUnit.MILLISECONDS.toNanos(sleepMs));
        return true;
    }

    private boolean isAttended() {
        long nowNs = System.nanoTime();
        if (hasDrainedItself) {
            hasDrainedItself = false;
            attendedUntilNs = nowNs + ATTENDED_NS;
        }
        return nowNs - attendedUntilNs < 0;
    }

    /** Returns the ms for which the housekeeper may sleep. */
    private long serve() {
        long sleepMs = intake.listenAsHousekeeper(POLL_MS);
        help();
        long count = moved - seenMoved;
        seenMoved += count;
        if (count > 0) {
            chores.hurry();
        }
        return count >= Drain.LIMIT ? 0 : wanted ? 1 : sleepMs;
    }
}
