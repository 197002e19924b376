package dev.millrace;

import dev.millrace.internal.clock.IdTime;
import java.time.Instant;

/**
 * An entry's ID, written {@code ms-seq}. Both parts are <em>unsigned</em> 64-bit numbers.
 *
 * @param millis Unix time in milliseconds, unless the writer chose the ID itself
 * @param sequence orders the entries that share {@code millis}; from the system's clock, it is the nanosecond within it
 */
public record StreamId(long millis, long sequence) implements Comparable<StreamId> {
    /** {@code 0-0}, which is below every entry. */
    public static final StreamId MIN = new StreamId(0, 0);

    /** The highest ID. */
    public static final StreamId MAX = new StreamId(-1, -1);

    /** Reads {@code ms-seq}, or a bare {@code ms} as {@code ms-0}. */
    public static StreamId parse(String text) {
        int dash = text.indexOf('-');
        try {
            return dash < 0
                    ? new StreamId(Long.parseUnsignedLong(text), 0)
                    : new StreamId(
                            Long.parseUnsignedLong(text, 0, dash, 10),
                            Long.parseUnsignedLong(text, dash + 1, text.length(), 10));
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(
                    "'%s' is not a stream ID. Write two unsigned 64-bit numbers, as in 1700000000000-0."
                            .formatted(Name.of(text)),
                    e);
        }
    }

    /** The lowest ID in the millisecond of {@code time}; {@link #MIN} for a time before 1970. */
    public static StreamId at(Instant time) {
        return time.isBefore(Instant.EPOCH) ? MIN : new StreamId(time.toEpochMilli(), 0);
    }

    /** Compares two IDs given by their parts, without allocating. */
    public static int compare(long millis, long sequence, long otherMillis, long otherSequence) {
        return millis == otherMillis
                ? Long.compareUnsigned(sequence, otherSequence)
                : Long.compareUnsigned(millis, otherMillis);
    }

    /**
     * The ID as nanoseconds since 1970. A higher ID never gives less: a sequence above 999,999 counts as that, and an ID
     * beyond the middle of 2261 gives {@link Long#MAX_VALUE}.
     */
    public long timeNanos() {
        return IdTime.nanosOf(millis, sequence);
    }

    /** The ID just above this one, which must not be {@link #MAX}. */
    public StreamId next() {
        if (equals(MAX)) {
            throw new IllegalStateException("No ID is above " + this + ".");
        }
        return sequence == -1 ? new StreamId(millis + 1, 0) : new StreamId(millis, sequence + 1);
    }

    /** The ID just below this one, which must not be {@link #MIN}. */
    public StreamId previous() {
        if (equals(MIN)) {
            throw new IllegalStateException("No ID is below " + this + ".");
        }
        return sequence == 0 ? new StreamId(millis - 1, -1) : new StreamId(millis, sequence - 1);
    }

    @Override
    public int compareTo(StreamId other) {
        return compare(millis, sequence, other.millis, other.sequence);
    }

    @Override
    public String toString() {
        return Long.toUnsignedString(millis) + "-" + Long.toUnsignedString(sequence);
    }
}
