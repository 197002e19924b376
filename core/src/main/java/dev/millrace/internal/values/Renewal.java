package dev.millrace.internal.values;

import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.StoreHeader;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Replaces the values' file: copies what is live to a new one, then the changes that were made meanwhile, seals the old one, and names the
 * new one in the store's header by CAS. Several processes may race to. Thread-safe.
 */
final class Renewal {
    static final long MOST_LIVE_BYTES = 256 << 20;
    static final int SMALLEST_BYTES = 256 << 10;

    private static final int GENERATION_SHIFT = 24;
    // So much can be copied and flushed while changes wait.
    private static final int FEW_BYTES = 128 << 10;
    private static final long POLL_NS = TimeUnit.MICROSECONDS.toNanos(50);
    private static final int BYTES_PER_POLL = 32 << 10;

    /** The time of a change, by which values have expired, and its stamp. With a stamp of 0 the new file has none. */
    record Moment(long nowMillis, long stamp) {}

    private final StoreContext store;

    Renewal(StoreContext store) {
        this.store = store;
    }

    long currentId() {
        return store.header().buffer().getLongVolatile(StoreHeader.VALUES_OFFSET);
    }

    /** The capacity to which the file may grow and still leave room for its own copy. */
    long largestAfter(ValueFile file) {
        store.space().keepForValues(file.fileBytes());
        // A fifth of a file is its index.
        return file.capacity() + Math.max(0, store.space().room(true)) / 5 * 2;
    }

    private static long capacityFor(long liveBytes) {
        return liveBytes + Math.min(liveBytes, MOST_LIVE_BYTES / 4) + SMALLEST_BYTES;
    }

    /** While others go on changing values. On a disk that is nearly full it does nothing. */
    synchronized void renewAhead(Moment moment) {
        try (ValueFile old = ValueFile.open(store, currentId())) {
            if (old != null && !old.catchUp() && old.hasLessThan(2) && !old.isBeingRenewed()) {
                long left = Math.max(0, old.capacity() - old.reserved());
                if (capacityFor(old.storedBytes()) + left <= largestAfter(old)) {
                    old.announceRenewal();
                    replace(old.id(), old, left, moment);
                }
            }
        }
    }

    /** For one who cannot go on in this file. Returns false if another has replaced it. */
    boolean renew(long id, Moment moment) {
        try (ValueFile old = id == 0 || id != currentId() ? null : ValueFile.open(store, id)) {
            // It waits for about as long as a copy of its own would take, since the other may be paused or dead.
            long polls = old != null && old.isBeingRenewed() ? old.capacity() / BYTES_PER_POLL : 0;
            for (; polls > 0 && id == currentId(); polls--) {
                LockSupport.parkNanos(POLL_NS);
            }
            return id == currentId() && sealAndReplace(id, old, moment);
        }
    }

    private synchronized boolean sealAndReplace(long id, @Nullable ValueFile old, Moment moment) {
        if (id != currentId()) {
            return false;
        }
        if (old != null) {
            old.seal();
        }
        replace(id, old, 0, moment);
        return true;
    }

    private void replace(long id, @Nullable ValueFile old, long bytesLeft, Moment moment) {
        // A record at or beyond this place is linked after the last one that is known now, and is copied in its turn.
        int last = old == null ? 0 : old.last();
        long fresh = old == null || bytesLeft == 0 ? Long.MAX_VALUE : old.reserved();
        long live = old == null ? 0 : old.sumOfLive(moment.nowMillis, place -> place < fresh ? old.spaceOf(place) : 0);
        long wanted = capacityFor(live) + bytesLeft;
        // It is never refused, since this may be a deletion. Room for the largest record keeps it from coming straight
        // back.
        long allowed = Math.max(old == null ? wanted : largestAfter(old), live + ValueFile.MOST_RECORD_BYTES);
        long next = ((id >>> GENERATION_SHIFT) + 1) << GENERATION_SHIFT
                | ThreadLocalRandom.current().nextInt(1 << GENERATION_SHIFT);
        // An earlier change that was refused must not be tried again, now that what has expired since is gone.
        long reached = moment.stamp == 0 ? 0 : Math.max(moment.stamp - 1, old == null ? 0 : old.stamp());
        try (ValueFile file = ValueFile.create(store, next, Math.min(wanted, allowed), old, reached)) {
            if (file == null) {
                return;
            }
            store.flusher().flush(store.directory());
            if (old != null) {
                old.forEachLive(moment.nowMillis, place -> {
                    if (place < fresh) {
                        file.copy(old, place, false);
                    }
                });
                copyChanges(old, last, file);
            }
            store.journal().flush();
            file.flushCopies();
            if (file.reserved() <= file.capacity()) {
                store.header().buffer().compareAndSetLong(StoreHeader.VALUES_OFFSET, id, next);
            }
        } finally {
            removeAllButCurrent(next);
        }
    }

    private static void copyChanges(ValueFile old, int after, ValueFile file) {
        int last = after;
        for (long copied = Long.MAX_VALUE; copied > FEW_BYTES && !old.catchUp(); last = old.last()) {
            file.flushCopies();
            old.catchUp();
            copied = file.copyAfter(old, last);
        }
        old.seal();
        file.copyAfter(old, last);
    }

    private void removeAllButCurrent(long own) {
        long current = currentId();
        store.flusher().flush(store.header());
        store.disk().list(store.directory()).stream()
                .filter(name -> name.startsWith(ValueFile.PREFIX) && name.matches(ValueFile.PREFIX + "[0-9]{1,18}"))
                .map(name -> Long.parseLong(name.substring(ValueFile.PREFIX.length())))
                .filter(other -> other != current
                        && (other == own || other >>> GENERATION_SHIFT <= current >>> GENERATION_SHIFT))
                .forEach(other -> store.disk().delete(ValueFile.pathOf(store, other)));
    }
}
