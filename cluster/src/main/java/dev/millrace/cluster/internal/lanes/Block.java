package dev.millrace.cluster.internal.lanes;

import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.offheap.record.ShapeTable;
import dev.millrace.internal.stage.Outlet;
import java.nio.ByteBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Consecutive records, byte for byte as a lane's segment has them. They are read in a buffer that is laid out as a segment is.
 *
 * <pre>
 * the first record's number | how many shapes | for each, its offset and its bytes in the segment's table | records
 * </pre>
 */
public final class Block implements Run {
    private static final int START = ShapeTable.HIGHEST_LIMIT;
    // A cursor takes its short way only where any short record would fit.
    private static final int SLACK_BYTES = 4096;

    private final NodeCursor cursor = new NodeCursor();
    private final RawFields fields = new RawFields(cursor);
    private final UnsafeBuffer segment = new UnsafeBuffer();
    private int shapesEnd;
    private int end;
    private long numberBefore;
    private boolean isStage;
    private boolean isLoaded;

    @Override
    public void wrap(PacketReader command, boolean ofStage) {
        isStage = ofStage;
        if (segment.capacity() < START + command.remaining() + SLACK_BYTES) {
            segment.wrap(ByteBuffer.allocateDirect(START + 2 * command.remaining() + SLACK_BYTES));
        }
        // Or a block that lacks a shape would be read by those members that had met it.
        segment.setMemory(0, shapesEnd, (byte) 0);
        shapesEnd = 0;
        long first = command.number();
        for (int left = command.count(); left > 0; left--) {
            int offset = command.below(START);
            PacketReader shape = command.part();
            PacketReader.require(shape.remaining() <= START - offset);
            shapesEnd = Math.max(shapesEnd, copy(shape, offset));
        }
        end = copy(command, START);

        // A short head has only the step from the number before.
        cursor.moveTo(segment, START, 0);
        numberBefore = 0;
        rewind();
        numberBefore = next() ? first - number() : 0;
        rewind();
    }

    private int copy(PacketReader source, int offset) {
        segment.putBytes(offset, source.buffer(), source.offset(), source.remaining());
        return offset + source.remaining();
    }

    @Override
    public void rewind() {
        cursor.moveWithin(START, 0, 0, numberBefore);
        isLoaded = false;
    }

    @Override
    public boolean next() {
        if (isLoaded) {
            cursor.advance();
        }
        int left = end - cursor.offset();
        isLoaded = left > 0;
        if (isLoaded) {
            int word = cursor.peek();
            PacketReader.require(
                    word > 0 && RecordLayout.strideOf(word) <= left && (cursor.tryLoad(end) || cursor.load(word)));
        }
        return isLoaded;
    }

    @Override
    public long number() {
        return cursor.sequence();
    }

    @Override
    public Shape shape() {
        if (isStage && Numbering.isPositionOfStage(number())) {
            return Shape.POSITION;
        }
        return (cursor.word() & RecordLayout.MORE) != 0 ? Shape.MORE : Shape.LAST;
    }

    @Override
    public long from() {
        PacketReader.require(fields.isWellFormed());
        return fields.view().getLong(Outlet.FROM);
    }

    @Override
    public RawFields fields() {
        return fields;
    }
}
