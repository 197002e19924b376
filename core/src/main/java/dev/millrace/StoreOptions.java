package dev.millrace;

import static dev.millrace.internal.settings.Check.notNegative;

import dev.millrace.internal.settings.Option;
import dev.millrace.internal.settings.Options;
import dev.millrace.internal.settings.Schema;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.Warnings;
import java.time.Duration;
import java.util.Optional;
import org.agrona.ErrorHandler;
import org.agrona.concurrent.EpochClock;
import org.agrona.concurrent.SystemEpochClock;

/** How one process opens a store. Immutable: each {@code with} method returns a copy. */
public final class StoreOptions extends Options<StoreOptions> {
    private static final Schema<StoreOptions> SCHEMA = new Schema<>(StoreOptions::new);

    private static final Option<EpochClock> CLOCK = SCHEMA.declare("clock", SystemEpochClock.INSTANCE);
    private static final Option<Optional<Boolean>> CLOCK_GUARD = SCHEMA.optional("clockGuard");
    private static final Option<SyncMode> SYNC_MODE = SCHEMA.declare("syncMode", SyncMode.PERIODIC);
    private static final Option<Duration> SYNC_INTERVAL =
            SCHEMA.declare("syncInterval", Duration.ofSeconds(1), StoreOptions::atLeastOneMilli);
    private static final Option<Duration> LOCK_TIMEOUT =
            SCHEMA.declare("lockTimeout", Duration.ofSeconds(5), notNegative());
    private static final Option<Boolean> CREATE_IF_ABSENT = SCHEMA.declare("createIfAbsent", true);
    private static final Option<Boolean> CALLER_HOUSEKEEPING = SCHEMA.declare("callerHousekeeping", false);
    private static final Option<Boolean> UNIX_GROUP_ACCESS = SCHEMA.declare("unixGroupAccess", false);
    private static final Option<Boolean> NETWORK_FILE_SYSTEM = SCHEMA.declare("networkFileSystem", false);
    private static final Option<ErrorHandler> ERROR_HANDLER = SCHEMA.declare("errorHandler", Warnings::log);

    private static final StoreOptions DEFAULTS = SCHEMA.defaults();

    // For hot paths.
    private final SyncMode syncMode = get(SYNC_MODE);
    private final boolean callerHousekeeping = get(CALLER_HOUSEKEEPING);

    private StoreOptions(Object[] values) {
        super(SCHEMA, values);
    }

    /** The defaults. */
    public static StoreOptions defaults() {
        return DEFAULTS;
    }

    /** Takes IDs and delivery times from {@code clock}, which several threads call. IDs count up within its
     * milliseconds, unless it is the system's, or is unguarded and also an {@link org.agrona.concurrent.EpochNanoClock}. */
    public StoreOptions withClock(EpochClock clock) {
        return with(CLOCK, clock);
    }

    /**
     * Checks the clock against the monotonic one, and believes a step of over a second only once it has lasted a minute.
     * Until then IDs, retention, time-outs and delays follow the monotonic clock.
     */
    public StoreOptions withClockGuard(boolean guarded) {
        return with(CLOCK_GUARD, Optional.of(guarded));
    }

    /** Syncs as {@code mode} says. */
    public StoreOptions withSyncMode(SyncMode mode) {
        return with(SYNC_MODE, mode);
    }

    /** Syncs this often in {@code PERIODIC} mode. */
    public StoreOptions withSyncInterval(Duration interval) {
        return with(SYNC_INTERVAL, interval);
    }

    /** Waits this long for another process's lock or drain, then names that process. */
    public StoreOptions withLockTimeout(Duration timeout) {
        return with(LOCK_TIMEOUT, timeout);
    }

    /** Creates the store if needed, or refuses to. */
    public StoreOptions withCreateIfAbsent(boolean create) {
        return with(CREATE_IF_ABSENT, create);
    }

    /**
     * Starts no background threads, and leaves it to the caller to run {@link StreamStore#housekeeper}. A call that syncs
     * or opens dozens of streams may still start helpers, which end before it returns.
     */
    public StoreOptions withCallerHousekeeping(boolean byCaller) {
        return with(CALLER_HOUSEKEEPING, byCaller);
    }

    /** Lets the directory's group read and write a store that this call creates. Otherwise only the owner can. */
    public StoreOptions withUnixGroupAccess(boolean shared) {
        return with(UNIX_GROUP_ACCESS, shared);
    }

    /** Accepts a network file system, which is safe only if a single machine ever opens the store. */
    public StoreOptions withNetworkFileSystem(boolean accepted) {
        return with(NETWORK_FILE_SYSTEM, accepted);
    }

    /** Sends the housekeeper's failures to {@code handler}. The housekeeper carries on after each. */
    public StoreOptions withErrorHandler(ErrorHandler handler) {
        return with(ERROR_HANDLER, handler);
    }

    /** The source of IDs and delivery times. */
    public EpochClock clock() {
        return get(CLOCK);
    }

    /** Whether the clock is guarded. By default only the system's is, directly or under a {@link DerivedClock}. */
    public boolean clockGuard() {
        EpochClock source = clock() instanceof DerivedClock derived ? derived.source() : clock();
        return get(CLOCK_GUARD).orElse(source instanceof SystemEpochClock);
    }

    /** When this process syncs; {@code PERIODIC} by default. */
    public SyncMode syncMode() {
        return syncMode;
    }

    /** The time between periodic syncs; a second by default. */
    public Duration syncInterval() {
        return get(SYNC_INTERVAL);
    }

    /** The longest wait for another process; five seconds by default. */
    public Duration lockTimeout() {
        return get(LOCK_TIMEOUT);
    }

    /** Whether an absent or empty directory becomes a store; true by default. */
    public boolean createIfAbsent() {
        return get(CREATE_IF_ABSENT);
    }

    /** Whether the caller runs {@link StreamStore#housekeeper}. */
    public boolean callerHousekeeping() {
        return callerHousekeeping;
    }

    /** Whether a new store is shared with its directory's group. */
    public boolean unixGroupAccess() {
        return get(UNIX_GROUP_ACCESS);
    }

    /** Whether a network file system is accepted. */
    public boolean networkFileSystem() {
        return get(NETWORK_FILE_SYSTEM);
    }

    /** What receives the housekeeper's failures; {@code System.Logger} by default. */
    public ErrorHandler errorHandler() {
        return get(ERROR_HANDLER);
    }

    private static Duration atLeastOneMilli(String name, Duration value) {
        Checks.atLeast(name + " in ms", Checks.millis(name, value), 1);
        return value;
    }
}
