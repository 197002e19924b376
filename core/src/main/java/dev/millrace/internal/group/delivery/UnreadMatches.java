package dev.millrace.internal.group.delivery;

import dev.millrace.internal.group.control.Filter;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Deletions;
import java.util.Arrays;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * Counts the unread entries that match a group's filter, looking at each only once. It keeps a bit for each entry from the
 * first match to the last. For one thread at a time.
 */
public final class UnreadMatches {
    private static final int WORD_SHIFT = 6;

    private final StreamLog log;
    private long[] ring = new long[1];
    private @Nullable Filter known;
    private long from;
    private long scannedTo;
    private long deletions;
    private long count;
    private long lowest;
    private long highest;

    public UnreadMatches(StreamLog log) {
        this.log = log;
    }

    /** How many live entries match, from {@code cursor} to at least {@code last}. */
    public long count(Filter filter, long cursor, long last) {
        long first = Math.max(cursor, log.firstLive());
        if (!filter.equals(known) || first < from) {
            Arrays.fill(ring, 0);
            known = filter;
            count = 0;
            scannedTo = 0;
        }
        from = first;
        while (count > 0 && lowest < first) {
            remove(lowest);
        }
        forgetDeleted();
        scannedTo = Math.max(scannedTo, first);
        if (scannedTo <= last) {
            scan(filter, last);
        }
        // Those of an open batch cannot be read yet.
        return count + Math.max(0, last + 1 - scannedTo);
    }

    /** After {@link #count}: the first match, or else the first entry that was not looked at. */
    public long first() {
        return count > 0 ? lowest : scannedTo;
    }

    private void scan(Filter filter, long last) {
        try (LogCursor entry = log.borrowCursor()) {
            for (entry.seekOrdinal(scannedTo); entry.ordinal() <= last && entry.load(); entry.advance()) {
                if (!entry.isDeleted() && filter.matches(entry.view())) {
                    add(entry.ordinal());
                }
                scannedTo = entry.ordinal() + 1;
            }
        }
    }

    private void forgetDeleted() {
        Deletions tombstones = log.control().deletions();
        long changes = tombstones.changes();
        long end = changes == deletions ? 0 : Math.min(tombstones.highestTombstone(), highest);
        for (long ordinal = lowest; count > 0 && ordinal <= end; ordinal = next(ordinal + 1)) {
            if (LiveEntries.nextUndeleted(log, ordinal) != ordinal) {
                remove(ordinal);
            }
        }
        deletions = changes;
    }

    private void add(long ordinal) {
        lowest = count == 0 ? ordinal : lowest;
        long words = (ordinal >>> WORD_SHIFT) - (lowest >>> WORD_SHIFT) + 1;
        if (words > ring.length) {
            long[] larger = new long[BitUtil.findNextPositivePowerOfTwo(Math.toIntExact(words))];
            for (long word = lowest >>> WORD_SHIFT; word <= highest >>> WORD_SHIFT; word++) {
                larger[(int) word & (larger.length - 1)] = ring[(int) word & (ring.length - 1)];
            }
            ring = larger;
        }
        ring[indexOf(ordinal)] |= 1L << ordinal;
        highest = ordinal;
        count++;
    }

    private void remove(long ordinal) {
        ring[indexOf(ordinal)] &= ~(1L << ordinal);
        count--;
        lowest = ordinal == lowest ? next(ordinal + 1) : lowest;
    }

    /** The first match from this ordinal on; above {@link #highest} if there is none. */
    private long next(long ordinal) {
        long at = ordinal;
        while (at <= highest && ring[indexOf(at)] >>> at == 0) {
            at = (at | (Long.SIZE - 1)) + 1;
        }
        return at > highest ? at : at + Long.numberOfTrailingZeros(ring[indexOf(at)] >>> at);
    }

    private int indexOf(long ordinal) {
        return (int) (ordinal >>> WORD_SHIFT) & (ring.length - 1);
    }
}
