package dev.millrace.internal.group.control;

import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RoleLock;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One consumer's 128 bytes of its group's table.
 *
 * <pre>
 * 0                   64        72          80           88
 * +-------------------+---------+-----------+------------+-------+
 * | the role's holder | seen ms | active ms | untold gap | calls |    active is -1 until it has been given an entry
 * +-------------------+---------+-----------+------------+-------+
 * </pre>
 *
 * <p>Owner: whoever acts as the consumer.
 */
public final class Seat {
    static final int BYTES = 128;
    private static final int SEEN = 64;
    private static final int ACTIVE = 72;
    private static final int UNTOLD_GAP = 80;
    private static final int CALLS = 88;

    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final int offset;

    Seat(MappedRegion region, int offset) {
        this.region = region;
        this.words = region.buffer();
        this.offset = offset;
    }

    /** Clears it for a new consumer. Through the file, so that a full disk is an exception. */
    void reset(StoreContext store, long nowMillis) {
        UnsafeBuffer fresh = new UnsafeBuffer(new byte[BYTES]);
        fresh.putLong(SEEN, nowMillis);
        fresh.putLong(ACTIVE, -1);
        fresh.putLong(CALLS, ThreadLocalRandom.current().nextLong());
        boolean wasUsed = !isBlank();
        store.disk().write(region.path(), offset, fresh.byteArray());
        if (wasUsed) {
            // Or a power loss could give the new consumer the old one's times and gap.
            store.flusher().flush(region.path());
        }
    }

    /** Whether nobody has had it, as far as a power loss has let it be known. */
    public boolean isBlank() {
        return seenAtMillis() == 0;
    }

    public Role role(StoreContext store, long group, int seat, Supplier<String> description) {
        return store.role(group, seat, words, offset, description);
    }

    public long seenAtMillis() {
        // Acquire: pairs with the release in markSeen.
        return words.getLongAcquire(offset + SEEN);
    }

    public void markSeen(long millis) {
        // Release: pairs with the acquire in seenAtMillis.
        words.putLongRelease(offset + SEEN, millis);
    }

    public long activeAtMillis() {
        // Acquire: pairs with the release in markActive.
        return words.getLongAcquire(offset + ACTIVE);
    }

    public void markActive(long millis) {
        // Release: pairs with the acquire in activeAtMillis.
        words.putLongRelease(offset + ACTIVE, millis);
    }

    /** How many trimmed entries it has moved the cursor over, and not yet told its handler of. */
    public long untoldGap() {
        return words.getLongVolatile(offset + UNTOLD_GAP);
    }

    public void setUntoldGap(long missed) {
        words.putLongVolatile(offset + UNTOLD_GAP, missed);
    }

    /** Counts the start or the end of a call under a limit on pending entries, and returns the count before. */
    public long countCall() {
        return words.getAndAddLong(offset + CALLS, 1);
    }

    /** Rises each time that the consumer is attached. */
    public long attachments() {
        return RoleLock.epochOf(words, offset);
    }
}
