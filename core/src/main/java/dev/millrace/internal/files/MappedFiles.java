package dev.millrace.internal.files;

import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.Mappings;
import dev.millrace.internal.offheap.RefCounted;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The ranked files of one kind that this process has mapped. Finding one takes no lock and allocates nothing. The set
 * keeps a reference to each, so that unmapping falls to whoever sweeps it and not to a hot thread.
 */
public final class MappedFiles<T extends MappedFiles.Member> {
    // Adding one copies the list.
    private static final int CROWDED = 4096;

    /** A mapped file with a rank. */
    public abstract static class Member extends RefCounted {
        private final long rank;
        private final MappedRegion region;

        protected Member(long rank, MappedRegion region) {
            this.rank = rank;
            this.region = region;
        }

        public final long rank() {
            return rank;
        }

        public final MappedRegion region() {
            return region;
        }

        @Override
        protected final void free() {
            region.close();
        }
    }

    private volatile List<T> sorted = new ArrayList<>();

    // No longer to be found, but still in use.
    private final List<T> outdated = new ArrayList<>();

    /** The file with a reference that the caller must close; null if it is not mapped. */
    public @Nullable T pin(long rank) {
        List<T> files = sorted;
        int index = search(files, rank);
        return index >= 0 && files.get(index).tryRetain() ? files.get(index) : null;
    }

    public boolean contains(long rank) {
        return search(sorted, rank) >= 0;
    }

    /** Takes over a newly mapped file, and pins it or the one that another thread added first. */
    public synchronized T addAndPin(T file) {
        T present = pin(file.rank());
        if (present != null) {
            file.close();
            return present;
        }
        if (sorted.size() >= CROWDED || Mappings.areCrowded()) {
            remove(RefCounted::closeIfUnshared);
        }
        List<T> files = new ArrayList<>(sorted);
        files.add(-1 - search(files, file.rank()), file);
        file.retain();
        sorted = files;
        return file;
    }

    /** Stops handing out the files that match, and unmaps all such that nobody uses any more. */
    public synchronized void forget(Predicate<T> isOutdated) {
        remove(file -> isOutdated.test(file) && outdated.add(file));
        outdated.removeIf(RefCounted::closeIfUnshared);
    }

    /** Unmaps the files below {@code keepFrom} that nobody has used since the previous call. */
    public synchronized void closeIdle(long keepFrom) {
        remove(file -> file.rank() < keepFrom && file.closeIfIdle());
    }

    public synchronized void closeAll() {
        forget(file -> true);
        outdated.forEach(RefCounted::close);
        outdated.clear();
    }

    private void remove(Predicate<T> removes) {
        List<T> kept = new ArrayList<>(sorted.size());
        for (T file : sorted) {
            if (!removes.test(file)) {
                kept.add(file);
            }
        }
        sorted = kept;
    }

    private static int search(List<? extends Member> files, long rank) {
        int lowest = 0;
        int highest = files.size() - 1;
        while (lowest <= highest) {
            int middle = (lowest + highest) >>> 1;
            long found = files.get(middle).rank();
            if (found == rank) {
                return middle;
            } else if (found < rank) {
                lowest = middle + 1;
            } else {
                highest = middle - 1;
            }
        }
        return -1 - lowest;
    }
}
