package dev.millrace.internal.position;

import dev.millrace.StageBuilder;
import dev.millrace.internal.threads.Words;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The steps that a stage has taken since the last run in its journal. These words are in its position in that journal.
 *
 * <pre>
 * 512  1 + the ordinal of the journal's entry that the run follows; 0 for none
 * 520  for each input, the first ordinal beyond the run
 * </pre>
 *
 * <p>Owner: the active stage. Whoever takes the role next reads them.
 *
 * <p>Crash: they share a sector, and a step changes one word, so every state that is left is one that the stage has been in.
 */
public final class OpenRun {
    private static final int FOLLOWS_OFFSET = 512;
    private static final int ENDS_OFFSET = 520;

    private final UnsafeBuffer words;

    OpenRun(UnsafeBuffer words) {
        this.words = words;
    }

    public boolean follows(long ordinal) {
        return words.getLong(FOLLOWS_OFFSET) == ordinal + 1;
    }

    /** Once every end has been set. With -1 it follows nothing. */
    public void follow(long ordinal) {
        // Release: keeps it after the ends, for a successor that takes the role of a process killed in between.
        words.putLongRelease(FOLLOWS_OFFSET, ordinal + 1);
    }

    public long end(int input) {
        return words.getLong(ENDS_OFFSET + input * Long.BYTES);
    }

    public void setEnd(int input, long ordinal) {
        words.putLong(ENDS_OFFSET + input * Long.BYTES, ordinal);
    }

    long fingerprint(long seed) {
        long fingerprint = seed;
        for (int word = 0; words.getLongVolatile(FOLLOWS_OFFSET) != 0 && word <= StageBuilder.MOST_STREAMS; word++) {
            fingerprint = Words.mix(fingerprint, words.getLongVolatile(FOLLOWS_OFFSET + word * Long.BYTES));
        }
        return fingerprint;
    }
}
