package dev.millrace;

import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.Warnings;
import java.time.Duration;
import org.agrona.ErrorHandler;
import org.agrona.concurrent.EpochClock;
import org.agrona.concurrent.SystemEpochClock;
import org.jspecify.annotations.Nullable;

/** How one process opens a store. Immutable: each {@code with} method returns a copy. */
public final class StoreOptions {
    private static final StoreOptions DEFAULTS = new StoreOptions();

    // Set only on a fresh copy, before it is returned.
    private EpochClock clock = SystemEpochClock.INSTANCE;
    private @Nullable Boolean clockGuard;
    private SyncMode syncMode = SyncMode.PERIODIC;
    private Duration syncInterval = Duration.ofSeconds(1);
    private Duration lockTimeout = Duration.ofSeconds(5);
    private boolean createIfAbsent = true;
    private boolean callerHousekeeping;
    private boolean unixGroupAccess;
    private boolean networkFileSystem;
    private ErrorHandler errorHandler = Warnings::log;

    private StoreOptions() {}

    /** The defaults. */
    public static StoreOptions defaults() {
        return DEFAULTS;
    }

    /** Takes IDs and delivery times from {@code clock}, which several threads call. */
    public StoreOptions withClock(EpochClock clock) {
        StoreOptions copy = copy();
        copy.clock = clock;
        return copy;
    }

    /**
     * Checks the clock against the monotonic one, and believes a step of over a second only once it has lasted a minute.
     * Until then IDs, retention, time-outs and delays follow the monotonic clock.
     */
    public StoreOptions withClockGuard(boolean guarded) {
        StoreOptions copy = copy();
        copy.clockGuard = guarded;
        return copy;
    }

    /** Syncs as {@code mode} says. */
    public StoreOptions withSyncMode(SyncMode mode) {
        StoreOptions copy = copy();
        copy.syncMode = mode;
        return copy;
    }

    /** Syncs this often in {@code PERIODIC} mode. */
    public StoreOptions withSyncInterval(Duration interval) {
        StoreOptions copy = copy();
        Checks.atLeast("The sync interval in ms", Checks.millis("The sync interval", interval), 1);
        copy.syncInterval = interval;
        return copy;
    }

    /** Waits this long for another process's lock or drain, then names that process. */
    public StoreOptions withLockTimeout(Duration timeout) {
        StoreOptions copy = copy();
        Checks.millis("The lock time-out", timeout);
        copy.lockTimeout = timeout;
        return copy;
    }

    /** Creates the store if needed, or refuses to. */
    public StoreOptions withCreateIfAbsent(boolean create) {
        StoreOptions copy = copy();
        copy.createIfAbsent = create;
        return copy;
    }

    /** Starts no threads, and leaves it to the caller to run {@link StreamStore#housekeeper}. */
    public StoreOptions withCallerHousekeeping(boolean byCaller) {
        StoreOptions copy = copy();
        copy.callerHousekeeping = byCaller;
        return copy;
    }

    /** Lets the directory's group read and write a store that this call creates. Otherwise only the owner can. */
    public StoreOptions withUnixGroupAccess(boolean shared) {
        StoreOptions copy = copy();
        copy.unixGroupAccess = shared;
        return copy;
    }

    /** Accepts a network file system, which is safe only if a single machine ever opens the store. */
    public StoreOptions withNetworkFileSystem(boolean accepted) {
        StoreOptions copy = copy();
        copy.networkFileSystem = accepted;
        return copy;
    }

    /** Sends the housekeeper's failures to {@code handler}. The housekeeper carries on after each. */
    public StoreOptions withErrorHandler(ErrorHandler handler) {
        StoreOptions copy = copy();
        copy.errorHandler = handler;
        return copy;
    }

    /** The source of IDs and delivery times. */
    public EpochClock clock() {
        return clock;
    }

    /** Whether the clock is guarded. By default only the system's is, directly or under a {@link DerivedClock}. */
    public boolean clockGuard() {
        return clockGuard != null
                ? clockGuard
                : (clock instanceof DerivedClock derived ? derived.source() : clock) instanceof SystemEpochClock;
    }

    /** When this process syncs; {@code PERIODIC} by default. */
    public SyncMode syncMode() {
        return syncMode;
    }

    /** The time between periodic syncs; a second by default. */
    public Duration syncInterval() {
        return syncInterval;
    }

    /** The longest wait for another process; five seconds by default. */
    public Duration lockTimeout() {
        return lockTimeout;
    }

    /** Whether an absent or empty directory becomes a store; true by default. */
    public boolean createIfAbsent() {
        return createIfAbsent;
    }

    /** Whether the caller runs {@link StreamStore#housekeeper}. */
    public boolean callerHousekeeping() {
        return callerHousekeeping;
    }

    /** Whether a new store is shared with its directory's group. */
    public boolean unixGroupAccess() {
        return unixGroupAccess;
    }

    /** Whether a network file system is accepted. */
    public boolean networkFileSystem() {
        return networkFileSystem;
    }

    /** What receives the housekeeper's failures; {@code System.Logger} by default. */
    public ErrorHandler errorHandler() {
        return errorHandler;
    }

    private StoreOptions copy() {
        StoreOptions copy = new StoreOptions();
        copy.clock = clock;
        copy.clockGuard = clockGuard;
        copy.syncMode = syncMode;
        copy.syncInterval = syncInterval;
        copy.lockTimeout = lockTimeout;
        copy.createIfAbsent = createIfAbsent;
        copy.callerHousekeeping = callerHousekeeping;
        copy.unixGroupAccess = unixGroupAccess;
        copy.networkFileSystem = networkFileSystem;
        copy.errorHandler = errorHandler;
        return copy;
    }
}
