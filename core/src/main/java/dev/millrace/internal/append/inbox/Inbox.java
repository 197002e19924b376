package dev.millrace.internal.append.inbox;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.RoleHolder;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.locks.LockFiles;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.offheap.kernel.LockFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One mapped inbox. It stands in for its lane's log, and the lane keeps the numbers. Thread-safe. */
public final class Inbox implements AutoCloseable {
    public static final String FILE_NAME = "inbox";
    // A sync is worth it once this part of the ring has been drained.
    private static final int CROWDED_SHARE = 4;

    /** The sound records above some number. The {@code problem} is what is wrong after them, if anything. */
    public record Contents(
            long lastNumber, long count, @Nullable String problem) {}

    private final InboxFile file;
    private final InboxReader spare;
    // Where this process's drainer last stopped.
    private final AtomicLong drainedTo = new AtomicLong();
    private final AtomicLong drainedEpoch = new AtomicLong(-1);
    private long syncAskedAt;

    private Inbox(InboxFile file) {
        this.file = file;
        this.spare = new InboxReader(file);
    }

    /** Null if there is none. */
    public static @Nullable Inbox open(StoreContext store, Path path) {
        MappedRegion region =
                Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS) ? FileHeader.INBOX.map(store.disk(), path) : null;
        try {
            return region == null ? null : new Inbox(new InboxFile(store, region));
        } catch (RuntimeException e) {
            if (region != null) {
                region.close();
            }
            throw e;
        }
    }

    /** Makes its producer's next commit fail, however damaged the file is. */
    public static void markRemoved(StoreContext store, Path path) {
        try (MappedRegion region = Files.isRegularFile(path) ? store.disk().map(path) : null) {
            if (region != null && region.buffer().capacity() >= MappedRegion.PAGE_BYTES) {
                region.buffer().putLongVolatile(InboxFile.REMOVED, 1);
            }
        }
    }

    /** Does nothing if there is none, or it is too damaged to open. */
    public static void use(StoreContext store, Path path, DamageLog damage, Consumer<Inbox> action) {
        try (Inbox inbox = damage.read(path, () -> open(store, path))) {
            if (inbox != null) {
                action.accept(inbox);
            }
        }
    }

    public Path path() {
        return file.region.path();
    }

    /** The stream's name when the inbox was made. */
    public Name stream() {
        return file.stream;
    }

    public Name producer() {
        return file.producer;
    }

    public boolean hasBeenOpened() {
        return file.epoch() != 0;
    }

    /** For the drainer, which calls {@link #noteProgress} after each turn. */
    public InboxReader readerAfter(long number) {
        return new InboxReader(file).seekAfter(number);
    }

    /** Asks for a sync as the ring fills, since only that frees it. */
    public void noteProgress(InboxReader drainer, Upkeep stream) {
        // Only hints, so no order is needed.
        drainedTo.setOpaque(drainer.position());
        drainedEpoch.setOpaque(drainer.epoch());
        if (Math.abs(drainer.position() - syncAskedAt) > file.capacity / CROWDED_SHARE) {
            syncAskedAt = drainer.position();
            stream.requestTidying();
        }
    }

    /** Whether this process's drainer may have something to take. */
    public boolean hasWaiting() {
        return file.epoch() != drainedEpoch.get()
                || file.start() > drainedTo.get()
                || file.headAt(drainedTo.get()) != 0;
    }

    public boolean isCrowded() {
        return drainedTo.get() - file.start() > file.capacity / CROWDED_SHARE;
    }

    public synchronized Contents contentsAfter(long number) {
        long last = 0;
        long count = 0;
        try {
            long tail = file.words.getLongVolatile(InboxFile.TAIL);
            for (spare.seekAfter(number); spare.load(); spare.advance(), count++) {
                last = spare.node().sequence();
            }
            if (spare.position() < Math.min(tail, file.words.getLongVolatile(InboxFile.TAIL)) && !file.mayBeTorn()) {
                throw file.badRecord(spare.position(), "is missing");
            }
            return new Contents(last, count, null);
        } catch (MillraceException e) {
            return new Contents(last, count, e.getMessage());
        }
    }

    public void check(DamageLog damage) {
        if (contentsAfter(0).problem() != null) {
            damage.report(path(), 0, "a record is not sound, so it and those after it cannot be drained");
        }
    }

    /** Whether {@link #freeUpTo} has anything to do. */
    public synchronized boolean canFreeUpTo(long number) {
        return InboxFile.wordOf(positionAfter(number)) != file.words.getLongVolatile(InboxFile.RELEASED);
    }

    /** Under the stream's sync lock, for a number that is synced there. Returns whether it freed anything. */
    public synchronized boolean freeUpTo(long number) {
        long word = InboxFile.wordOf(positionAfter(number));
        boolean frees = word != file.words.getLongVolatile(InboxFile.RELEASED) && tryMoveStart(word, number);
        if (frees) {
            file.store.flusher().flush(file.region, 0, MappedRegion.PAGE_BYTES);
            // Release: pairs with the acquire in mr_position.
            file.words.putLongRelease(InboxFile.RELEASED, word);
        }
        return frees;
    }

    /** False if a producer is opening, or has opened since the walk. It may cut the ring behind the new start. */
    private boolean tryMoveStart(long word, long number) {
        if (!Files.exists(path())) {
            return false;
        }
        try (LockFile locks = LockFiles.open(file.store.directory(), path(), false)) {
            if (locks.tryLock(InboxFile.START, 1) == null || file.epoch() != spare.epoch()) {
                return false;
            }
            file.words.putLongVolatile(InboxFile.FREED_NUMBER, number);
            // Pairs with the acquire in mr_position. A producer that finds no record after this start has that number
            // to go on from.
            file.words.putLongVolatile(InboxFile.START, word);
            return true;
        }
    }

    private long positionAfter(long number) {
        spare.seekAfter(number);
        try {
            spare.load();
        } catch (MillraceException theDrainsToReport) {
            // What comes before it can go.
        }
        return spare.position();
    }

    public @Nullable RoleHolder holder() {
        try (LockFile locks = LockFile.open(path(), true)) {
            return roleIn(locks).holder();
        } catch (IOException hasJustLeft) {
            return null;
        }
    }

    /** Runs {@code action} while no producer can have it open. False, with nothing done, if the file has been deleted. */
    public boolean whileClosed(Runnable action) {
        if (!Files.exists(path())) {
            return false;
        }
        try (LockFile locks = LockFiles.open(file.store.directory(), path(), false)) {
            RoleLock.Held role = roleIn(locks).take(() -> {}, "Close it there first.");
            try (role) {
                action.run();
                return true;
            }
        }
    }

    private Role roleIn(LockFile locks) {
        return new Role(
                locks,
                0,
                0,
                file.words,
                InboxFile.HOLDER,
                file.store.options().lockTimeout(),
                () -> "producer '" + producer() + "'");
    }

    @Override
    public void close() {
        file.region.close();
    }
}
