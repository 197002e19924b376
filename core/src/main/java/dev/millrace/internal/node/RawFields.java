package dev.millrace.internal.node;

import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.offheap.Elements;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.NodeEncoder;
import dev.millrace.internal.threads.Words;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** An entry's values and names as two runs of elements, which is how they cross the cluster's log. It is a reusable window. */
public final class RawFields {
    private DirectBuffer buffer = new UnsafeBuffer();
    private UnsafeBuffer record = new UnsafeBuffer();
    private int values;
    private int valuesEnd;
    private int names;
    private int namesEnd;

    public static RawFields of(Fields fields) {
        RawFields raw = new RawFields();
        ExpandableArrayBuffer elements = new ExpandableArrayBuffer();
        for (int i = 0; i < fields.size(); i++) {
            raw.valuesEnd = Elements.put(elements, raw.valuesEnd, fields.value(i));
        }
        raw.names = raw.namesEnd = raw.valuesEnd;
        for (int i = 0; i < fields.size(); i++) {
            raw.namesEnd = Elements.put(elements, raw.namesEnd, fields.name(i));
        }
        raw.buffer = elements;
        return raw;
    }

    public static void write(NodeCursor entry, PacketWriter packet) {
        packet.put(entry.buffer(), entry.valuesStart(), entry.valuesEnd() - entry.valuesStart())
                .put(entry.buffer(), entry.namesStart(), entry.namesEnd() - entry.namesStart());
    }

    public RawFields read(PacketReader packet) {
        buffer = packet.buffer();
        values = packet.skip(packet.count());
        valuesEnd = packet.offset();
        names = packet.skip(packet.count());
        namesEnd = packet.offset();
        return this;
    }

    /** The fields as an entry, until the next call. */
    public EntryView view(long ordinal, long millis, long sequence) {
        int room = 2 * NodeEncoder.STAGING_BYTES + bytes();
        if (record.capacity() < room) {
            record = new UnsafeBuffer(ByteBuffer.allocateDirect(2 * room));
        }
        NodeEncoder encoder = new NodeEncoder();
        encoder.begin(true, ordinal);
        encoder.setId(millis, sequence);
        encoder.moveTo(record, 0, record.capacity(), true);
        putInto(encoder);
        encoder.publish(record, 0);
        NodeCursor cursor = new NodeCursor();
        cursor.moveTo(record, 0, ordinal);
        cursor.load(cursor.peek());
        return new EntryWindow(cursor, Upkeep.NONE);
    }

    public boolean isWellFormed() {
        int count = Elements.count(buffer, values, valuesEnd);
        return count > 0 && count == Elements.count(buffer, names, namesEnd) && bytes() <= Command.MOST_BATCH_BYTES;
    }

    public int bytes() {
        return valuesEnd - values + namesEnd - names;
    }

    public void putInto(NodeEncoder encoder) {
        encoder.putFields(buffer, values, valuesEnd, names, namesEnd);
    }

    public boolean isSameAs(NodeCursor entry) {
        return entry.fieldBytes() == bytes()
                && entry.valuesEnd() - entry.valuesStart() == valuesEnd - values
                && matches(entry, entry.valuesStart(), values, valuesEnd)
                && matches(entry, entry.namesStart(), names, namesEnd);
    }

    private boolean matches(NodeCursor entry, int start, int from, int to) {
        return new UnsafeBuffer(entry.buffer(), start, to - from).equals(new UnsafeBuffer(buffer, from, to - from));
    }

    /** Goes on from {@code hash}. */
    public long hash(long hash) {
        return Words.mix(
                Words.mix(hash, new UnsafeBuffer(buffer, values, valuesEnd - values).hashCode()),
                new UnsafeBuffer(buffer, names, namesEnd - names).hashCode());
    }
}
