package dev.millrace.internal.platform;

import dev.millrace.MillraceException;
import dev.millrace.StoreOptions;
import dev.millrace.SyncMode;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.LockFile;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.UnsafeBuffer;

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
    private final ChoreQueue promptChores = new ChoreQueue();
    private final ChoreQueue slowChores = new ChoreQueue();
    private final OpenHandles handles = new OpenHandles();
    private final Presence presence;
    private long staleIncarnation = -1;
    private volatile int ticks;
    private volatile long flushedNames;

    private StoreContext(Path directory, StoreOptions options, boolean readOnly, Space space, MappedRegion header) {
        this.directory = directory;
        this.options = options;
        this.readOnly = readOnly;
        this.space = space;
        this.header = header;
        this.format = new StoreFormat(directory, header);
        this.disk = StoreDirectory.disk(directory, readOnly, FileHeader.fact(header.buffer(), 0) != 0);
        Path lock = directory.resolve(StoreDirectory.LOCK_FILE_NAME);
        try {
            lockFile = LockFile.open(lock);
        } catch (IOException e) {
            header.close();
            throw Failures.ofIo(directory, "open", lock, e);
        }
        presence = presenceOf(0);
    }

    public static StoreContext open(Path path, StoreOptions options, boolean readOnly) {
        Path directory = path.toAbsolutePath();
        StoreDirectory.ensure(directory, options, !readOnly && options.createIfAbsent());
        Space space = new Space(directory);
        if (!options.networkFileSystem()) {
            space.requireLocal();
        }
        Path headerFile = directory.resolve(StoreHeader.FILE_NAME);
        MappedRegion header = FileHeader.STORE.map(StoreDirectory.disk(directory, readOnly, false), headerFile);
        if (header == null) {
            throw Failures.missing(headerFile);
        }
        StoreContext store = new StoreContext(directory, options, readOnly, space, header);
        try {
            store.format.requireKnown();
            store.join();
            return store;
        } catch (RuntimeException e) {
            store.close();
            throw e;
        }
    }

    /**
     * Starts a new incarnation if this is the first opening since a reboot or a copy; each stream is then recovered when it
     * is first used. The token alone does not decide, because some containers make up a boot ID of their own.
     */
    private void join() {
        long token = StoreDirectory.bootToken(directory);
        UnsafeBuffer words = header.buffer();
        if (readOnly) {
            long incarnation = words.getLongVolatile(StoreHeader.INCARNATION_OFFSET);
            if (isFirstSinceBoot(token)) {
                staleIncarnation = incarnation;
            }
        } else if (words.getLongVolatile(StoreHeader.BOOT_TOKEN_OFFSET) == token) {
            presence.announce();
        } else {
            role(
                            0,
                            StoreHeader.OPENING_LOCK_INDEX,
                            words,
                            StoreHeader.OPENING_LOCK_OFFSET,
                            () -> "lock for opening the store")
                    .run(() -> {
                        if (isFirstSinceBoot(token)) {
                            flushOwnName();
                            // Random, since a counter could repeat a value that a lost page of this file had reached.
                            words.putLongVolatile(
                                    StoreHeader.INCARNATION_OFFSET,
                                    ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE));
                            words.putLongVolatile(StoreHeader.BOOT_TOKEN_OFFSET, token);
                        }
                        presence.announce();
                    });
        }
    }

    // Here and not at creation, because the creator may have died first.
    private void flushOwnName() {
        flush(directory);
        Path parent = directory.getParent();
        if (parent != null && Files.isReadable(parent)) {
            flush(parent);
        }
    }

    private boolean isFirstSinceBoot(long token) {
        return header.buffer().getLongVolatile(StoreHeader.BOOT_TOKEN_OFFSET) != token && !presence.isAnyonePresent();
    }

    public Presence presenceOf(long owner) {
        return new Presence(lockFile, owner, options.lockTimeout(), directory);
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

    /** Changes every few milliseconds while the housekeeper runs: a free way to learn that the clock needs reading. */
    public int ticks() {
        return ticks;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the housekeeper ticks.
    public void tick() {
        ticks++;
    }

    /** Whether changes are flushed, so that they survive a power loss. */
    public boolean syncs() {
        return options.syncMode() != SyncMode.NEVER;
    }

    /** Whether flushing does anything here. */
    public boolean flushes() {
        return syncs() && !space.isInMemory();
    }

    /** Flushes a file or directory, if this store syncs. */
    public void flush(Path path) {
        if (flushes()) {
            disk.flush(path);
        }
    }

    /** Makes sure that the names in the catalogue are on the device, since whoever added one may have died first. */
    public void flushNames() {
        long names = header.buffer().getLongVolatile(StoreHeader.CATALOGUE_OFFSET);
        if (names != flushedNames) {
            flush(header);
            flushedNames = names;
        }
    }

    /** Flushes a mapped file, if this store syncs. */
    public void flush(MappedRegion region) {
        flush(region, 0, region.buffer().capacity());
    }

    /**
     * Flushes the start of a new file, and its last page. With delayed allocation, a file's length on the device grows
     * only as far as what has been written back.
     */
    public void flushStart(MappedRegion region, int length) {
        flush(region, 0, length);
        flush(region, region.buffer().capacity() - 1, 1);
    }

    public void flush(MappedRegion region, int offset, int length) {
        if (flushes()) {
            region.force(offset, length);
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

    public OpenHandles handles() {
        return handles;
    }

    public boolean isClosed() {
        return handles.isClosed();
    }

    public void requireOpen() {
        if (isClosed()) {
            throw Failures.closed("store");
        }
    }

    @Override
    protected void free() {
        presence.withdraw();
        lockFile.close();
        header.close();
    }
}
