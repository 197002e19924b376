package dev.millrace.internal.group.pending;

import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.platform.Role;
import dev.millrace.internal.platform.StoreContext;
import java.util.function.Supplier;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One consumer's 128 bytes of its group's table.
 *
 * <pre>
 * 0                   64        72
 * +-------------------+---------+-----------+
 * | the role's holder | seen ms | active ms |      active is -1 until it has been given an entry
 * +-------------------+---------+-----------+
 * </pre>
 *
 * <p>Owner: whoever acts as the consumer.
 */
public final class Seat {
    static final int BYTES = 128;
    private static final int SEEN = 64;
    private static final int ACTIVE = 72;

    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final int offset;

    Seat(MappedRegion region, int offset) {
        this.region = region;
        this.words = region.buffer();
        this.offset = offset;
    }

    /** Clears it for a new consumer. Through the file, since the page may still be a hole and the disk may be full. */
    public void reset(StoreContext store, long nowMillis) {
        UnsafeBuffer fresh = new UnsafeBuffer(new byte[BYTES]);
        fresh.putLong(SEEN, nowMillis);
        fresh.putLong(ACTIVE, -1);
        store.disk().write(region.path(), offset, fresh.byteArray());
        store.flush(region.path());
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
}
