package dev.millrace.internal.log.file;

import dev.millrace.internal.threads.Words;
import org.agrona.concurrent.AtomicBuffer;

/**
 * The words of a {@link LogControl} that say which entries have idempotency keys.
 *
 * <pre>
 *  0 first    the writer, before the first entry with a key
 *  8 last     the writer, before each such entry
 * 16 saved    the holder of the sync lock: the file "keys" covers ordinals up to this
 * </pre>
 */
public final class KeyedOrdinals {
    private static final int LAST = 8;
    private static final int SAVED = 16;

    private final AtomicBuffer words;
    private final int offset;

    KeyedOrdinals(AtomicBuffer words, int offset) {
        this.words = words;
        this.offset = offset;
    }

    public long first() {
        return words.getLongVolatile(offset);
    }

    public long last() {
        return words.getLongVolatile(offset + LAST);
    }

    public long saved() {
        return words.getLongVolatile(offset + SAVED);
    }

    /** Says that entries in this range may have keys. */
    public void include(long first, long last) {
        words.compareAndSetLong(offset, 0, first);
        words.putLongVolatile(offset + LAST, last);
    }

    public void markSaved(long ordinal) {
        words.putLongVolatile(offset + SAVED, ordinal);
    }

    /** For recovery. */
    public void cutTo(long lastOrdinal) {
        Words.lower(words, offset + LAST, lastOrdinal);
        Words.lower(words, offset, lastOrdinal + 1);
    }
}
