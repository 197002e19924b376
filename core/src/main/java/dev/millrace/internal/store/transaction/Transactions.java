package dev.millrace.internal.store.transaction;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.Value;
import dev.millrace.Values;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.intent.Intents;
import dev.millrace.internal.intent.Journal;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.store.stream.Replays;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The lock under which a store's transactions run one at a time. Whoever takes it first finishes the one that is open, whose owner has died or
 * or met a setback. Thread-safe.
 */
public final class Transactions implements Replays {
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(1);

    final StreamStore store;
    final Keys keys;
    final Journal journal;

    private final StoreParts parts;
    private final StoreContext context;
    private final Role lock;
    // In front of the lock, so that this opening's threads take turns without polling.
    private final Semaphore turn = new Semaphore(1, true);
    private volatile long retryAtNs = System.nanoTime();
    private volatile boolean hasWritten;
    // The housekeeper's own: the journal's count of records at its last look, and when it was last found empty.
    private long writesSeen;
    private long writesRetired;

    public Transactions(StreamStore store, StreamTable streams) {
        this.store = store;
        this.keys = new Keys(streams);
        this.parts = streams.parts();
        this.context = parts.context();
        this.journal = context.journal();
        this.lock = context.role(
                0, Journal.LOCK_INDEX, context.header().buffer(), Journal.LOCK_OFFSET, () -> "lock on transactions");
    }

    /** The lock, and a reference to the store. */
    final class Turn implements AutoCloseable {
        private final RoleLock.Held held;

        private Turn(RoleLock.Held held) {
            this.held = held;
        }

        @Override
        public void close() {
            try (context) {
                held.close();
            } finally {
                turn.release();
            }
        }
    }

    /** Null if it is not free, and the caller will not wait. */
    private @Nullable Turn take(boolean waits) {
        return parts.call(() -> {
            if (!(waits ? awaitTurn() : turn.tryAcquire())) {
                return null;
            }
            RoleLock.Held held = null;
            try {
                held = waits ? lock.await() : lock.tryTake(false);
            } finally {
                if (held == null) {
                    turn.release();
                }
            }
            if (held == null) {
                return null;
            }
            context.retain();
            return new Turn(held);
        });
    }

    private boolean awaitTurn() {
        try {
            if (turn.tryAcquire(context.options().lockTimeout().toNanos(), TimeUnit.NANOSECONDS)) {
                return true;
            }
            throw lock.held("Another transaction has not ended. Try again.");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new MillraceException(
                    MillraceException.Reason.INTERRUPTED, "The wait for another transaction was interrupted.", e);
        }
    }

    /** Waits for the lock. No transaction is open once it returns. */
    Turn takeTurn() {
        Turn taken = Objects.requireNonNull(take(true));
        try {
            finishOpen();
            return taken;
        } catch (RuntimeException | Error e) {
            taken.close();
            throw e;
        }
    }

    private void finishOpen() {
        if (journal.awaitsRecovery()) {
            journal.recover();
        }
        if (journal.open() != 0) {
            Intents open = journal.resume();
            for (Name key :
                    Step.keysOf(open.steps.tailMap(journal.applied(), false).values())) {
                try {
                    keys.use(key, stream -> Keys.wordsOf(stream).holdFor(journal));
                } catch (DamagedStoreException itsStepsReportIt) {
                    // Nothing is appended there anyway.
                }
            }
            journal.flush();
            new Run(keys, open.steps, open.settled(), open.ticket()).redo(store);
            end(open.last());
        }
    }

    void end(long last) {
        journal.end(last);
        hasWritten = true;
    }

    /** Under the lock, with none open: syncs what the journal's steps have changed, and forgets them. */
    void retire() {
        Intents all = journal.readAll();
        if (!all.steps.isEmpty()) {
            keys.sync(Step.keysOf(all.steps.tailMap(all.settled(), false).values()));
            journal.clear();
        }
        hasWritten = false;
    }

    private boolean isInert() {
        return context.isReadOnly() || context.isClustered() || journal.stepOfThread() != 0;
    }

    private boolean isOpenElsewhere() {
        return !isInert() && parts.call(journal::open) != 0;
    }

