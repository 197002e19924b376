package dev.millrace.internal.node;

import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.offheap.record.FieldName;
import dev.millrace.internal.offheap.record.FieldReader;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.offheap.record.Shape;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * An entry's fields, apart from any log. In a packet they are two runs of bytes: the values with their ends, and the shape's description. It is a
 * reusable window.
 */
public class RawFields {
    private static final ThreadLocal<Loaded> LOADED = ThreadLocal.withInitial(() -> new Loaded(new NodeCursor()));

    private DirectBuffer buffer = new UnsafeBuffer();
    private int values;
    private int valuesEnd;
    private int shape;
    private int shapeEnd;
    private @Nullable Loaded own;
    private @Nullable Loaded inPlace;

    public RawFields() {}

    /** Always those of the record that {@code cursor} has loaded, with no copy. */
    public RawFields(NodeCursor cursor) {
        inPlace = new Loaded(cursor);
    }

    public static RawFields of(Fields fields) {
        ExpandableArrayBuffer bytes = new ExpandableArrayBuffer();
        int[] ends = new int[fields.size()];
        int at = 0;
        for (int i = 0; i < ends.length; i++) {
            ends[i] = at = put(bytes, at, fields.value(i));
        }
        int width = RecordLayout.endWidthFor(at, ends.length);
        for (int i = 0; i < ends.length; i++, at += width) {
            bytes.putInt(at, ends[i]);
        }
        RawFields raw = new RawFields();
        raw.shape = raw.valuesEnd = at;
        for (int i = 0; i < ends.length; i++) {
            bytes.putByte(at, (byte) FieldType.BYTES);
            at = put(bytes, at + 1, FieldName.anonymous(fields.name(i)).encoded());
        }
        raw.shapeEnd = at;
        raw.buffer = bytes;
        return raw;
    }

    private static int put(ExpandableArrayBuffer target, int offset, byte[] bytes) {
        target.putBytes(offset, bytes);
        return offset + bytes.length;
    }

    public static void write(NodeCursor entry, PacketWriter packet) {
        FieldReader fields = entry.fields();
        Shape own = fields.shape();
        UnsafeBuffer description = LOADED.get().window;
        description.wrap(own.description());
        packet.put(entry.buffer(), (int) (fields.address() - entry.buffer().addressOffset()), fields.bytes())
                .put(description, 0, own.length());
    }

    public RawFields read(PacketReader packet) {
        buffer = packet.buffer();
        values = packet.skip(packet.count());
        valuesEnd = packet.offset();
        shape = packet.skip(packet.count());
        shapeEnd = packet.offset();
        return this;
    }

    /** The fields as an entry, until the next call on this object. */
    public EntryView view(long ordinal, long millis, long sequence) {
        own = own == null ? new Loaded(new NodeCursor()) : own;
        PacketReader.require(own.load(this, ordinal, millis, sequence));
        return own.view;
    }

    /** The fields as an entry, until this thread next uses any of these. */
    public EntryView view() {
        return load().view;
    }

    public boolean isWellFormed() {
        Loaded loaded = tryLoad();
        return loaded != null
                && loaded.cursor.fields().isWellFormed()
                && loaded.cursor.fields().fieldBytes() <= Command.MOST_BATCH_BYTES;
    }

    /** The size of the names and values, as a limit on entries counts it. */
    public int bytes() {
        return node().fields().fieldBytes();
    }

    /** As a record, until this thread next uses any of these. */
    public NodeCursor node() {
        return load().cursor;
    }

    /** Goes on from {@code hash}, as {@link EntryWindow#hashFields} does. */
    public long hash(long hash) {
        return load().view.hashFields(hash);
    }

    /** Whether another entry has the same names and text. */
    public boolean isSameAs(EntryWindow entry) {
        EntryWindow mine = load().view;
        boolean same = mine.fieldCount() == entry.fieldCount();
        for (int i = 0; same && i < mine.fieldCount(); i++) {
            same = mine.name(i).equals(entry.name(i)) && mine.value(i).equals(entry.value(i));
        }
        return same;
    }

    private Loaded load() {
        Loaded loaded = tryLoad();
        PacketReader.require(loaded != null);
        return Objects.requireNonNull(loaded);
    }

    private @Nullable Loaded tryLoad() {
        if (inPlace != null) {
            return inPlace;
        }
        Loaded loaded = LOADED.get();
        return loaded.load(this, 0, 0, 0) ? loaded : null;
    }

    /** A cursor reads only off-heap memory. */
    private static final class Loaded {
        private final NodeCursor cursor;
        private final EntryWindow view;
        private final UnsafeBuffer window = new UnsafeBuffer();
        private UnsafeBuffer record = new UnsafeBuffer();

        Loaded(NodeCursor cursor) {
            this.cursor = cursor;
            this.view = new EntryWindow(cursor, Upkeep.NONE);
        }

        boolean load(RawFields raw, long ordinal, long millis, long sequence) {
            int valueBytes = raw.valuesEnd - raw.values;
            int shapeBytes = raw.shapeEnd - raw.shape;
            int length = RecordLayout.LONG_HEAD_BYTES + valueBytes + shapeBytes + Integer.BYTES;
            if (record.capacity() < length + 2 * Long.BYTES) {
                record = new UnsafeBuffer(ByteBuffer.allocateDirect(2 * length));
            }
            record.putLong(RecordLayout.MILLIS_OFFSET, millis);
            record.putLong(RecordLayout.SEQUENCE_OFFSET, sequence);
            record.putBytes(RecordLayout.LONG_HEAD_BYTES, raw.buffer, raw.values, valueBytes);
            record.putBytes(RecordLayout.LONG_HEAD_BYTES + valueBytes, raw.buffer, raw.shape, shapeBytes);
            record.putInt(length - Integer.BYTES, shapeBytes);
            cursor.moveTo(record, 0, ordinal);
            return cursor.load(RecordLayout.longWord(length));
        }
    }
}
