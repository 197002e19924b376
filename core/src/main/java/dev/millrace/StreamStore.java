package dev.millrace;

import dev.millrace.internal.audit.Salvager;
import dev.millrace.internal.audit.Verifier;
import dev.millrace.internal.copy.Backup;
import dev.millrace.internal.store.Stores;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.EpochClock;
import org.jspecify.annotations.Nullable;

/**
 * A directory of streams, shared by every process on the machine that opens it. Thread-safe.
 *
 * <p>The JVM needs {@code --add-opens java.base/jdk.internal.misc=ALL-UNNAMED}. Never open, read or copy the store's
 * {@code lock} file from a process that has the store open: closing it would drop that process's roles.
 */
public interface StreamStore extends AutoCloseable {
    /**
     * Opens the store in {@code directory}, creating it if the directory is absent or empty. A store of an earlier release is upgraded
     * first, for good.
     *
     * @throws MillraceException with {@code OLDER_FORMAT} if such a store has over 1 GiB: run {@code millrace upgrade}
     * @throws RoleHeldException if a process of an earlier release has it open
     */
    static StreamStore open(Path directory) {
        return open(directory, StoreOptions.defaults());
    }

    /** As {@link #open(Path)}, with options. */
    static StreamStore open(Path directory, StoreOptions options) {
        return Stores.open(directory, options, false);
    }

    /** Opens an existing store to look at it. Nothing in it is created or changed, so a store of an earlier release is refused. */
    static StreamStore openReadOnly(Path directory) {
        return Stores.open(directory, StoreOptions.defaults(), true);
    }

    /**
     * Checks every checksum, index, lane and pending list of a store, and reports up to 100 problems for each file. It
     * changes nothing, and the store may be in use. A torn tail that was never synced is no problem: recovery cuts it.
     */
    static Verification verify(Path directory) {
        return Verifier.verify(directory);
    }

    /**
     * Copies all that is sound of the store {@code from} into a new one, with the same identities and ordinals, and reports the
     * rest. A lost entry counts as deleted, a damaged group delivers again what is in doubt, and what has lost its name is called
     * {@code salvaged-N}. A sound store that is in use gets a {@link #backup}. Otherwise the original is only read.
     *
     * @throws IllegalArgumentException if {@code to} is inside {@code from}, or is neither absent nor empty
     * @throws RoleHeldException if the store is damaged and in use, or is opened meanwhile
     */
    static Verification salvage(Path from, Path to) {
        return Salvager.salvage(from, to);
    }

    /**
     * Copies a store that may be in use, as a power loss at one moment would leave it, but with all that was committed before the call. The copy
     * of a cluster's store is an ordinary one. Creating and deleting, and other syncs, wait while the newest files are copied.
     *
     * @throws IllegalArgumentException if {@code to} is inside {@code from}, or is neither absent nor empty
     */
    static void backup(Path from, Path to) {
        Stores.requireCurrent(from);
        Backup.run(from, to);
    }

    /**
     * Takes a store of an earlier release, of any size, to the current format. If it is cut short, call it again.
     *
     * @param to an empty or absent directory for the upgraded store, which leaves the original alone; null to upgrade in place
     * @param progress is told of each step, in words
     * @return the damage that it met in the old files; empty if there was nothing to upgrade
     * @throws RoleHeldException with nothing changed, while a process of an earlier release has the store open
     */
    static Optional<List<Verification.Problem>> upgrade(Path directory, @Nullable Path to, Consumer<String> progress) {
        return Stores.upgrade(directory, to, progress);
    }

    /** The store's directory. */
    Path directory();

    /** The clock that this instance takes IDs and delivery times from, with its guard if that is on. */
    EpochClock clock();

    /** The latest step that the {@link StoreOptions#withClockGuard clock guard} has met, in any process. */
    Optional<ClockStep> lastClockStep();

    /** The state of this machine's node; empty unless the store belongs to a cluster. It reads shared memory, and probes one lock. */
    Optional<ClusterStatus> cluster();

