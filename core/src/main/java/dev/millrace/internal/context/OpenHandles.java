package dev.millrace.internal.context;

import dev.millrace.internal.files.Failures;
import dev.millrace.internal.threads.ChoreQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The writers, readers, producers and consumers that close with their store. Thread-safe. */
public final class OpenHandles {
    /** Any thread may close it, any number of times. */
    public interface Handle {
        void close();
    }

    private final Set<Handle> open = ConcurrentHashMap.newKeySet();
    private final ChoreQueue chores;
    private volatile boolean closed;
    private volatile @Nullable String cause;

    OpenHandles(ChoreQueue chores) {
        this.chores = chores;
    }

    public <T extends Handle> T add(T handle) {
        // Its first files are small, and it will soon be asking for the next.
        chores.hurry();
        open.add(handle);
        if (closed) {
            handle.close();
            throw closedError();
        }
        return handle;
    }

    public void remove(Handle handle) {
        open.remove(handle);
    }

    boolean isClosed() {
        return closed;
    }

    /** Refuses every later call on the store, and closes the handles that are open. */
    public void closeAll() {
        closed = true;
        open.forEach(Handle::close);
    }

    /** As {@link #closeAll}, for a cause that callers must be told. */
    public void closeAll(String why) {
        cause = why;
        closeAll();
    }

    IllegalStateException closedError() {
        return cause == null ? Failures.closed("store") : new IllegalStateException(cause);
    }
}
