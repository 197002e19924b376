package dev.millrace.internal.log.file;

import dev.millrace.internal.threads.Words;
import java.lang.invoke.VarHandle;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Words of a log's control file that only save time or room. Any value is safe, so they are neither sealed nor recovered.
 *
 * <pre>
 * 0  sleepers      a bit for each of the store's bells: set by its sleeper, cleared by whoever rings it
 * 8  reservations  a count that rises when segments have been reserved
 * 16 borrowed      the rank of the latest segment that was made in the margin, or 0: only draining may fill it
 * </pre>
 *
 * <p>The word {@code drainers}, which lies elsewhere, is as {@code sleepers}, for those who wait for the stream's lanes.
 */
public final class Hints {
    private final UnsafeBuffer words;
    private final int sleepers;
    private final int reservations;
    private final int borrowed;
    private final int drainers;

    public Hints(UnsafeBuffer words, int offset, int drainersOffset) {
        this.drainers = drainersOffset;
        this.words = words;
        this.sleepers = offset;
        this.reservations = offset + Long.BYTES;
        this.borrowed = offset + 2 * Long.BYTES;
    }

    /** Look for news once more after this, and before sleeping. The fence here pairs with that in {@link #takeSleepers}. */
    public void addSleeper(int bell) {
        Words.setBits(words, sleepers, 1L << bell);
        VarHandle.fullFence();
    }

    public void removeSleeper(int bell) {
        Words.takeBits(words, sleepers, 1L << bell);
    }

    public long sleepers() {
        return words.getLongVolatile(sleepers);
    }

    /** After publishing: either a sleeper's last look sees what was published, or this sees its bit. */
    public long takeSleepers() {
        VarHandle.fullFence();
        return Words.takeBits(words, sleepers, -1);
    }

    /** As {@link #addSleeper}. The fence here pairs with that in {@link #takeDrainers}. */
    public void addDrainer(int bell) {
        Words.setBits(words, drainers, 1L << bell);
        VarHandle.fullFence();
    }

    public void removeDrainer(int bell) {
        Words.takeBits(words, drainers, 1L << bell);
    }

    /** As {@link #takeSleepers}, after publishing in a lane. */
    public long takeDrainers() {
        VarHandle.fullFence();
        return Words.takeBits(words, drainers, -1);
    }

    public long borrowedSegment() {
        return words.getLongVolatile(borrowed);
    }

    public void setBorrowedSegment(long rank) {
        words.putLongVolatile(borrowed, rank);
    }

    public long reservations() {
        return words.getLongVolatile(reservations);
    }

    public void countReservation() {
        words.getAndAddLong(reservations, 1);
    }
}