    /**
     * In a cluster, returns once this machine has every change that was confirmed on any before, with those to the groups of these
     * streams. It takes a commit. Outside a cluster it does nothing.
     *
     * @throws MillraceException with {@code UNAVAILABLE} if there is no majority to ask
     */
    void awaitCurrent(Collection<Name> streams);

    /** The bytes that new entries may still take: the file system's free space, less a margin for consumers. */
    long freeBytes();

    /** Whether the store is on tmpfs or ramfs, where nothing survives a power loss. */
    boolean isInMemory();

    /**
     * The stream of this name, created with {@code settings} if it is absent. One that exists keeps its own.
     *
     * @throws IllegalStateException if it lacks {@code noDelete}, {@code keepUnacknowledged} or a {@code maxBacklog} that {@code settings} turn on
     */
    MappedStream stream(Name name, StreamSettings settings);

    /** The stream of this name, created if it is absent. */
    default MappedStream stream(Name name) {
        return stream(name, StreamSettings.defaults());
    }

    /** The stream of this name, created if it is absent. */
    default MappedStream stream(String name) {
        return stream(Name.of(name));
    }

    /** The stream of this name, if there is one. */
    Optional<MappedStream> findStream(Name name);

    /** The stream of this name, if there is one. */
    default Optional<MappedStream> findStream(String name) {
        return findStream(Name.of(name));
    }

    /** The names of all streams, in order. */
    List<Name> streamNames();

    /** Walks the names of the streams a few at a time, as {@link Values#scan} does its keys. It leaves out those that have expired. */
    long scanStreamNames(long cursor, int count, Collection<Name> found);

    /**
     * Deletes a stream with its groups and lanes; false if there is none. Its handles then throw {@code DELETED}. That is as durable as an entry,
     * and the housekeeper may be the one to remove its files.
     */
    boolean deleteStream(Name name);

    /** Renames a stream, deleting any other named {@code to}; false if there is no {@code from}. Handles and dead letters follow it. */
    boolean renameStream(Name from, Name to);

    /**
     * Reads up to {@code count} entries above the given ID from each stream, waiting up to {@code timeout} for the first.
     * Streams that are absent or have nothing are left out.
     */
    Map<Name, List<Entry>> read(Map<Name, StreamId> after, int count, Duration timeout);

    /** Begins to describe the store's stage of this name, which may have several inputs and outputs, state and timers. */
    StageBuilder stage(Name name);

    /** As {@link #stage(Name)}. */
    default StageBuilder stage(String name) {
        return stage(Name.of(name));
    }

    /** A way for one thread to wait for an append to any of these streams of this store. Close it. */
    Doorbell doorbell(Collection<MappedStream> streams);

    /**
     * Has the JVM compile the hot paths and the housekeeping, by running them on a scratch store in {@code /dev/shm} that it
     * then removes. This store is not touched, but its clock is read. It takes some seconds and all of a core, so call it once,
     * before the open. An interrupt ends it early.
     */
    void warmUp();

    /** Makes all that is committed, in the streams that this instance has used, survive a power loss. */
    void sync();

    /** A new sequencer for every stream that has producers, now or later. */
    Sequencer sequencer();

    /** What keeps the entries of any C producer from its stream, apart from there being no writer or sequencer. */
    List<InboxProblem> inboxProblems();

    /** The agent that does the file work, for a store opened with {@link StoreOptions#withCallerHousekeeping}. */
    Agent housekeeper();

    /** Syncs, gives up every role and stops the store's threads. Any later use of it or its handles throws. */
    @Override
    void close();

    /** Deletes those of these streams that exist, with at most one flush, and returns how many. If any is protected, none is deleted. */
    int deleteStreams(Collection<Name> names);

    /** As {@link #renameStream}, but false, with nothing changed, if the name is taken. */
    boolean renameStreamIfAbsent(Name from, Name to);

    /** The store's key-value table. Its keys are apart from the streams' names. */
    Values values();

    /**
     * A new, empty transaction.
     *
     * @throws MillraceException with {@code CLUSTERED} in a cluster
     */
    StoreTransaction transaction();
}
