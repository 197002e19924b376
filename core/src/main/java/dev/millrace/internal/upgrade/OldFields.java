package dev.millrace.internal.upgrade;

import dev.millrace.EntryView;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.ShapeTable;
import dev.millrace.internal.threads.Words;
import java.nio.ByteBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * An entry's fields in a cluster's log of version 1: its values, and then its names, as runs of {@linkplain OldRecords elements}. It
 * checks and hashes them as 0.2.0 did, so that a replay decides what that release decided.
 */
public final class OldFields extends RawFields {
    private final OldRecords records = new OldRecords();
    private final NodeCursor node = new NodeCursor();
    private final UnsafeBuffer values = new UnsafeBuffer();
    private final UnsafeBuffer names = new UnsafeBuffer();
    private UnsafeBuffer converted = new UnsafeBuffer(ByteBuffer.allocateDirect(4096));
    private boolean isWellFormed;

    /** What 0.2.0 would have counted for these names and values, if none is an integer. */
    public static int bytesOf(RawFields fields) {
        EntryView entry = fields.view(0, 0, 0);
        int bytes = 0;
        for (int i = 0; i < entry.fieldCount(); i++) {
            bytes += bytesOf(entry.name(i).capacity()) + bytesOf(entry.value(i).capacity());
        }
        return bytes;
    }

    private static int bytesOf(int length) {
        return length + (length < 0x80 ? 1 : length <= 0xFFFF ? 3 : 5);
    }

    @Override
    public RawFields read(PacketReader packet) {
        int valuesFrom = packet.skip(packet.count());
        int valuesTo = packet.offset();
        int namesFrom = packet.skip(packet.count());
        values.wrap(packet.buffer(), valuesFrom, valuesTo - valuesFrom);
        names.wrap(packet.buffer(), namesFrom, packet.offset() - namesFrom);
        records.wrap(packet.buffer());
        isWellFormed = values.capacity() + names.capacity() <= Command.MOST_BATCH_BYTES
                && records.loadFields(valuesFrom, valuesTo, namesFrom, packet.offset());
        return isWellFormed ? super.read(new PacketReader(convert())) : this;
    }

    private byte[] convert() {
        // A table with no room, so that the record has its own shape.
        records.nodes().start(converted, ShapeTable.OFFSET, ShapeTable.OFFSET);
        if (!records.appendTo(converted, converted.capacity())) {
            converted = new UnsafeBuffer(ByteBuffer.allocateDirect(2 * converted.capacity()));
            return convert();
        }
        node.moveTo(converted, ShapeTable.OFFSET, 0);
        node.load(node.peek());
        PacketWriter packet = new PacketWriter();
        write(node, packet);
        return packet.toBytes();
    }

    @Override
    public boolean isWellFormed() {
        return isWellFormed;
    }

    @Override
    public long hash(long hash) {
        return Words.mix(Words.mix(hash, values.hashCode()), names.hashCode());
    }
}
