package dev.millrace.internal.schedule;

import dev.millrace.StreamScheduler;
import dev.millrace.internal.log.file.EntryTags;
import java.time.Instant;
import org.agrona.DirectBuffer;

/**
 * Tickets and due times. A ticket is the time in ms, shifted left by 21 bits, plus a count. It has the time so that one whose
 * entry a power loss took does not come to mean another.
 */
public final class Tickets {
    private static final int TIME_SHIFT = 21;
    private static final long LATEST_MILLIS = (1L << 42) - (1L << 32);
    private static final long LATEST_DUE_MILLIS = StreamScheduler.LATEST.toEpochMilli();

    private Tickets() {}

    public static long after(long last, long nowMillis) {
        return Math.max(last + 1, Math.max(1, Math.min(nowMillis, LATEST_MILLIS)) << TIME_SHIFT);
    }

    static long millisOf(long ticket) {
        return ticket >>> TIME_SHIFT;
    }

    /** Adds what a scheduled entry bears in the stream: its ticket, and the bytes of its {@link Label} if it has one. */
    public static EntryTags.Builder tag(
            EntryTags.Builder tags, long ticket, DirectBuffer label, int offset, int length) {
        tags.add(EntryTags.TICKET, ticket);
        return length == 0 ? tags : tags.add(EntryTags.LABEL, label, offset, length);
    }

    /** Rounds up, so that nothing is early. */
    public static long millisOf(Instant due) {
        if (due.isAfter(StreamScheduler.LATEST)) {
            return Long.MAX_VALUE;
        }
        return due.isBefore(Instant.EPOCH) ? 0 : due.plusNanos(999_999).toEpochMilli();
    }

    public static void checkDue(long dueMillis) {
        if (dueMillis > LATEST_DUE_MILLIS) {
            throw new IllegalArgumentException(
                    "The due time is after the year 4000. Give it in milliseconds since 1970.");
        }
    }
}
