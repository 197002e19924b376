package dev.millrace.internal.clock;

import dev.millrace.internal.offheap.RefCounted;
import java.util.function.LongUnaryOperator;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.EpochClock;

/**
 * A member's own clock, held close to the time that its cluster has agreed on. Thread-safe.
 *
 * <pre>
 * 0  the store's incarnation and the node's time namespace, for which the next word holds
 * 8  offset: the cluster's time less the monotonic clock, ms
 * </pre>
 *
 * <p>Owner: the node. Both words are volatile, and the offset is stored first.
 */
public final class ClusterClock implements EpochClock {
    /** In place of an offset, until the node has heard from a majority. */
    public static final long UNKNOWN = Long.MIN_VALUE;

    static final int BYTES = 16;

    private static final int OFFSET = 8;
    private static final long TOLERANCE_MS = 250;
    // A reading this soon after one that was close enough needs no check, so a hot path reads one clock and not two.
    private static final long TRUSTED_MS = 50;
    private static final long NOTHING_TRUSTED = Long.MIN_VALUE / 2;

    private final EpochClock source;
    private final AtomicBuffer words;
    private final long era;
    private final RefCounted owner;
    private volatile long trustedFrom = NOTHING_TRUSTED;

    /** {@code owner} keeps the words mapped. */
    ClusterClock(EpochClock source, AtomicBuffer words, long incarnation, RefCounted owner) {
        this.source = source;
        this.words = words;
        this.era = incarnation ^ GuardedClock.timeline();
        this.owner = owner;
    }

    @Override
    public long time() {
        long own = source.time();
        if (Long.compareUnsigned(own - trustedFrom, TRUSTED_MS) < 0) {
            return own;
        }
        long offset = offset();
        long agreed = offset == UNKNOWN ? own : GuardedClock.monotonicMillis() + offset;
        long time = Math.max(agreed - TOLERANCE_MS, Math.min(own, agreed + TOLERANCE_MS));
        trustedFrom = time == own ? own : NOTHING_TRUSTED;
        return time;
    }

    /** What this machine's clock says, right or wrong. */
    public long ownTime() {
        return source.time();
    }

    public long offset() {
        if (!owner.tryRetain()) {
            return UNKNOWN;
        }
        try (owner) {
            return words.getLongVolatile(0) == era ? words.getLongVolatile(OFFSET) : UNKNOWN;
        }
    }

    public synchronized void changeOffset(LongUnaryOperator change) {
        long offset = change.applyAsLong(offset());
        if (offset != UNKNOWN && owner.tryRetain()) {
            try (owner) {
                words.putLongVolatile(OFFSET, offset);
                words.putLongVolatile(0, era);
            }
            trustedFrom = NOTHING_TRUSTED;
        }
    }

    /** The log's time never goes back, whatever the clocks say. */
    public void keepUpWith(long loggedMillis) {
        changeOffset(offset -> offset == UNKNOWN
                ? offset
                : Math.max(offset, loggedMillis - TOLERANCE_MS - GuardedClock.monotonicMillis()));
    }
}
