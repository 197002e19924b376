package dev.millrace.internal.locks;

import dev.millrace.RoleHeldException;
import dev.millrace.internal.offheap.LockFile;
import dev.millrace.internal.threads.Patience;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Shows which processes can be changing the store, or one of its streams. Each locks a byte of its own in one range of the
 * lock file, so that a single probe of the range tells whether anyone is there.
 *
 * <p>0.1.0 picks any byte of the range. Later releases pick one near its start, and then also lock that byte's twin, which
 * 0.1.0 never touches. So a byte without its twin gives 0.1.0 away.
 */
public final class Presence {
    private static final int FIRST_TWIN_INDEX = 4;
    private static final int FIRST_INDEX = 8;

    private final LockFile file;
    private final @Nullable StreamLocks streamLocks;
    private final long twins;
    private final long start;
    private final long length;
    private final Duration timeout;
    private final Path store;
    private LockFile heldIn;
    private @Nullable FileLock held;
    private @Nullable FileLock heldTwin;

    /** The store itself, which alone is searched for 0.1.0, has no {@code streamLocks}. */
    public Presence(LockFile file, @Nullable StreamLocks streamLocks, long owner, Duration timeout, Path store) {
        this.file = file;
        this.heldIn = file;
        this.streamLocks = streamLocks;
        this.twins = Role.positionOf(owner, FIRST_TWIN_INDEX);
        this.start = Role.positionOf(owner, FIRST_INDEX);
        this.length = Role.positionOf(owner + 1, 0) - start;
        this.timeout = timeout;
        this.store = store;
    }

    public void announce() {
        heldIn = newestFile();
        Patience patience = new Patience(timeout);
        while (!tryAnnounce(ThreadLocalRandom.current().nextLong(start - twins))) {
            if (!patience.awaitUninterruptibly()) {
                throw new RoleHeldException(
                        "Another process has stalled while opening or closing %s. If it is paused, resume or kill it."
                                .formatted(store));
            }
        }
    }

    // The twin is taken last and given up first, so that whoever holds a twin holds its byte.
    private boolean tryAnnounce(long place) {
        held = heldIn.tryLock(start + place);
        if (held != null && streamLocks == null) {
            heldTwin = file.tryLock(twins + place);
            if (heldTwin == null) {
                withdraw();
            }
        }
        return held != null;
    }

    public void withdraw() {
        if (heldTwin != null) {
            file.unlock(heldTwin);
            heldTwin = null;
        }
        if (held != null) {
            heldIn.unlock(held);
            held = null;
        }
    }

    /** Whoever came before an upgrade is still in the store's own file. */
    public boolean isAnyonePresent() {
        return file.isLocked(start, length)
                || (streamLocks != null && newestFile().isLocked(start, length));
    }

    private LockFile newestFile() {
        return streamLocks == null ? file : Objects.requireNonNullElse(streamLocks.file(), file);
    }

    /** It can be true for a moment while a later release announces itself or withdraws. */
    public boolean mayIncludeFirstRelease() {
        long places = start - twins;
        return file.isLocked(start + places, length - places) || lacksTwin(0, places);
    }

    private boolean lacksTwin(long place, long count) {
        if (!file.isLocked(start + place, count)) {
            return false;
        }
        return count == 1
                ? !file.isLocked(twins + place, 1)
                : lacksTwin(place, count / 2) || lacksTwin(place + count / 2, count - count / 2);
    }
}
