package dev.millrace.internal.locks;

import dev.millrace.RoleHeldException;
import dev.millrace.RoleHolder;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.offheap.kernel.LockFile;
import dev.millrace.internal.threads.Patience;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import org.agrona.concurrent.AtomicBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A role or lock of the store, with messages that name its holder.
 *
 * <p>Its byte of the lock file is {@code 1 << 62 | index << 46 | owner}, where the owner is a serial, or 0 for the store
 * itself. The writer roles of streams that were made in a row are thus neighbours, which the kernel keeps as one lock.
 */
public final class Role {
    private static final long FIRST_POSITION = 1L << 62;
    private static final int OWNER_BITS = 46;

    // A new holder records itself just after it takes the lock.
    private static final Duration RECORD_DELAY = Duration.ofMillis(200);

    private final RoleLock lock;
    private final Duration timeout;
    private final Supplier<String> description;

    public Role(
            LockFile file,
            long owner,
            int index,
            AtomicBuffer buffer,
            int offset,
            Duration timeout,
            Supplier<String> description) {
        this.lock = new RoleLock(file, positionOf(owner, index), buffer, offset);
        this.timeout = timeout;
        this.description = description;
    }

    public static long positionOf(long owner, int index) {
        return FIRST_POSITION | (long) index << OWNER_BITS | owner;
    }

    /** Takes it if it is free. With {@code yields}, the holder promises to give it up when asked. */
    public RoleLock.@Nullable Held tryTake(boolean yields) {
        return lock.tryAcquire(yields);
    }

    /** Takes a lock that others hold only briefly, waiting up to the store's lock time-out. */
    public RoleLock.Held await() {
        Patience patience = new Patience(timeout);
        do {
            RoleLock.Held held = tryTake(false);
            if (held != null) {
                return held;
            }
        } while (patience.await());
        throw held("It has not let go in %d ms. If it is paused, resume or kill it.".formatted(timeout.toMillis()));
    }

    /** Runs {@code action} under {@link #await}. */
    public void run(Runnable action) {
        call(() -> {
            action.run();
            return true;
        });
    }

    /** Runs {@code action} under {@link #await}. */
    public <T> T call(Supplier<T> action) {
        RoleLock.Held held = await();
        try {
            return action.get();
        } finally {
            held.close();
        }
    }

    /** Runs {@code action} if the lock is free, and says whether it was. */
    public boolean tryRun(Runnable action) {
        RoleLock.Held held = tryTake(false);
        if (held == null) {
            return false;
        }
        try {
            action.run();
            return true;
        } finally {
            held.close();
        }
    }

    /** Takes a role that is held for long. Refuses at once unless the holder yields, which {@code ask} makes it do. */
    public RoleLock.Held take(Runnable ask, String remedy) {
        return take(false, ask, remedy);
    }

    public RoleLock.Held take(boolean yields, Runnable ask, String remedy) {
        Patience patience = new Patience(timeout.compareTo(RECORD_DELAY) > 0 ? timeout : RECORD_DELAY);
        do {
            RoleLock.Held held = tryTake(yields);
            if (held != null) {
                return held;
            }
            RoleLock.Holder holder = lock.holder();
            if (holder != null && holder.alive() && !holder.yields()) {
                throw held(remedy);
            }
            ask.run();
        } while (patience.await());
        throw held("It was asked to hand over and has not. If it is paused, resume or kill it.");
    }

    public RoleHeldException held(String remedy) {
        return new RoleHeldException(describeHolder() + " " + remedy);
    }

    public String describeHolder() {
        RoleHolder holder = holder();
        String who = holder == null || !holder.alive() ? "another process" : holder.toString();
        return "The %s is held by %s.".formatted(description.get(), who);
    }

    /** Whether someone took it and has not given it up. Unlike {@link #holder}, not a system call. */
    public boolean isClaimed() {
        return lock.isClaimed();
    }

    public boolean isAbandoned() {
        return lock.isAbandoned();
    }

    /** Whether a live holder has promised to give it up when asked. */
    public boolean isBorrowed() {
        RoleLock.Holder holder = lock.holder();
        return holder != null && holder.alive() && holder.yields();
    }

    /** As {@link #holder}, but not one that died while it had only borrowed the role, since whoever needs that next takes it. */
    public @Nullable RoleHolder owner() {
        RoleLock.Holder holder = lock.isClaimed() ? lock.holder() : null;
        return holder != null && !holder.alive() && holder.yields() ? null : holder();
    }

    /** Who took it and has not given it up, alive or dead. */
    public @Nullable RoleHolder holder() {
        RoleLock.Holder holder = lock.isClaimed() ? lock.holder() : null;
        return holder == null
                ? null
                : new RoleHolder(
                        holder.pid(), holder.host(), Instant.ofEpochMilli(holder.sinceMillis()), holder.alive());
    }
}
