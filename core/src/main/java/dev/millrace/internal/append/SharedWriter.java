package dev.millrace.internal.append;

import dev.millrace.Fields;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.threads.ChoreQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The writer role as this process borrows it for {@code MappedStream.append} and for sequencers. Thread-safe. While it is
 * held, the housekeeper drains the lanes and hands it over when someone asks, or gives it up once it is unused.
 */
public final class SharedWriter {

    private static final long UNUSED_NS = TimeUnit.MILLISECONDS.toNanos(250);
    // Among many streams each one's turn comes seldom, and each role costs more to take, since the kernel searches its
    // locks in turn.
    private static final long UNUSED_AMONG_MANY_NS = TimeUnit.SECONDS.toNanos(3);

    // A request to hand over lapses by itself, in case its asker dies.
    private static final long REQUEST_MS = 200;

    private final Inlet inlet;
    private final StreamLog log;
    private final ReentrantLock turn = new ReentrantLock();
    private final ChoreQueue.Chore watching;
    private final AtomicInteger sequencers = new AtomicInteger();
    private volatile @Nullable LogWriter writer;
    // Of the latest writer that an application took through this opening.
    private volatile @Nullable StandIn standIn;
    private boolean usedSinceWatched;
    private boolean hasAppended;
    private long usedAtNs;
    private long rehearsedVersion = -1;

    public SharedWriter(Inlet inlet) {
        this.inlet = inlet;
        this.log = inlet.log();
        this.watching = log.store().promptChores().chore(log, this::watch);
    }

    /** Takes the role for an application, from whichever process has only borrowed it. */
    public LogWriter takeForApplication() {
        inlet.adoptInboxes();
        LogWriter taken =
                take(false, "A stream has one writer. Close that one first, or feed the stream through a producer.");
        standIn = taken.startStandIn();
        return taken;
    }

    /** With {@code yields}, the caller is a stage, and gives the role up whenever it {@link #isWanted}. */
    public LogWriter take(boolean yields, String remedy) {
        if (log.store().isClustered()) {
            throw Failures.clustered("only its node writes to its streams", "Use a producer, or append.");
        }
        RoleLock.Held role = log.writerRole().take(yields, this::askForRole, remedy);
        log.control().askForHandOver(0);
        Rehearsal.compileNodesSoon(log);
        return LogWriter.open(inlet, role, yields ? 1 : 0);
    }

    /** For a stage, which gives the role up whenever it {@link #isWanted}. Null if the role is held. */
    public @Nullable LogWriter tryTake() {
        return tryTake(1);
    }

    private @Nullable LogWriter tryTake(int ownLanes) {
        RoleLock.Held role = log.store().isClustered() ? null : log.writerRole().tryTake(true);
        return role == null ? null : LogWriter.open(inlet, role, ownLanes);
    }

    /** Returns the request, as the stream's control file shows it. */
    public long askForRole() {
        long request = System.currentTimeMillis() + REQUEST_MS;
        log.control().askForHandOver(request);
        giveUp();
        log.wakeDrainers();
        return request;
    }

    /** Does beforehand what would make taking the role slow. */
    public void rehearse() {
        Rehearsal.run(inlet);
    }

    /** Null, with nothing done, if the role cannot be had now. */
    public @Nullable Appended tryAppend(Fields fields, AppendRequest request) {
        turn.lock();
        try {
            boolean isNewlyTaken = writer == null;
            LogWriter held = borrow();
            hasAppended = held != null;
            Appended appended = held == null
                    ? null
                    : held.append(fields, request.within(log.store().journal()));
            // Streams may be made by the thousand, and each writer that is kept is polled.
            if (isNewlyTaken && sequencers.get() == 0 && log.lastOrdinal() == 1) {
                giveUp();
            }
            return appended;
        } finally {
            endTurn();
        }
    }

    /** Drains if the role is held here, or free. Otherwise it {@link #prompt}s. Never waits. */
    public int tryDrain() {
        int moved = drain(true, false);
        return moved > 0 || isHeld() ? moved : prompt();
    }

