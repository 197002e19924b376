package dev.millrace.internal.log.read;

import dev.millrace.EntryHandler;
import dev.millrace.StreamId;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.record.NodeCursor;
import org.agrona.collections.LongArrayList;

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
        LongArrayList places = new LongArrayList();
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekAfter(last.millis(), last.sequence());
            long ordinal = cursor.ordinal() - 1;
            while (handled < count && ordinal >= log.firstLive() && collectNode(cursor, ordinal, places)) {
                for (int i = places.size() - 3; i >= 0 && handled < count; i -= 3, ordinal--) {
                    cursor.loadWithinNode(
                            (int) places.getLong(i), ordinal, places.getLong(i + 1), places.getLong(i + 2));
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

    /** Lists the offset of each of a node's records up to {@code ordinal}, and the ID before it; false if that entry's segment is gone. */
    private static boolean collectNode(LogCursor cursor, long ordinal, LongArrayList places) {
        cursor.seekOrdinal(ordinal);
        if (!cursor.load() || cursor.ordinal() != ordinal) {
            return false;
        }
        NodeCursor node = cursor.node();
        places.clear();
        node.moveWithin(node.masterOffset(), node.masterOrdinal(), 0, 0);
        for (; node.ordinal() <= ordinal; node.advance()) {
            places.addLong(node.offset());
            places.addLong(node.millis());
            places.addLong(node.sequence());
            node.loadId(node.peek());
        }
        return true;
    }
}
