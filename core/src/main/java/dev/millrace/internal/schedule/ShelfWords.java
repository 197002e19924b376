package dev.millrace.internal.schedule;

import dev.millrace.internal.group.control.GroupControl;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * What a shelf keeps in its group's file.
 *
 * <pre>
 * 144 edits           anyone, by adding one, after changing a slot behind the cursor
 * 152 flushed edits   the holder of the stream's sync lock
 * 160 intent          the holder of the stream's writer role: the ordinal that it is about to take, or 0
 * </pre>
 */
public final class ShelfWords {
    private static final int EDITS = 144;
    private static final int FLUSHED_EDITS = 152;
    private static final int INTENT = 160;

    private final UnsafeBuffer words;

    ShelfWords(GroupControl control) {
        words = control.region().buffer();
    }

    public long edits() {
        return words.getLongVolatile(EDITS);
    }

    void countEdit() {
        words.getAndAddLong(EDITS, 1);
    }

    public boolean areFlushed() {
        return edits() == words.getLongVolatile(FLUSHED_EDITS);
    }

    public void markFlushed(long edits) {
        words.putLongVolatile(FLUSHED_EDITS, edits);
    }

    long intent() {
        return words.getLongVolatile(INTENT);
    }

    void setIntent(long ordinal) {
        words.putLongVolatile(INTENT, ordinal);
    }
}
