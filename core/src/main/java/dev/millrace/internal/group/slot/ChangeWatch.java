package dev.millrace.internal.group.slot;

import org.agrona.concurrent.AtomicBuffer;

/**
 * One reader's place in a word that says which of 32 parts have changed.
 *
 * <pre>
 *  63                             32 31                  0
 * +---------------------------------+---------------------+
 * | how often the bits were cleared | a bit for each part |
 * +---------------------------------+---------------------+
 * </pre>
 *
 * <p>Owner: anyone, by CAS. Whoever changes a part sets its bit afterwards. A reader clears the bits before it looks at
 * the parts, and the count tells other readers that they have missed some.
 */
public final class ChangeWatch {
    public static final long ALL = 0xFFFF_FFFFL;
    private static final long UNKNOWN = -1;

    private long seen = UNKNOWN;

    public static long bitOf(long part) {
        return 1L << (part & (Integer.SIZE - 1));
    }

    /** Returns the bits of the parts that may have changed since the last call. */
    public long take(AtomicBuffer words, int offset, boolean clears) {
        long word;
        long left;
        do {
            word = words.getLongVolatile(offset);
            left = clears && (word & ALL) != 0 ? (word | ALL) + 1 : word;
        } while (left != word && !words.compareAndSetLong(offset, word, left));
        long changed = seen != UNKNOWN && (seen | ALL) == (word | ALL) ? word & ALL : ALL;
        seen = left;
        return changed;
    }

    /** Whether it left no bit set, so that the next change will set one. */
    public boolean isClear() {
        return (seen & ALL) == 0;
    }

    public void forget() {
        seen = UNKNOWN;
    }
}
