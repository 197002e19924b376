package dev.millrace.internal.log;

import dev.millrace.Entry;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.internal.offheap.Elements;
import dev.millrace.internal.offheap.MappedBytes;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.text.EncodedField;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** The entry that a cursor has loaded, as handlers see it. */
public final class EntryWindow implements EntryView {
    private static final byte[] NOTHING = {};
    private static final int LONGEST_DECIMAL = 20;

    private final NodeCursor node;
    private final UnsafeBuffer name = new UnsafeBuffer(NOTHING);
    private final UnsafeBuffer value = new UnsafeBuffer(NOTHING);
    private final UnsafeBuffer digits = new UnsafeBuffer(new byte[LONGEST_DECIMAL]);
    private long deliveryCount;

    public EntryWindow(NodeCursor node) {
        this.node = node;
    }

    public EntryWindow withDeliveryCount(long count) {
        deliveryCount = count;
        return this;
    }

    /** Makes buffers that a handler kept fail a bounds check, before their segment can be unmapped. */
    public void invalidate() {
        name.wrap(NOTHING);
        value.wrap(NOTHING);
        deliveryCount = 0;
    }

    @Override
    public long ordinal() {
        return node.ordinal();
    }

    @Override
    public long idMillis() {
        return node.millis();
    }

    @Override
    public long idSequence() {
        return node.sequence();
    }

    @Override
    public StreamId id() {
        return new StreamId(node.millis(), node.sequence());
    }

    @Override
    public long deliveryCount() {
        return deliveryCount;
    }

    @Override
    public int fieldCount() {
        return node.fieldCount();
    }

    @Override
    public int indexOf(Field field) {
        return node.indexOf(EncodedField.nameOf(field));
    }

    @Override
    public DirectBuffer name(int index) {
        return wrap(name, node.nameOffset(index));
    }

    @Override
    public DirectBuffer value(int index) {
        return wrap(value, node.valueOffset(Objects.checkIndex(index, fieldCount())));
    }

    @Override
    public DirectBuffer value(Field field) {
        return wrap(value, elementOf(field));
    }

    @Override
    public long getLong(Field field) {
        int element = elementOf(field);
        return Elements.isLong(node.bytes(), element) ? Elements.getLong(node.bytes(), element) : parse(field, element);
    }

    @Override
    public String getString(Field field) {
        return new String(getBytes(field), StandardCharsets.UTF_8);
    }

    @Override
    public byte[] getBytes(Field field) {
        return copy(elementOf(field));
    }

    @Override
    public Entry toEntry() {
        return new Entry(id(), toFields());
    }

    public Fields toFields() {
        int count = fieldCount();
        List<byte[]> items = new ArrayList<>(2 * count);
        for (int i = 0; i < count; i++) {
            items.add(copy(node.nameOffset(i)));
            items.add(copy(node.valueOffset(i)));
        }
        return Fields.ofBytes(items);
    }

    private int elementOf(Field field) {
        int index = indexOf(field);
        if (index < 0) {
            throw new NoSuchElementException(
                    "Entry %s has no field '%s'. Check with indexOf first.".formatted(id(), field));
        }
        return node.valueOffset(index);
    }

    private DirectBuffer wrap(UnsafeBuffer window, int element) {
        MappedBytes source = node.bytes();
        if (Elements.isLong(source, element)) {
            window.wrap(digits, 0, digits.putLongAscii(0, Elements.getLong(source, element)));
        } else {
            int start = Elements.bytesOffset(source, element);
            source.show(window, start, Elements.end(source, element) - start);
        }
        return window;
    }

    // Not through the shared windows, which the caller may be holding.
    private byte[] copy(int element) {
        MappedBytes source = node.bytes();
        if (Elements.isLong(source, element)) {
            return Long.toString(Elements.getLong(source, element)).getBytes(StandardCharsets.US_ASCII);
        }
        int start = Elements.bytesOffset(source, element);
        byte[] bytes = new byte[Elements.end(source, element) - start];
        node.buffer().getBytes(start, bytes);
        return bytes;
    }

    private long parse(Field field, int element) {
        MappedBytes source = node.bytes();
        int start = Elements.bytesOffset(source, element);
        int length = Elements.end(source, element) - start;
        try {
            if (length > 0) {
                return node.buffer().parseLongAscii(start, length);
            }
        } catch (NumberFormatException notDecimal) {
            // Reported below, without echoing the value.
        }
        throw new NumberFormatException(
                "Field '%s' of entry %s is not a 64-bit decimal integer. Read it with getString or value."
                        .formatted(field, id()));
    }
}
