package dev.millrace.internal.files;

import dev.millrace.MillraceException;
import dev.millrace.StoreFullException;
import dev.millrace.internal.offheap.MappedRegion;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * The room on a store's file system. New work stops at a margin, so that a full store can still drain.
 *
 * <pre>
 * who                                                                        must leave free
 * new work: appends, producers, schedulers, new streams                      the margin, and room to copy values and kept entries
 * draining, which passes on what the store has: stages, due entries,         a quarter of the margin, and that room
 *   sequencing, dead letters, and the values that consumers set
 * a stage's snapshot, without which it cannot let go of its inputs           that room
 * settling: delivering, acknowledging, trimming, packing, deleting values    nothing
 * </pre>
 */
public final class Space {
    private static final Set<String> IN_MEMORY = Set.of("tmpfs", "ramfs");
    private static final Pattern NETWORKED =
            Pattern.compile("nfs4?|cifs|smb3|smbfs|9p|afs|ceph|lustre|gpfs|autofs|virtiofs|vboxsf|prl_fs|fakeowner");
    // Anyone can write one that reaches another machine, so all count as that but those that are known not to.
    private static final Pattern NETWORKED_FUSE =
            Pattern.compile("fuse(?!blk$|\\.(fuse-overlayfs|bindfs|gocryptfs|encfs|mergerfs)$).*");
    private static final long LARGEST_MARGIN = 64 << 20;

    private final Path directory;
    private final FileStore fileStore;
    private final long totalBytes;
    private final Mount mount;
    private final boolean inMemory;
    private volatile long valuesBytes;
    private final AtomicLong keptBytes = new AtomicLong();
    // The bytes of the margin that each must leave.
    private final Map<Thread, Long> drainers = new ConcurrentHashMap<>();

    public Space(Path directory) {
        this.directory = directory;
        try {
            fileStore = Files.getFileStore(directory);
            totalBytes = fileStore.getTotalSpace();
            mount = Mount.of(directory);
        } catch (IOException e) {
            throw Failures.ofIo(directory, "find the file system of", directory, e);
        }
        inMemory = IN_MEMORY.contains(mount.type());
    }

    public void requireLocal() {
        if (NETWORKED.matcher(mount.type()).matches()
                || NETWORKED_FUSE.matcher(mount.type()).matches()) {
            throw new MillraceException(
                    MillraceException.Reason.UNSUPPORTED_PLATFORM,
                    ("%s is on a network file system (%s), where machines do not share mapped pages and locks can be"
                                    + " lost. Use a local directory, or StoreOptions.withNetworkFileSystem if only one"
                                    + " machine will ever open it.")
                            .formatted(directory, mount.type()));
        }
    }

    /** Runs work that counts as draining, whatever it appends or creates on this thread. */
    public <T> T draining(Supplier<T> work) {
        return leaving(margin() / 4, work);
    }

    /** As {@link #draining}, for the work that lets go of what has been drained. The rest may have used up their share. */
    public <T> T releasing(Supplier<T> work) {
        return leaving(0, work);
    }

    private <T> T leaving(long bytes, Supplier<T> work) {
        boolean outermost = drainers.putIfAbsent(Thread.currentThread(), bytes) == null;
        try {
            return work.get();
        } finally {
            if (outermost) {
                drainers.remove(Thread.currentThread());
            }
        }
    }

    public boolean isDraining() {
        return drainers.containsKey(Thread.currentThread());
    }

    /** The bytes that this thread's new files may take. */
    public long roomForEntries() {
        return room(isDraining());
    }

    public long room(boolean forDraining) {
        // A file system with no size, such as ramfs, reports zeros.
        if (totalBytes == 0) {
            return Long.MAX_VALUE;
        }
        long left = forDraining ? drainers.getOrDefault(Thread.currentThread(), margin() / 4) : margin();
        try {
            return fileStore.getUsableSpace() - left - valuesBytes - keptBytes.get();
        } catch (IOException e) {
            throw Failures.ofIo(directory, "measure", directory, e);
        }
    }

    /** Keeps room for a copy of the values' file, which has this size. Deleting a value may need one. */
    public void keepForValues(long bytes) {
        valuesBytes = bytes;
    }

    /** Keeps this much more room, or less, for a copy of a stream's kept entries. A trim frees nothing without one. */
    public void keepForLatest(long moreBytes) {
        keptBytes.addAndGet(moreBytes);
    }

    public Mount mount() {
        return mount;
    }

    public StoreFullException full(long neededBytes) {
        return new StoreFullException(directory, neededBytes, Math.max(0, roomForEntries()));
    }

    /** Whether files that are no longer needed should go now, and not at the next sync. */
    public boolean isShort() {
        return wouldBeShortWith(0);
    }

    public boolean wouldBeShortWith(long moreBytes) {
        return roomForEntries() - moreBytes < 2 * margin();
    }

    /** A segment size that leaves trimming something to give back on a small file system. */
    public long largestUsefulSegment() {
        return totalBytes == 0 ? Long.MAX_VALUE : Long.highestOneBit(totalBytes / 16);
    }

    /** Whether flushing costs, and achieves, nothing. */
    public boolean isInMemory() {
        return inMemory;
    }

    /** Takes the faults of writing to a new file now. */
    public void touchForWriting(MappedRegion region) {
        // On tmpfs a read fault maps sixteen pages at once, but only a store marks a page dirty.
        if (inMemory) {
            region.touchForReading(0, region.buffer().capacity());
        }
        region.touchForWriting(0, region.buffer().capacity());
    }

    public long margin() {
        return Math.min(LARGEST_MARGIN, totalBytes / 8);
    }
}