    /** As the store is opened: makes again the steps that a power loss took. */
    public void recover() {
        if (!isInert() && journal.awaitsRecovery()) {
            Turn taken = take(true);
            try (taken) {
                journal.recover();
                attempt(this::finishOpen);
            }
        }
        finishAbandoned();
    }

    /** Finishes the open transaction if nobody is running it. It never waits for the lock. */
    public void finishAbandoned() {
        finishAbandoned(null);
    }

    /** With a key, only one that names it: finishing can wait for a stalled writer, which is no concern of other keys. */
    public void finishAbandoned(@Nullable Name key) {
        if (isOpenElsewhere() && System.nanoTime() - retryAtNs >= 0) {
            try (Turn taken = take(false)) {
                if (taken != null && (key == null || isInOpen(key))) {
                    attempt(this::finishOpen);
                }
            }
        }
    }

    /** Others must be able to go on meanwhile, if only to make room. */
    private void attempt(Runnable work) {
        try {
            work.run();
        } catch (MillraceException e) {
            // From now, since the attempt itself can have taken longer than the pause.
            retryAtNs = System.nanoTime() + RETRY_NS;
            context.options()
                    .errorHandler()
                    .onError(new MillraceException(
                            e.reason(), "A transaction is unfinished, and will be tried again. " + e.getMessage(), e));
        }
    }

    /** For the housekeeper: empties the journal if this opening has written to it, or if it stands still, as when its writer has died. */
    public void retireOwnOrIdle() {
        long writes = parts.call(journal::writes);
        if (hasWritten || (writes == writesSeen && writes != writesRetired)) {
            writesRetired = tryRetire() ? writes : writesRetired;
        }
        writesSeen = writes;
    }

    /** Steps that are left in the journal would be made again after a reboot, on whatever their keys have become. True if none is left. */
    public boolean tryRetire() {
        if (context.isClosed()
                || isInert()
                || !context.format().isKnown()
                || (!hasWritten && journal.readAll().steps.isEmpty())) {
            return true;
        }
        try (Turn taken = take(false)) {
            if (taken == null || journal.open() != 0) {
                return false;
            }
            retire();
            return true;
        }
    }

    /** Waits for an open transaction that names the value, so that no change is decided from half of one. */
    void beforeChanging(Name key) {
        if (isOpenElsewhere() && isInOpen(key)) {
            takeTurn().close();
        }
    }

    private boolean isInOpen(Name key) {
        return Step.keysOf(parts.call(journal::readOpen).steps.values()).contains(key);
    }

    @Override
    public void beforeNamesChange(Collection<Name> names) {
        if (!isInert()
                && !Collections.disjoint(
                        Step.keysOf(parts.call(journal::readAll).steps.values()), names)) {
            Turn taken = take(true);
            try (taken) {
                attempt(() -> {
                    finishOpen();
                    retire();
                });
            }
        }
    }

    /** Keeps scheduled entries out of a stream that a step has made. */
    public void afterCreating(Name key) {
        if (journal.stepOfThread() != 0) {
            keys.use(key, stream -> Keys.wordsOf(stream).holdFor(journal));
        }
    }

    /** Until the result is closed, every transaction is whole. */
    public AutoCloseable pause() {
        return isInert() ? () -> {} : takeTurn();
    }

    /** The values, kept from changing in the middle of a transaction that names them. */
    public Values guard(Values values) {
        return new Values() {
            @Override
            public Optional<Value> get(Name key) {
                finishAbandoned(key);
                return values.get(key);
            }

            @Override
            public Optional<Value> getAndUpdate(Name key, UnaryOperator<Optional<Value>> change) {
                beforeChanging(key);
                return values.getAndUpdate(key, change);
            }

            @Override
            public boolean remove(Name key) {
                beforeChanging(key);
                return values.remove(key);
            }

            @Override
            public List<Name> keys() {
                return values.keys();
            }

            @Override
            public long count() {
                return values.count();
            }

            @Override
            public long scan(long cursor, int count, Collection<Name> found) {
                return values.scan(cursor, count, found);
            }

            @Override
            public boolean changeWouldWait() {
                return isOpenElsewhere() || values.changeWouldWait();
            }
        };
    }
}
