package dev.millrace.internal.threads;

import dev.millrace.internal.offheap.RefCounted;
import java.nio.channels.Selector;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.agrona.ErrorHandler;
import org.jspecify.annotations.Nullable;

/** Work that hot threads ask a background thread to do. Asking takes no lock, makes no system call and allocates nothing. */
public final class ChoreQueue {
    private static final int MANY_CHORES = 64;
    private static final long SLEEP_FOR_A_CHORE_NS = 50_000;
    private static final long LEAST_CROWDED_SLEEP_NS = 20_000_000;
    private static final long MOST_CROWDED_SLEEP_NS = 100_000_000;

    private final AtomicReference<@Nullable Chore> head = new AtomicReference<>();
    private @Nullable Chore taken;
    private boolean hadNews;
    private int lastCount;
    private long longestSleepNs = Long.MAX_VALUE;
    private volatile boolean asked;
    private volatile boolean hurried;
    private volatile @Nullable Thread server;
    private volatile @Nullable Selector selector;

    /** Names the thread that {@link #wake} wakes. */
    public void servedBy(Thread thread) {
        server = thread;
    }

    /** Says that the thread may sleep in this selector. If that is news, it must not yet: it may have been woken already. */
    public boolean trySleepIn(Selector own) {
        boolean isKnown = own.equals(selector);
        selector = own;
        return isKnown;
    }

    /** Whether anything has been asked for since the last round began. A chore that asks to run again does not count. */
    public boolean isAsked() {
        return asked;
    }

    public boolean isEmpty() {
        return head.get() == null;
    }

    /** Starts a round now. A system call, unless the caller is the thread that serves the queue. */
    public void wake() {
        if (server != Thread.currentThread()) {
            LockSupport.unpark(server);
            Selector sleptIn = selector;
            if (sleptIn != null) {
                sleptIn.wakeup();
            }
        }
    }

    /** As {@link #wake}, when more work is likely to follow soon. */
    public void hurry() {
        hurried = true;
        wake();
    }

    /** Whether {@link #hurry} has been called since this last said so. */
    public boolean takeHurry() {
        boolean was = hurried;
        if (was) {
            hurried = false;
        }
        return was;
    }

    /** Whether any round since the last call had something new to do. For the thread that serves the queue. */
    public boolean takeNews() {
        boolean was = hadNews;
        hadNews = false;
        return was;
    }

    /** For a task that asks to run again: the next round must start within this time. */
    public void runAgainWithin(long sleepNs) {
        longestSleepNs = Math.min(longestSleepNs, sleepNs);
    }

    /** What the last round's tasks asked for. */
    public long longestSleepNs() {
        return longestSleepNs;
    }

    /** A task for this queue. It runs only while {@code owner} is open, and holds it open meanwhile. */
    public Chore chore(RefCounted owner, Task task) {
        return new Chore(owner, task);
    }

    /** Runs what has been asked for, on the one thread that serves this queue. Returns the number of chores run. */
    public int runAll(ErrorHandler errors) {
        int count = 0;
        longestSleepNs = Long.MAX_VALUE;
        if (asked) {
            asked = false;
            hadNews = true;
        }
        // What is left over from a round in which the handler threw.
        taken = taken != null || head.get() == null ? taken : head.getAndSet(null);
        for (Chore chore = taken; chore != null; chore = taken, count++) {
            taken = chore.next;
            chore.next = null;
            chore.queued.set(false);
            chore.run(errors);
        }
        lastCount = count;
        return count;
    }

    /** For a task: whether the last round had so many that it should ask for rounds less often. */
    public boolean isCrowded() {
        return lastCount > MANY_CHORES;
    }

    /** For a task that polls in a crowd: a sleep that keeps the rounds to a small share of a core. */
    public long crowdedSleepNs() {
        return Math.max(LEAST_CROWDED_SLEEP_NS, Math.min(lastCount * SLEEP_FOR_A_CHORE_NS, MOST_CROWDED_SLEEP_NS));
    }

    @FunctionalInterface
    public interface Task {
        /** Returns true to be run again in the next round. */
        boolean run();
    }

    public final class Chore {
        private final RefCounted owner;
        private final Task task;
        private final AtomicBoolean queued = new AtomicBoolean();
        private @Nullable Chore next;

        private Chore(RefCounted owner, Task task) {
            this.owner = owner;
            this.task = task;
        }

        /** Makes sure that the task starts once more after this call. */
        public void request() {
            if (enqueue()) {
                asked = true;
            }
        }

        private boolean enqueue() {
            if (queued.get() || !queued.compareAndSet(false, true)) {
                return false;
            }
            do {
                next = head.get();
            } while (!head.compareAndSet(next, this));
            return true;
        }

        private void run(ErrorHandler errors) {
            if (owner.tryRetainQuietly()) {
                try (owner) {
                    if (task.run()) {
                        enqueue();
                    }
                } catch (RuntimeException | Error e) {
                    errors.onError(e);
                }
            }
        }
    }
}
