package dev.millrace.cluster.internal.forward;

import dev.millrace.MillraceException;
import dev.millrace.internal.append.inbox.InboxReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.offheap.record.ShapeTable;
import org.agrona.collections.IntHashSet;
import org.agrona.concurrent.UnsafeBuffer;

/** Copies a lane's records into a command in one piece, in the form that {@code Block} reads. For one thread. */
public final class BlockWriter {
    private static final int ENOUGH_BYTES = 56 << 10;

    private final IntHashSet shapes = new IntHashSet();

    /** Takes the loaded entry and up to {@code most} in all from its segment, and then the rest of their batch, which is in that segment too. */
    public PacketWriter write(LogCursor cursor, long most, PacketWriter command) {
        NodeCursor entry = cursor.node();
        UnsafeBuffer segment = entry.buffer();
        int start = entry.offset();
        long firstOrdinal = entry.ordinal();
        command.put(entry.sequence());
        shapes.clear();
        boolean wantsMore;
        do {
            int shape = ShapeTable.placeOfShape(segment, entry.offset());
            if (shape != entry.offset()) {
                shapes.add(shape);
            }
            boolean batchGoesOn = (entry.word() & RecordLayout.MORE) != 0;
            cursor.advance();
            wantsMore = batchGoesOn || (entry.ordinal() - firstOrdinal < most && entry.offset() - start < ENOUGH_BYTES);
            // At an end mark, loading would let go of the segment.
        } while (wantsMore && entry.peek() > 0 && cursor.load());
        command.put(shapes.size());
        shapes.forEachInt(shape -> command.put(shape).put(segment, shape, ShapeTable.bytesAt(segment, shape)));
        return command.append(segment, start, entry.offset() - start);
    }

    /** As for a lane. Each record carries the shape that it was checked against, since its producer could change the inbox's table. */
    public void write(InboxReader inbox, long most, PacketWriter command) {
        int start = command.put(inbox.node().sequence()).put(0).length();
        try {
            long count = 0;
            do {
                inbox.appendWithOwnShape(command);
                inbox.advance();
            } while (++count < most && command.length() - start < ENOUGH_BYTES && inbox.load());
        } catch (MillraceException theNextTurnsToReport) {
            // The records before it are sound.
        }
    }
}
