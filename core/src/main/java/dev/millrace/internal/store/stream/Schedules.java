package dev.millrace.internal.store.stream;

import dev.millrace.DamagedStoreException;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.ScheduledEntry;
import dev.millrace.StreamScheduler;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.schedule.Shelf;
import dev.millrace.internal.schedule.ShelfWriter;
import dev.millrace.internal.schedule.Shelves;
import dev.millrace.internal.schedule.Tickets;
import dev.millrace.internal.threads.ChoreQueue;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One open stream's scheduled entries: the ways to them, and the housekeeper's watch on the time. Thread-safe. */
public final class Schedules {
    private static final long SHORTEST_WAIT_MS = 1;
    private static final long LONGEST_RETRY_MS = 20;

    private final StoreParts store;
    private final StreamLog log;
    private final Shelves shelves;
    private final SharedWriter sharedWriter;
    private final @Nullable RemoteStream remote;
    private final RefCounted owner;
    private final ChoreQueue.Chore watching;
    private final AtomicInteger schedulers = new AtomicInteger();
    private volatile long nextDueMillis = Long.MAX_VALUE;
    private @Nullable ShelfWriter spare;

    Schedules(
            StoreParts store,
            StreamParts stream,
            SharedWriter sharedWriter,
            @Nullable RemoteStream remote,
            RefCounted owner) {
        this.remote = remote;
        this.store = store;
        this.log = stream.log();
        this.shelves = stream.shelves();
        this.sharedWriter = sharedWriter;
        this.owner = owner;
        this.watching = log.store().promptChores().chore(owner, this::watch);
    }

    public Shelves shelves() {
        return shelves;
    }

    public List<ScheduledEntry> list(int count) {
        return remote != null ? remote.describe(count).scheduled() : shelves.list(count);
    }

    public long count() {
        return remote != null ? remote.describe(0).scheduledCount() : shelves.count();
    }

    public long schedule(Fields fields, Instant due) {
        return remote != null
                ? remote.schedule(fields, ShelfWriter.millisOf(due))
                : shelve(fields, ShelfWriter.millisOf(due));
    }

    private synchronized long shelve(Fields fields, long dueMillis) {

        if (spare == null) {
            spare = takeAnyShelf(false);
        }
        long ticket = spare.begin(dueMillis).putAll(fields).commit();
        if (dueMillis < nextDueMillis) {
            nextDueMillis = dueMillis;
            watchNow();
        }
        return ticket;
    }

    synchronized void closeSpare() {
        if (spare != null) {
            spare.closeAsOwner();
            spare = null;
        }
    }

    public StreamScheduler scheduler() {
        ShelfWriter writer = takeAnyShelf(true);
        watchNow();
        return writer;
    }

    private ShelfWriter takeAnyShelf(boolean polled) {
        for (int index = 0; index < StreamScheduler.MOST_OPEN; index++) {
            ShelfWriter writer = tryTake(index, polled);
            if (writer != null) {
                return writer;
            }
        }
        throw new MillraceException(
                MillraceException.Reason.TOO_LARGE,
                "There are %d schedulers open on %s, which is the most. Close one, or share one between threads."
                        .formatted(StreamScheduler.MOST_OPEN, log.description()));
    }

    /** Creates the shelf if need be. Null if it is in use. */
    @Nullable
    public ShelfWriter tryTake(int index, boolean polled) {
        if (shelves.find(index) == null) {

            store.directories().watch(log.serial());
            store.directories()
                    .createChild(
                            log,
                            Scope.shelvesOf(log.serial()),
                            serial -> Shelves.nameOf(index),
                            serial -> Shelf.create(log, serial));
        }
        Shelf shelf = shelves.get(index);
        RoleLock.Held role = shelf.log().writerRole().tryTake(false);
        if (role == null) {
            return null;
        }
        owner.retain();
        schedulers.addAndGet(polled ? 1 : 0);
        return ShelfWriter.open(log, shelf, role, () -> {
            schedulers.addAndGet(polled ? -1 : 0);
            owner.close();
        });
    }

    public boolean cancel(long ticket) {
        if (remote != null) {
            return remote.cancel(ticket);
        }
        Shelf shelf = ticket > 0 ? shelves.find(Tickets.shelfOf(ticket)) : null;
        return shelf != null && shelf.cancel(ticket);
    }

    /** For the syncer, every second. */
    void keepUp() {
        if (!shelves.isEmpty() && !log.store().isReadOnly() && remote == null) {
            watchNow();
            shelves.forEach(Shelf::fileAll);
        }
    }

    private void watchNow() {
        watching.request();
        log.store().promptChores().wake();
    }

    /** On the prompt thread. Returns whether anything waits. */
    private boolean watch() {
        if (log.isDeleted()) {
            return false;
        }
        // First, so that an entry which this look misses finds it too late, and asks for another.
        nextDueMillis = Long.MAX_VALUE;
        long due = Long.MAX_VALUE;
        for (int index : shelves.indexes()) {
            due = Math.min(due, notBeforeMillis(index));
        }
        nextDueMillis = due;
        long untilMs = due - log.store().now();
        long waitMs = untilMs;
        if (untilMs <= 0) {
            // Whoever has the role may be slow to drain, or the stream may be refusing.
            waitMs = sharedWriter.tryDrain(true) > 0
                    ? 0
                    : Math.max(SHORTEST_WAIT_MS, Math.min(-untilMs / 4, LONGEST_RETRY_MS));
        }
        // A scheduler wakes nobody, and its next entry may be due at once.
        boolean polls = schedulers.get() > 0;
        log.store()
                .promptChores()
                .runAgainWithin(TimeUnit.MILLISECONDS.toNanos(polls ? Math.min(waitMs, SHORTEST_WAIT_MS) : waitMs));
        return polls || due != Long.MAX_VALUE;
    }

    private long notBeforeMillis(int index) {
        try {
            return shelves.get(index).notBeforeMillis();
        } catch (DamagedStoreException theSyncersToReport) {
            return Long.MAX_VALUE;
        }
    }
}
