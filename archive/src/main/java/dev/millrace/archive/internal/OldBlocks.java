package dev.millrace.archive.internal;

import dev.millrace.internal.offheap.record.NodeWriter;
import dev.millrace.internal.upgrade.OldRecords;
import org.agrona.concurrent.UnsafeBuffer;

/** Converts the blocks of 0.2.0's files as they are read. Expanded, each is records of that release, with no checksums. */
final class OldBlocks {
    final Scratch input = new Scratch();

    private final OldRecords records = new OldRecords();

    /** Writes the input's records from {@link PartWriter#RECORDS_OFFSET} on, and returns where they end; 0 if one is malformed. */
    int convert(int length, Scratch output) {
        output.withRoomFor(PartWriter.RECORDS_OFFSET + length);
        NodeWriter nodes = records.nodes();
        nodes.start(output.buffer, PartWriter.RECORDS_OFFSET, PartWriter.RECORDS_OFFSET);
        records.wrap(new UnsafeBuffer(input.buffer, 0, length));
        for (int at = 0; at < length; at += OldRecords.strideOf(records.wordAt(at))) {
            if (!records.load(at)) {
                return 0;
            }
            if (OldRecords.isMaster(records.wordAt(at))) {
                nodes.follow(records.ordinalAt(at) - 1, 0, 0);
            }
            if (!records.appendTo(output.buffer, output.buffer.capacity())) {
                if (output.buffer.capacity() > Contents.MOST_BLOCK_BYTES) {
                    return 0;
                }
                output.withRoomFor(2 * output.buffer.capacity());
                return convert(length, output);
            }
        }
        return nodes.offset();
    }
}
