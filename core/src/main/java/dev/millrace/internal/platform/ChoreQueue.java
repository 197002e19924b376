package dev.millrace.internal.platform;

import dev.millrace.internal.offheap.RefCounted;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.agrona.ErrorHandler;
import org.jspecify.annotations.Nullable;

/** Work that hot threads ask a background thread to do. Asking takes no lock, makes no system call and allocates nothing. */
public final class ChoreQueue {
    private final AtomicReference<@Nullable Chore> head = new AtomicReference<>();
    private @Nullable Chore taken;

    /** A task for this queue. It runs only while {@code owner} is open, and holds it open meanwhile. */
    public Chore chore(RefCounted owner, Task task) {
        return new Chore(owner, task);
    }

    /** Runs what has been asked for, on the one thread that serves this queue. Returns the number of chores run. */
    public int runAll(ErrorHandler errors) {
        int count = 0;
        // What is left over from a round in which the handler threw.
        taken = taken != null || head.get() == null ? taken : head.getAndSet(null);
        for (Chore chore = taken; chore != null; chore = taken, count++) {
            taken = chore.next;
            chore.next = null;
            chore.queued.set(false);
            chore.run(errors);
        }
        return count;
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
            if (!queued.get() && queued.compareAndSet(false, true)) {
                do {
                    next = head.get();
                } while (!head.compareAndSet(next, this));
            }
        }

        private void run(ErrorHandler errors) {
            if (owner.tryRetainQuietly()) {
                try (owner) {
                    if (task.run()) {
                        request();
                    }
                } catch (RuntimeException | Error e) {
                    errors.onError(e);
                }
            }
        }
    }
}
