package dev.millrace.internal.files;

import dev.millrace.MillraceException;
import dev.millrace.StoreFullException;
import dev.millrace.internal.offheap.MappedRegion;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** The room on a store's file system. Entries may not use a margin, so that consumers can still drain a full store. */
public final class Space {
    private static final Set<String> IN_MEMORY = Set.of("tmpfs", "ramfs");
    private static final Set<String> NETWORKED = Set.of(
            "nfs",
            "nfs4",
            "cifs",
            "smb3",
            "smbfs",
            "9p",
            "afs",
            "ceph",
            "lustre",
            "gpfs",
            "fuse.sshfs",
            "fuse.glusterfs",
            "autofs",
            "virtiofs",
            "vboxsf",
            "prl_fs",
            "fuse.vmhgfs-fuse",
            "fakeowner");
    private static final long LARGEST_MARGIN = 64 << 20;

    private final Path directory;
    private final FileStore fileStore;
    private final long totalBytes;
    private final Mount mount;
    private final boolean inMemory;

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
        if (NETWORKED.contains(mount.type())) {
            throw new MillraceException(
                    MillraceException.Reason.UNSUPPORTED_PLATFORM,
                    ("%s is on a network file system (%s), where machines do not share mapped pages and locks can be"
                                    + " lost. Use a local directory, or StoreOptions.withNetworkFileSystem if only one"
                                    + " machine will ever open it.")
                            .formatted(directory, mount.type()));
        }
    }

    /** The bytes that new segments may take. */
    public long roomForEntries() {
        // A file system with no size, such as ramfs, reports zeros.
        if (totalBytes == 0) {
            return Long.MAX_VALUE;
        }
        try {
            return fileStore.getUsableSpace() - margin();
        } catch (IOException e) {
            throw Failures.ofIo(directory, "measure", directory, e);
        }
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

    private long margin() {
        return Math.min(LARGEST_MARGIN, totalBytes / 8);
    }
}
