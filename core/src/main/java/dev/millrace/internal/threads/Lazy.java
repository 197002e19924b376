package dev.millrace.internal.threads;

import dev.millrace.internal.offheap.RefCounted;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A mapped resource that is opened when it is needed and closed when it has been idle. Thread-safe. */
public final class Lazy<T extends RefCounted> {
    private final Supplier<T> opener;
    private volatile @Nullable T current;

    public Lazy(Supplier<T> opener) {
        this.opener = opener;
    }

    /** The resource with a reference that the caller must close. */
    public T pin() {
        T open = pinIfOpen();
        return open != null ? open : reopen();
    }

    public boolean isOpen() {
        return current != null;
    }

    private @Nullable T pinIfOpen() {
        T open = current;
        return open != null && open.tryRetain() ? open : null;
    }

    /** Pins the resource if it is open, without making it look busy. */
    public @Nullable T pinQuietly() {
        T open = current;
        return open != null && open.tryRetainQuietly() ? open : null;
    }

    private synchronized T reopen() {
        T open = pinIfOpen();
        if (open == null) {
            open = opener.get();
            open.retain();
            current = open;
        }
        return open;
    }

    /** As {@link #pinQuietly}, but if the resource is being closed, waits until it has been. */
    public synchronized @Nullable T pinAfterAnyClosing() {
        return pinQuietly();
    }

    public synchronized void closeIfIdle() {
        T open = current;
        if (open != null && open.closeIfIdle()) {
            current = null;
        }
    }

    /** Returns whether it is closed now. */
    public synchronized boolean closeIfUnshared() {
        T open = current;
        if (open != null && open.closeIfUnshared()) {
            current = null;
        }
        return current == null;
    }

    /** Lets go of the resource, which stays open for those who have it pinned. */
    public synchronized void drop() {
        T open = current;
        current = null;
        if (open != null) {
            open.close();
        }
    }
}
