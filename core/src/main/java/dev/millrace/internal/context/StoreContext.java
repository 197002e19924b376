package dev.millrace.internal.context;

import dev.millrace.MillraceException;
import dev.millrace.StoreOptions;
import dev.millrace.SyncMode;
import dev.millrace.internal.bells.Bells;
import dev.millrace.internal.clock.StoreClock;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.Flusher;
import dev.millrace.internal.files.Space;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.files.StoreFormat;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.intent.Journal;
import dev.millrace.internal.locks.LockFiles;
import dev.millrace.internal.locks.Presence;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.kernel.LockFile;
import dev.millrace.internal.threads.ChoreQueue;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** One opening of a store, as the engine's parts see it. Each mapped stream holds a reference. */
public final class StoreContext extends RefCounted {

    private final Path directory;
    private final StoreOptions options;
    private final boolean readOnly;
    private final Space space;
    private final MappedRegion header;
    private final StoreFormat format;
    private final Disk disk;
    private final LockFile lockFile;
    private final LockFile presenceFile;
    private final ChoreQueue promptChores = new ChoreQueue();
    private final ChoreQueue slowChores = new ChoreQueue();
    private final ChoreQueue indexChores = new ChoreQueue();
    private final OpenHandles handles = new OpenHandles(promptChores);
    private final Presence presence;
    private final Flusher flusher;
    private final AtomicInteger crampedWriters = new AtomicInteger();
    private final Bells bells;
    private boolean clustered;
    private final List<AutoCloseable> dependants = new ArrayList<>();
    private @Nullable StoreClock clock;
    private @Nullable Journal journal;
    private long staleIncarnation = -1;
    private volatile int ticks;

    private StoreContext(Path directory, StoreOptions options, boolean readOnly, Space space, MappedRegion header) {
        this.directory = directory;
        this.options = options;
        this.readOnly = readOnly;
        this.space = space;
        this.header = header;
        this.format = new StoreFormat(directory, header);
        Disk files = StoreDirectory.disk(directory, readOnly, FileHeader.fact(header.buffer(), 0) != 0);
        this.disk = space.isInMemory() ? files.inMemory() : files;
        LockFile roles = null;
        try {
            roles = LockFiles.open(directory, directory.resolve(StoreDirectory.LOCK_FILE_NAME), readOnly);
            presenceFile = LockFiles.open(directory, header.path(), true);
        } catch (MillraceException e) {
            CloseHelper.closeAll(roles, header);
            throw e;
        }
        lockFile = roles;
        presence = presenceOf(0);
        bells = new Bells(directory, disk, lockFile, options.errorHandler());
        flusher = new Flusher(directory, disk, header, syncs(), space.isInMemory());
    }

    public static StoreContext open(Path path, StoreOptions options, boolean readOnly) {
        Path directory = path.toAbsolutePath();
        StoreDirectory.ensure(directory, options, !readOnly && options.createIfAbsent());
        Space space = new Space(directory);
        if (!options.networkFileSystem()) {
            space.requireLocal();
        }
        Path headerFile = directory.resolve(StoreHeader.FILE_NAME);
        MappedRegion header = FileHeader.STORE.mapExisting(StoreDirectory.disk(directory, readOnly, false), headerFile);
        StoreContext store = new StoreContext(directory, options, readOnly, space, header);
        try {
            store.format.requireKnown();
            store.join();
            return store;
        } catch (RuntimeException | Error e) {
            store.close();
            throw e;
        }
    }

