package dev.millrace.internal.append.lane;

import dev.millrace.Acceptance;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Origin;
import org.jspecify.annotations.Nullable;

/**
 * What a stream's latest entries say of one of a producer's numbers. Its numbers rise through the stream, so this is a
 * binary search in which each probe goes on to the producer's next entry.
 *
 * @param id the entry's, if it was accepted
 */
public record NumberSearch(Acceptance acceptance, @Nullable StreamId id) {
    private static final int FIRST_STEP = 256;

    /** The number must not be above the last that was sequenced. */
    public static NumberSearch run(StreamLog stream, Numbering numbering, long number) {
        Origin origin = new Origin();
        long end = stream.lastOrdinal() + 1;
        long start = Math.max(1, end - StreamProducer.ACCEPTANCE_WINDOW);
        long segmentOfLower = -1;
        boolean higherIsFirst = false;
        try (LogCursor cursor = stream.borrowCursor()) {
            // The steps grow from the end, where the answer mostly is.
            for (long step = FIRST_STEP; start < end; step = Math.min(2 * step, end)) {
                long probe = Math.max(end - step, (start + end) >>> 1);
                cursor.seekOrdinal(probe);
                boolean found = findNext(cursor, end, origin, numbering);
                int order = !found
                        ? 1
                        : origin.numbering() < numbering.label() ? -1 : Long.compare(origin.number(), number);
                if (order == 0) {
                    return new NumberSearch(Acceptance.ACCEPTED, cursor.view().id());
                } else if (order < 0) {
                    segmentOfLower = cursor.segment().rank();
                    start = cursor.ordinal() + 1;
                } else {
                    higherIsFirst = found ? EntryTags.has(cursor.node(), EntryTags.FIRST) : higherIsFirst;
                    end = probe;
                }
            }
        }
        // A trim during the search could have hidden the entry.
        return new NumberSearch(
                higherIsFirst || segmentOfLower >= stream.firstSegment() ? Acceptance.SKIPPED : Acceptance.UNKNOWN,
                null);
    }

    private static boolean findNext(LogCursor cursor, long end, Origin origin, Numbering numbering) {
        for (; cursor.load() && cursor.ordinal() < end; cursor.advance()) {
            if (origin.read(cursor.node()) && origin.producer() == numbering.producer()) {
                return true;
            }
        }
        return false;
    }
}
