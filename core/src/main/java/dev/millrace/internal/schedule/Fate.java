package dev.millrace.internal.schedule;

/**
 * The word that says what has become of a scheduled entry. Each arrow is one CAS.
 *
 * <pre>
 *                      the writer takes it                       it is appended
 * WAITING, due ms ---------------------------&gt; TAKEN, ordinal -------------------&gt; FIRED, ordinal
 *      |          &lt;---------------------------
 *      |               it was not appended
 *      `---------&gt; CANCELLED, the step of the stage that did it, or 0
 *
 * bits 0-47 the due time, ordinal or step; 48-55 the kind; 56 FROZEN; 57 COPIED
 * </pre>
 */
final class Fate {
    // Several bits apart, so that damage does not turn one into another.
    static final long WAITING = 0x0FL << 48;
    static final long TAKEN = 0x33L << 48;
    static final long FIRED = 0x55L << 48;
    static final long CANCELLED = 0x69L << 48;

    /** The entry has moved to a packed page, and this word never changes again. */
    static final long FROZEN = 1L << 56;

    /** In a packed page: the original has yet to be frozen, and may have changed since. */
    static final long COPIED = 1L << 57;

    private static final long VALUE = (1L << 48) - 1;

    private Fate() {}

    static long plain(long fate) {
        return fate & ~(FROZEN | COPIED);
    }

    static long kind(long fate) {
        return plain(fate) & ~VALUE;
    }

    static long value(long fate) {
        return fate & VALUE;
    }

    static boolean isKnown(long fate) {
        return kind(fate) == WAITING || hasOrdinal(fate) || kind(fate) == CANCELLED;
    }

    static boolean hasOrdinal(long fate) {
        return kind(fate) == TAKEN || kind(fate) == FIRED;
    }

    /** Whether nothing can bring the entry back, given that the stream is safe up to the ordinal {@code durable}. */
    static boolean isFinal(long fate, long durable) {
        return kind(fate) == CANCELLED || (kind(fate) == FIRED && value(fate) <= durable);
    }
}