    /** As {@link #tryDrain}, for a sequencer, which stands by while another has the role, or unless it {@code mayBorrow}. */
    public int sequence(boolean mayBorrow) {
        return drain(mayBorrow, true);
    }

    private int drain(boolean mayBorrow, boolean isDuty) {
        if (!turn.tryLock()) {
            return 0;
        }
        try {
            LogWriter held = mayBorrow || writer != null ? borrow() : null;
            return held == null ? 0 : held.drain(Drain.LIMIT, isDuty);
        } finally {
            endTurn();
        }
    }

    /** Drains for a writer of this opening, or wakes whoever else has the role. Returns how many entries it moved. */
    public int prompt() {
        StandIn own = standIn;
        if (own != null && !own.isStopped()) {
            return own.help();
        }
        log.wakeDrainers();
        return 0;
    }

    /** Gives the role up at once if it was taken only to drain, so that pausing this process does not stop others' appends. */
    public void giveBackIfUnused() {
        if (turn.tryLock()) {
            try {
                if (!hasAppended && sequencers.get() == 0) {
                    giveUp();
                }
            } finally {
                turn.unlock();
            }
        }
    }

    public boolean isHeld() {
        return writer != null;
    }

    /** While there is a sequencer, the role is kept even when unused. */
    public void addSequencer() {
        sequencers.incrementAndGet();
    }

    public void removeSequencer() {
        if (sequencers.decrementAndGet() == 0) {
            giveUp();
        }
    }

    private @Nullable LogWriter borrow() {
        if (isWanted() || log.isDeleted()) {
            giveUp();
            log.requireNotDeleted();
        } else if (writer == null) {
            writer = tryTake(0);
            if (writer != null) {
                watching.request();
            } else if (sequencers.get() > 0 && inlet.lanes().version() != rehearsedVersion) {
                rehearsedVersion = inlet.lanes().version();
                Rehearsal.run(inlet);
            }
        }
        usedSinceWatched = true;
        return writer;
    }

    private void endTurn() {
        try {
            // Nobody can be relied on to hand it over later.
            if (log.store().options().callerHousekeeping() && sequencers.get() == 0) {
                giveUp();
            }
        } finally {
            turn.unlock();
        }
    }

    public boolean isWanted() {
        long until = log.control().handOverUntilMillis();
        // Either way round, so that a clock that steps back does not make the request last.
        return until != 0 && Math.abs(until - System.currentTimeMillis()) <= REQUEST_MS;
    }

    private boolean watch() {
        if (!turn.tryLock()) {
            return true;
        }
        try {
            long now = System.nanoTime();
            usedAtNs = usedSinceWatched ? now : usedAtNs;
            usedSinceWatched = false;
            LogWriter held = writer;
            if (held == null || isWanted() || log.isDeleted() || log.store().isClosed()) {
                giveUp();
            } else if (sequencers.get() == 0) {
                ChoreQueue chores = log.store().promptChores();
                if (chores.isCrowded() && !held.intake().isFed()) {
                    chores.runAgainWithin(chores.crowdedSleepNs());
                } else {
                    // Nobody else is draining the relays, whose callers wait.
                    chores.hurry();
                }
                held.intake().listenAsHousekeeper(1);
                int moved = held.drain(Drain.LIMIT, false);
                usedSinceWatched = moved > 0;
                if (moved >= Drain.LIMIT) {
                    chores.runAgainWithin(0);
                }
                if (!usedSinceWatched && now - usedAtNs > (chores.isCrowded() ? UNUSED_AMONG_MANY_NS : UNUSED_NS)) {
                    giveUp();
                }
            }
            return writer != null;
        } catch (RuntimeException | Error e) {
            giveUp();
            log.store().requireOpen();
            throw e;
        } finally {
            turn.unlock();
        }
    }

    private void giveUp() {
        turn.lock();
        try {
            LogWriter held = writer;
            writer = null;
            hasAppended = false;
            if (held != null) {
                held.closeAsOwner();
            }
        } finally {
            turn.unlock();
        }
    }
}
