package dev.millrace.internal.position;

import dev.millrace.internal.threads.Words;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The last step at which a stage changed its timers, and a digest of those that were outstanding then, for a replay to be checked
 * against. These words are in its position in its journal.
 *
 * <pre>
 * 1000  the step; 0 for none
 * 1008  the digest
 * 1016  a check of both
 * </pre>
 *
 * <p>Owner: the active stage. A mark that is read or left half-written fails its check, and counts as none.
 */
public final class TimerMark {
    private static final int STEP_OFFSET = 1000;
    private static final int DIGEST_OFFSET = 1008;
    private static final int CHECK_OFFSET = 1016;

    private final UnsafeBuffer words;

    TimerMark(UnsafeBuffer words) {
        this.words = words;
    }

    public void set(long step, long digest) {
        words.putLong(STEP_OFFSET, step);
        words.putLong(DIGEST_OFFSET, digest);
        words.putLong(CHECK_OFFSET, checkOf(step, digest));
    }

    public long digest() {
        return words.getLongVolatile(DIGEST_OFFSET);
    }

    /** The step that has this digest, or 0 if the mark has another by now. */
    public long stepOf(long digest) {
        long step = words.getLongVolatile(STEP_OFFSET);
        return words.getLongVolatile(CHECK_OFFSET) == checkOf(step, digest) ? step : 0;
    }

    private static long checkOf(long step, long digest) {
        return Words.mix(Words.mix(1, step), digest);
    }
}
