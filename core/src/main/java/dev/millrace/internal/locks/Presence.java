package dev.millrace.internal.locks;

import dev.millrace.RoleHeldException;
import dev.millrace.internal.offheap.kernel.LockFile;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Shows whether any opening can be changing the store, or one of its streams. Each that can has a shared lock on that
 * owner's byte.
 *
 * <p>These locks are on the store's header file, beyond its end. The kernel searches a file's locks in turn, so thousands
 * of open streams would slow every role if they were on the lock file.
 */
public final class Presence {
    private static final long FIRST_POSITION = 1L << 62;

    private final LockFile header;
    private final long position;
    private final Path store;
    private LockFile.@Nullable Lock held;

    /** The owner is a stream's serial, or 0 for the store itself. */
    public Presence(LockFile header, long owner, Path store) {
        this.header = header;
        this.position = FIRST_POSITION + owner;
        this.store = store;
    }

    public void announce() {
        held = header.tryShare(position);
        if (held == null) {
            throw new RoleHeldException(
                    "Some other program has locked the file 'store' in %s. Find it with lslocks, and stop it."
                            .formatted(store));
        }
    }

    public void withdraw() {
        if (held != null) {
            held.close();
            held = null;
        }
    }

    /** This opening counts too, until it withdraws. */
    public boolean isAnyonePresent() {
        return header.isLocked(position, 1);
    }
}
