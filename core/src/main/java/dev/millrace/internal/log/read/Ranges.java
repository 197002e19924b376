package dev.millrace.internal.log.read;

import dev.millrace.EntryHandler;
import dev.millrace.StreamId;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.NodeCursor;
import org.agrona.collections.IntArrayList;

/** Walks the live entries between two IDs, either way. */
public final class Ranges {
    private Ranges() {}

    public static int forward(StreamLog log, StreamId first, StreamId last, int count, EntryHandler handler) {
        int handled = 0;
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekId(first.millis(), first.sequence());
            while (handled < count) {
                if (cursor.ordinal() < log.firstLive()) {
                    cursor.seekOrdinal(log.firstLive());
                }
                if (!cursor.load() || cursor.compareTo(last.millis(), last.sequence()) > 0) {
                    break;
                }
                // An entry that arrived after the seek can be below the range.
                if (cursor.isLive() && cursor.compareTo(first.millis(), first.sequence()) >= 0) {
                    handler.onEntry(cursor.view());
                    handled++;
                }
                cursor.advance();
            }
        }
        return handled;
    }

    /** Records have no back pointers, so each node is walked forwards for its offsets and then read backwards. */
    public static int backward(StreamLog log, StreamId last, StreamId first, int count, EntryHandler handler) {
        int handled = 0;
        IntArrayList offsets = new IntArrayList();
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekAfter(last.millis(), last.sequence());
            long ordinal = cursor.ordinal() - 1;
            while (handled < count && ordinal >= log.firstLive() && collectNode(cursor, ordinal, offsets)) {
                for (int i = offsets.size() - 1; i >= 0 && handled < count; i--, ordinal--) {
                    cursor.loadWithinNode(offsets.getInt(i), ordinal);
                    if (cursor.compareTo(first.millis(), first.sequence()) < 0) {
                        return handled;
                    }
                    if (cursor.isLive()) {
                        handler.onEntry(cursor.view());
                        handled++;
                    }
                }
            }
        }
        return handled;
    }

    /** Lists the offsets of a node's records up to {@code ordinal}; false if that entry's segment is gone. */
    private static boolean collectNode(LogCursor cursor, long ordinal, IntArrayList offsets) {
        cursor.seekOrdinal(ordinal);
        if (!cursor.load() || cursor.ordinal() != ordinal) {
            return false;
        }
        NodeCursor node = cursor.node();
        offsets.clear();
        node.moveWithinNode(node.masterOffset(), node.masterOrdinal());
        for (; node.ordinal() <= ordinal; node.advance(node.peek())) {
            offsets.addInt(node.offset());
        }
        return true;
    }
}
