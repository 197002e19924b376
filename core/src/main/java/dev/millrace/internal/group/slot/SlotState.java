package dev.millrace.internal.group.slot;

import dev.millrace.ConsumerGroup;

/**
 * The word that decides what a pending-list slot means.
 *
 * <pre>
 *  63     62     17 16        5 4     3 2    0
 * +------+---------+-----------+-------+------+
 * | kept | time ms | consumer  | stamp | kind |    stamp: 1 + (epoch mod 2) at delivery; 0 for none or older
 * +------+---------+-----------+-------+------+    kept: redriven, so its entry outlives a trim
 * </pre>
 */
public final class SlotState {
    /** In place of a consumer's seat: whoever holds the entry. */
    public static final int ANYONE = 0;

    public static final int FREE = 0;
    public static final int PENDING = 1;

    /** Ownerless. The time is when it may be delivered again. */
    public static final int RELEASED = 2;

    /** On its way to the dead-letter stream. In place of a time it has its number in that stream's lane, once given. */
    public static final int DEAD = 3;

    public static final int DONE = 4;

    /** The whole word of a slot whose truth has moved to the chunk's successor, if it has one. */
    public static final long FROZEN = 5;

    /** Never stored: the whole word for a slot that no file has. */
    public static final long ABSENT = 6;

    /** In an ordered group, a record that is not pending. In place of a consumer it has one of the next three. */
    public static final int ORDERED = 7;

    /** Behind its key. In place of a time it has the distance to the entry ahead, or 0 if it is parked for the cursor. */
    public static final int WAITING = 1;

    /** Its key has come free, and it is due for its first delivery. */
    public static final int NEXT = 2;

    /** Its dead letter has been sent, and its key waits for a redrive or a discard. */
    public static final int HELD = 3;

    /** In place of a consumer, in a done slot: the cursor passed its entry, which was gone. It has no ID. */
    public static final int PASSED = 1;

    public static final long LATEST_MILLIS = (1L << 46) - 1;

    /** A bit of the word. */
    public static final long KEPT = Long.MIN_VALUE;

    /** In place of a consumer, in a released record: the time is a real "not before". */
    public static final int DELAYED = 1;

    /** In place of a consumer, in a released record: it is due, but a plain read leaves it, as after XNACK in Redis. */
    public static final int FOR_CLAIMS = 2;

    /** In place of a consumer, in a dead record: it was rejected, and the reason has been saved. */
    public static final int HAS_REASON = 1;

    private static final int STAMP_SHIFT = 3;
    private static final int CONSUMER_SHIFT = 5;
    private static final int TIME_SHIFT = 17;

    private SlotState() {}

    public static long of(int kind, int stamp, int consumer, long millis) {
        long time = Math.max(0, Math.min(millis, LATEST_MILLIS));
        return kind | (long) stamp << STAMP_SHIFT | (long) consumer << CONSUMER_SHIFT | time << TIME_SHIFT;
    }

    /** A state that follows {@code state}. It keeps the stamp, or the entry could be delivered twice. */
    public static long changed(long state, int kind, int consumer, long millis) {
        return of(kind, stamp(state), consumer, millis) | (kind == DONE ? 0 : state & KEPT);
    }

    /** What is left of a state without its stamp, time and KEPT. It still tells waiting from parked. */
    public static long sortOf(long state) {
        return of(kind(state), 0, consumer(state), kind(state) == ORDERED ? Math.min(millis(state), 1) : 0);
    }

    public static int kind(long state) {
        return (int) state & 7;
    }

    public static int stamp(long state) {
        return (int) (state >>> STAMP_SHIFT) & 3;
    }

    public static long withStamp(long state, int stamp) {
        return (state & ~(3L << STAMP_SHIFT)) | (long) stamp << STAMP_SHIFT;
    }

    public static int consumer(long state) {
        return (int) (state >>> CONSUMER_SHIFT) & ConsumerGroup.MAX_CONSUMERS;
    }

    public static long millis(long state) {
        return state >>> TIME_SHIFT & LATEST_MILLIS;
    }

    public static boolean isKept(long state) {
        return (state & KEPT) != 0;
    }

    /** Whether the slot must be kept. */
    public static boolean isRecord(long state) {
        return (kind(state) >= PENDING && kind(state) <= DEAD) || kind(state) == ORDERED;
    }

    /** Whether it is {@link #ORDERED}, at this stage. */
    public static boolean isAt(long state, int stage) {
        return kind(state) == ORDERED && consumer(state) == stage;
    }

    public static boolean isWaiting(long state) {
        return isAt(state, WAITING) && millis(state) != 0;
    }

    /** A redriven record that is in no line yet. */
    public static boolean isParked(long state) {
        return isAt(state, WAITING) && millis(state) == 0;
    }

    public static boolean isPassed(long state) {
        return kind(state) == DONE && consumer(state) == PASSED;
    }

    /** Whether it is behind the cursor, and yet has not been delivered. */
    public static boolean isLagging(long state) {
        return isWaiting(state) || isAt(state, NEXT);
    }

    /** Whether it is part of the backlog. */
    public static boolean isOwed(long state) {
        return isOpen(state) || isLagging(state);
    }

    /** Whether it can be acknowledged or claimed. */
    public static boolean isOpen(long state) {
        return kind(state) == PENDING || kind(state) == RELEASED;
    }

    public static boolean isHeldBy(long state, int consumer) {
        return kind(state) == PENDING && consumer(state) == consumer;
    }

    public static boolean isHeld(long state, int consumer) {
        return consumer == ANYONE ? isOpen(state) : isHeldBy(state, consumer);
    }

    /** How long a claim takes it to have been idle. Released entries count from the epoch, as in Redis. */
    public static long idleMillis(long state, long now) {
        return kind(state) == PENDING ? Math.max(0, now - millis(state)) : now;
    }

    /** Whether a claim with this least idle time may take it. A release with a delay keeps it from all. */
    public static boolean isClaimable(long state, long minIdleMillis, long now) {
        return kind(state) == PENDING
                ? idleMillis(state, now) >= minIdleMillis
                : kind(state) == RELEASED && isDue(state, now);
    }

    /** Puts open records in the order in which a read claims them: those released with no delay first, and then by time. */
    public static long claimOrder(long state) {
        return millis(state) - (kind(state) == RELEASED && consumer(state) != DELAYED ? LATEST_MILLIS : 0);
    }

    public static boolean isForClaims(long state) {
        return kind(state) == RELEASED && consumer(state) == FOR_CLAIMS;
    }

    /** A release without a delay is due even if the clock steps back. */
    public static boolean isDue(long state, long now) {
        return consumer(state) != DELAYED || millis(state) <= now;
    }

    /** From when a released record is due. */
    public static long dueMillis(long state) {
        return consumer(state) != DELAYED ? 0 : Math.min(millis(state), LATEST_MILLIS - 1);
    }
}