    /**
     * Starts a new incarnation if this is the first opening since a reboot, a copy or a new mount; each stream is then
     * recovered when it is first used. The token alone does not decide, because some containers make up a boot ID of their own.
     */
    private void join() {
        long token = StoreDirectory.bootToken(directory);
        UnsafeBuffer words = header.buffer();
        Role opening = role(
                0,
                StoreHeader.OPENING_LOCK_INDEX,
                words,
                StoreHeader.OPENING_LOCK_OFFSET,
                () -> "lock for opening the store");
        long session = space.mount().session();
        if (readOnly) {
            long incarnation = words.getLongVolatile(StoreHeader.INCARNATION_OFFSET);
            if (mayHaveLostPages(token)) {
                staleIncarnation = incarnation;
            }
        } else if (words.getLongVolatile(StoreHeader.BOOT_TOKEN_OFFSET) == token
                && (session == 0 || words.getLongVolatile(StoreHeader.MOUNT_SESSION_OFFSET) == session)) {
            presence.announce();
        } else {
            opening.run(() -> {
                if (mayHaveLostPages(token)) {
                    flusher.flushOwnName();
                    // Random, since a counter could repeat a value that a lost page of this file had reached.
                    words.putLongVolatile(
                            StoreHeader.INCARNATION_OFFSET,
                            ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE));
                    words.putLongVolatile(StoreHeader.BOOT_TOKEN_OFFSET, token);
                }
                if (session != 0) {
                    words.putLongVolatile(StoreHeader.MOUNT_SESSION_OFFSET, session);
                }
                presence.announce();
            });
        }
        if (!readOnly && flusher.awaitsPromise()) {
            catalogueLock().run(flusher::promise);
        }
        // After it has announced itself, since a node marks the store and then looks for others.
        clustered = format.requires(StoreFormat.CLUSTER);
        clock = new StoreClock(options, words, incarnation(), clustered, readOnly ? null : opening, this);
        journal = new Journal(directory, disk, flusher, words, incarnation());
    }

    private boolean mayHaveLostPages(long token) {
        long recorded = header.buffer().getLongVolatile(StoreHeader.MOUNT_SESSION_OFFSET);
        long session = space.mount().session();
        boolean remounted = recorded != 0 && session != 0 && recorded != session;
        return (remounted || header.buffer().getLongVolatile(StoreHeader.BOOT_TOKEN_OFFSET) != token)
                && !presence.isAnyonePresent();
    }

    public Role catalogueLock() {
        return role(
                0,
                StoreHeader.CATALOGUE_LOCK_INDEX,
                header.buffer(),
                StoreHeader.CATALOGUE_LOCK_OFFSET,
                () -> "lock on the store's names");
    }

    public StoreClock time() {
        return Objects.requireNonNull(clock);
    }

    public Journal journal() {
        return Objects.requireNonNull(journal);
    }

    public long now() {
        return time().clock().time();
    }

    public Flusher flusher() {
        return flusher;
    }

    public Bells bells() {
        return bells;
    }

    public Presence presenceOf(long owner) {
        return new Presence(presenceFile, owner, directory);
    }

    /** What a stream records once it needs no recovery. No stream has it while a reboot has gone unnoticed. */
    public long incarnation() {
        long incarnation = header.buffer().getLongVolatile(StoreHeader.INCARNATION_OFFSET);
        return incarnation == staleIncarnation ? -1 : incarnation;
    }

    public Role role(long owner, int index, AtomicBuffer buffer, int offset, Supplier<String> description) {
        return new Role(lockFile, owner, index, buffer, offset, options.lockTimeout(), description);
    }

    public Path directory() {
        return directory;
    }

    public StoreOptions options() {
        return options;
    }

    public Disk disk() {
        return disk;
    }

    public Space space() {
        return space;
    }

    public StoreFormat format() {
        return format;
    }

    public MappedRegion header() {
        return header;
    }

    /** For work that a hot thread will soon be waiting for. It never flushes. */
    public ChoreQueue promptChores() {
        return promptChores;
    }

    /** For work that may wait for the disk. */
    public ChoreQueue slowChores() {
        return slowChores;
    }

    /** For indexing, which may take long, and must not wait for the disk. */
    public ChoreQueue indexChores() {
        return indexChores;
    }

    /** The writers that are in small segments, which a burst soon fills. */
    public AtomicInteger crampedWriters() {
        return crampedWriters;
    }

    /** About the ms at which the housekeeper last did a round: a free way to learn that the clock needs reading. */
    public int ticks() {
        return ticks;
    }

    public void tick(long nowNs) {
        ticks = (int) (nowNs >> 20);
    }

    /** Whether this process was asked to sync. */
    public boolean syncs() {
        return options.syncMode() != SyncMode.NEVER;
    }

    /** Whether only the cluster's log may change its streams. */
    public boolean isClustered() {
        return clustered;
    }

    /** Whether any other opening can change the store. */
    public boolean isShared() {
        presence.withdraw();
        try {
            return presence.isAnyonePresent();
        } finally {
            presence.announce();
        }
    }

    public boolean isReadOnly() {
        return readOnly;
    }

    public void requireWritable() {
        if (readOnly) {
            throw new MillraceException(
                    MillraceException.Reason.READ_ONLY,
                    "%s was opened read-only. Use StreamStore.open to change it.".formatted(directory));
        }
    }

    public void requireSyncing() {
        requireWritable();
        if (!syncs()) {
            throw new IllegalStateException(
                    "This store was opened with SyncMode.NEVER. Open it with ON_DEMAND to sync it.");
        }
    }

    /** For what any call may use, and so must outlast them all. */
    public void closeWith(AutoCloseable resource) {
        dependants.add(resource);
    }

    public OpenHandles handles() {
        return handles;
    }

    public boolean isClosed() {
        return handles.isClosed();
    }

    public void requireOpen() {
        if (isClosed()) {
            throw handles.closedError();
        }
    }

    /** Closes this opening if its files have lost their names, since what is written to them then goes nowhere. */
    public void requireDirectory() {
        if (flusher.isStoreGone()) {
            handles.closeAll(
                    ("The store %s was removed or moved while it was open, so it is closed. Open it again. On /dev/shm, set"
                                    + " RemoveIPC=no in logind.conf, or logind removes a user's files at the last logout.")
                            .formatted(directory));
            requireOpen();
        }
    }

    /**
     * For a read-only opening on overlayfs. When a writer first opens a file of the lower layer, the kernel makes a copy, and
     * a mapping of the original never changes again. That closes this opening.
     */
    public void requireCurrent(MappedRegion firstPage) {
        if (!readOnly || !space.mount().type().contains("overlay")) {
            return;
        }
        byte[] before = new byte[MappedRegion.PAGE_BYTES];
        byte[] after = new byte[MappedRegion.PAGE_BYTES];
        firstPage.buffer().getBytes(0, before);
        byte[] named = disk.read(firstPage.path(), 0, MappedRegion.PAGE_BYTES);
        firstPage.buffer().getBytes(0, after);
        if (named != null && Arrays.equals(before, after) && !Arrays.equals(before, named)) {
            handles.closeAll(
                    "A writer has moved %s to the upper layer of its overlay file system, where this read-only opening cannot follow. Open it again."
                            .formatted(directory));
            requireOpen();
        }
    }

    @Override
    protected void free() {
        CloseHelper.closeAll(dependants);
        bells.close();
        presenceFile.close();
        lockFile.close();
        header.close();
    }
}
