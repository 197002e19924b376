package dev.millrace.internal.schedule;

import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.threads.Words;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * What a queue keeps in its stream's control file. All are zero until something is scheduled.
 *
 * <pre>
 *   0 due             anyone, by CAS: a time before which nothing is due, inverted, above an 18-bit count of changes
 *  64 ranks           anyone, by CAS, before adding an entry to a page: one more than its rank
 *  72 generation      anyone, by CAS, before using a packed page or unlinking what it replaces: its generation
 *  80 durable ranks   the holder of the sync lock: the pages below this rank are on the device, with their names
 *  88 copied          the holder of the sync lock: a backup lacks the entries from this ticket on; 0 for no backup
 * 128 intent          the holder of the writer role: the ticket that it is taking, or 0
 * </pre>
 */
public final class QueueWords {
    /** In place of a due time, when nothing waits. */
    public static final long NEVER = Long.MAX_VALUE;

    private static final int DUE = LogControl.TIMERS;
    private static final int RANKS = DUE + 64;
    private static final int GENERATION = DUE + 72;
    private static final int DURABLE_RANKS = DUE + 80;
    private static final int COPIED_BELOW = DUE + 88;
    private static final int INTENT = DUE + 128;
    private static final int COUNT_BITS = 18;
    private static final long END_OF_TIME = -1L >>> COUNT_BITS;

    private final UnsafeBuffer words;

    public QueueWords(UnsafeBuffer control) {
        words = control;
    }

    long dueWord() {
        return words.getLongVolatile(DUE);
    }

    public long notBeforeMillis() {
        return millisOf(dueWord());
    }

    private static long millisOf(long dueWord) {
        return dueWord >>> COUNT_BITS == 0 ? NEVER : ~dueWord >>> COUNT_BITS;
    }

    /** After an entry has been added. It always changes the word, so a search that missed the entry cannot hide it. */
    void announce(long dueMillis) {
        long seen;
        do {
            seen = dueWord();
        } while (!replace(seen, Math.min(dueMillis, millisOf(seen))));
    }

    /** After a search, with the word as it was before. */
    void correct(long seen, long notBeforeMillis) {
        if (notBeforeMillis != millisOf(seen)) {
            replace(seen, notBeforeMillis);
        }
    }

    private boolean replace(long seen, long millis) {
        long count = (seen + 1) & ((1L << COUNT_BITS) - 1);
        return words.compareAndSetLong(DUE, seen, ~Math.min(millis, END_OF_TIME) << COUNT_BITS | count);
    }

    public long ranks() {
        return words.getLongVolatile(RANKS);
    }

    void raiseRanks(long ranks) {
        Words.raise(words, RANKS, ranks);
    }

    long generation() {
        return words.getLongVolatile(GENERATION);
    }

    void raiseGeneration(long generation) {
        Words.raise(words, GENERATION, generation);
    }

    long durableRanks() {
        return words.getLongVolatile(DURABLE_RANKS);
    }

    void setDurableRanks(long ranks) {
        words.putLongVolatile(DURABLE_RANKS, ranks);
    }

    long copiedBelow() {
        return words.getLongVolatile(COPIED_BELOW);
    }

    void setCopiedBelow(long ticket) {
        words.putLongVolatile(COPIED_BELOW, ticket);
    }

    long intent() {
        return words.getLongVolatile(INTENT);
    }

    void setIntent(long ticket) {
        words.putLongVolatile(INTENT, ticket);
    }

    /** For salvage: as if nothing had ever been scheduled. */
    public void clear() {
        words.setMemory(DUE, INTENT + Long.BYTES - DUE, (byte) 0);
    }

    /** For recovery. */
    void reset(long ranks, long generation) {
        words.putLongVolatile(RANKS, ranks);
        words.putLongVolatile(GENERATION, generation);
        setCopiedBelow(0);
        setIntent(0);
    }
}
