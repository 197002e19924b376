package dev.millrace.internal.log.file;

import dev.millrace.internal.threads.Words;
import org.agrona.concurrent.AtomicBuffer;

/**
 * The words of a {@link LogControl} that are about tombstones. Anyone changes them.
 *
 * <pre>
 * 0   highest tombstone       by CAS, before setting one
 * 8   highest deleted by ID   by CAS
 * 16  changes                 by adding one, before and after setting one
 * trail: for each of the latest 128 changes, its count's low 24 bits &lt;&lt; 40 | its segment's rank
 * </pre>
 */
public final class Deletions {
    public static final long UNKNOWN = -1;
    static final int TRAIL_LENGTH = 128;

    private static final int HIGHEST_DELETED = 8;
    private static final int CHANGES = 16;
    private static final int RANK_BITS = 40;

    private final AtomicBuffer words;
    private final int offset;
    private final int trailOffset;

    Deletions(AtomicBuffer words, int offset, int trailOffset) {
        this.words = words;
        this.offset = offset;
        this.trailOffset = trailOffset;
    }

    public long highestTombstone() {
        return words.getLongVolatile(offset);
    }

    public void raiseHighestTombstone(long ordinal) {
        Words.raise(words, offset, ordinal);
    }

    /** For recovery, after which the trail proves nothing. */
    public void recover(long highestTombstone) {
        words.putLongVolatile(offset, highestTombstone);
        words.getAndAddLong(offset + CHANGES, 2L * TRAIL_LENGTH);
    }

    public long highestDeleted() {
        return words.getLongVolatile(offset + HIGHEST_DELETED);
    }

    public void raiseHighestDeleted(long ordinal) {
        Words.raise(words, offset + HIGHEST_DELETED, ordinal);
    }

    /** Does nothing if a higher entry has been deleted since. */
    public void forgetHighestDeleted(long ordinal) {
        words.compareAndSetLong(offset + HIGHEST_DELETED, ordinal, 0);
    }

    public long changes() {
        return words.getLongVolatile(offset + CHANGES);
    }

    public void countChange(long segment) {
        long change = words.getAndAddLong(offset + CHANGES, 1) + 1;
        words.putLongVolatile(placeOf(change), change << RANK_BITS | segment);
    }

    /** The segment of the change that brought the count to this; {@link #UNKNOWN} if the trail does not have it. */
    long segmentOf(long change) {
        long segment = words.getLongVolatile(placeOf(change)) ^ change << RANK_BITS;
        return segment >>> RANK_BITS == 0 && changes() - change < TRAIL_LENGTH ? segment : UNKNOWN;
    }

    private int placeOf(long change) {
        return trailOffset + Math.floorMod(change, TRAIL_LENGTH) * Long.BYTES;
    }
}
