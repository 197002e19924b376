package dev.millrace.internal.copy;

import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.Segment;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;

/**
 * A segment as it was at one moment, to be read later. Committed records never change, so only what lies before them
 * is copied at once. The last segment's index is left out, since recovery rebuilds it.
 */
final class SegmentImage implements ReadableByteChannel {
    private final Segment segment;
    private final byte[] head;
    private final int end;
    private int position;
    private boolean closed;

    SegmentImage(StreamLog log, long rank) {
        segment = log.segments().pinFrom(rank);
        head = new byte[segment.tombstones().isEmpty() ? segment.shapesLimit() : segment.recordsOffset()];
        // The marks first, so that the image has the shapes and the records that they cover.
        segment.buffer().getBytes(0, head, 0, Segment.HEAD_BYTES);
        segment.buffer().getBytes(Segment.HEAD_BYTES, head, Segment.HEAD_BYTES, head.length - Segment.HEAD_BYTES);
        try {
            LogEnd last = log.end();
            end = last.segment() == rank ? last.offset() : segment.capacity();
        } catch (RuntimeException e) {
            segment.close();
            throw e;
        }
    }

    int heapBytes() {
        return head.length;
    }

    @Override
    public int read(ByteBuffer target) {
        int start = position;
        if (position < head.length) {
            target.put(head, start, take(target, head.length));
        } else if (position >= segment.recordsOffset() && position < end) {
            segment.buffer().getBytes(start, target, take(target, end));
        } else {
            target.put(
                    new byte
                            [take(
                                    target,
                                    position < segment.recordsOffset()
                                            ? segment.recordsOffset()
                                            : segment.capacity())]);
        }
        return start == segment.capacity() ? -1 : position - start;
    }

    private int take(ByteBuffer target, int limit) {
        int length = Math.min(target.remaining(), limit - position);
        position += length;
        return length;
    }

    @Override
    public boolean isOpen() {
        return !closed;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            segment.close();
        }
    }
}
