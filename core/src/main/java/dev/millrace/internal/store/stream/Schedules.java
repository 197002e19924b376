package dev.millrace.internal.store.stream;

import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StreamScheduler;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.schedule.Label;
import dev.millrace.internal.schedule.QueueScheduler;
import dev.millrace.internal.schedule.QueueWords;
import dev.millrace.internal.schedule.TimerQueue;
import dev.millrace.internal.threads.ChoreQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One open stream's scheduled entries: the ways to them, and the housekeeper's watch on the time. Thread-safe. */
public final class Schedules {
    private static final long SHORTEST_WAIT_MS = 1;
    private static final long LONGEST_RETRY_MS = 20;
    // A process that has scheduled nothing here lets the others go first. Nobody expects that pausing it stops a
    // stream.
    private static final long BYSTANDER_WAIT_MS = 10;
    // Longer than the sweep takes to come round among many thousands of streams.
    private static final long SOON_MS = 60_000;

    private final StoreParts store;
    private final StreamLog log;
    private final TimerQueue queue;
    private final SharedWriter sharedWriter;

    private final RefCounted owner;
    private final ChoreQueue.Chore watching;
    private final AtomicInteger schedulers = new AtomicInteger();
    private volatile long nextDueMillis = Long.MAX_VALUE;
    private volatile boolean enlisted;

    Schedules(StoreParts store, StreamParts stream, SharedWriter sharedWriter, RefCounted owner) {

        this.store = store;
        this.log = stream.log();
        this.queue = stream.timers();
        this.sharedWriter = sharedWriter;
        this.owner = owner;
        this.watching = log.store().promptChores().chore(owner, this::watch);
    }

    /** For a stream that is not open: whether an entry is due soon, or it may have pages to pack. */
    public static boolean needUpkeep(StreamLog log) {
        QueueWords words = new QueueWords(log.control().region().buffer());
        return words.notBeforeMillis() - log.store().now() < SOON_MS || words.ranks() > 1;
    }

    public TimerQueue queue() {
        return queue;
    }

    public long schedule(Fields fields, long dueMillis, AppendRequest.@Nullable Key key) {
        long ticket = enlisted().add(dueMillis, fields, Label.of(key));
        if (dueMillis < nextDueMillis) {
            nextDueMillis = dueMillis;
            watchNow();
        }
        return ticket;
    }

    /** As {@link TimerQueue#add(long, long, Fields, Label)}, for an entry that has its ticket already. */
    public boolean add(long ticket, long dueMillis, Fields fields) {
        return enlisted().add(ticket, dueMillis, fields, Label.NONE);
    }

    public StreamScheduler scheduler() {
        return log.store().handles().add(new QueueScheduler(queue, keepPolling()));
    }

    /** For someone who adds entries without telling: has the housekeeper look often, until the result is closed. */
    public AutoCloseable keepPolling() {
        enlisted();
        owner.retain();
        schedulers.incrementAndGet();
        watchNow();
        return () -> {
            schedulers.decrementAndGet();
            owner.close();
        };
    }

    /** The queue, to add to. From now on every housekeeper and sequencer looks after this stream. */
    public TimerQueue enlisted() {
        Scope scope = Scope.timersOf(log.serial());
        if (!enlisted && store.catalogue().serialsIn(scope).length == 0) {
            store.directories().watch(log.serial());
            store.directories().createChild(log, scope, serial -> Name.of("timers"), serial -> {});
        }
        enlisted = true;
        return queue;
    }

    /** For the syncer, every second: has what falls due appended. */
    public void keepWatch() {
        long due = queue.notBeforeMillis();
        if (due != QueueWords.NEVER && !log.store().isReadOnly()) {
            watching.request();
            // Each waking runs the watch of every stream, so it is only for news.
            if (due < nextDueMillis) {
                log.store().promptChores().wake();
            }
        }
    }

    /** On the caller's thread: appends some of what others have had their chance to. */
    public void appendOverdue() {
        if (queue.notBeforeMillis() < log.store().now() - BYSTANDER_WAIT_MS) {
            sharedWriter.tryDrain();
            sharedWriter.giveBackIfUnused();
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
        long due = queue.notBeforeMillis();
        nextDueMillis = due;
        long untilMs = due - log.store().now();
        if (untilMs < SOON_MS) {
            // It counts as a use, so the stream is not closed as idle.
            owner.retain();
            owner.close();
        }
        long waitMs = untilMs + (enlisted ? 0 : BYSTANDER_WAIT_MS);
        if (waitMs <= 0 || (untilMs <= 0 && sharedWriter.isHeld())) {
            // Whoever has the role may be slow to drain, or the stream may be refusing.
            waitMs = sharedWriter.tryDrain() > 0
                    ? 0
                    : Math.max(SHORTEST_WAIT_MS, Math.min(-untilMs / 4, LONGEST_RETRY_MS));
            if (waitMs > 0 || queue.notBeforeMillis() > log.store().now()) {
                sharedWriter.giveBackIfUnused();
            }
        }
        // A scheduler wakes nobody, and its next entry may be due at once.
        boolean polls = schedulers.get() > 0;
        log.store()
                .promptChores()
                .runAgainWithin(TimeUnit.MILLISECONDS.toNanos(polls ? Math.min(waitMs, SHORTEST_WAIT_MS) : waitMs));
        return polls || due != Long.MAX_VALUE;
    }
}
