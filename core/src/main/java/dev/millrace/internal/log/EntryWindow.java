package dev.millrace.internal.log;

import dev.millrace.Entry;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.offheap.Elements;
import dev.millrace.internal.offheap.MappedBytes;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.Utf8;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.EncodedField;
import dev.millrace.internal.text.NumberText;
import dev.millrace.internal.text.TimeText;
import dev.millrace.internal.text.ValueText;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** The entry that a cursor has loaded, as handlers see it. */
public final class EntryWindow implements EntryView {
    /** The consumer that is shown the entries, in a cluster. */
    public interface Fence {
        long tokenOf(long ordinal);
    }

    private static final byte[] NOTHING = {};
    private static final int LONGEST_DECIMAL = 20;

    private final NodeCursor node;
    private final UnsafeBuffer name = new UnsafeBuffer(NOTHING);
    private final UnsafeBuffer value = new UnsafeBuffer(NOTHING);
    private final UnsafeBuffer digits = new UnsafeBuffer(new byte[2 * LONGEST_DECIMAL]);
    // For reading a value as something else, since the caller may be holding the other windows.
    private final UnsafeBuffer text = new UnsafeBuffer(NOTHING);
    private final NumberText number = new NumberText();
    private final OriginNames origins;
    private long deliveryCount;
    private @Nullable Fence fence;

    public EntryWindow(NodeCursor node, Upkeep stream) {
        this.node = node;
        this.origins = new OriginNames(stream);
    }

    public void fenceWith(Fence consumer) {
        fence = consumer;
    }

    @Override
    public long fencingToken() {
        return fence == null ? 0 : fence.tokenOf(node.ordinal());
    }

    public EntryWindow withDeliveryCount(long count) {
        deliveryCount = count;
        return this;
    }

    /** Makes buffers that a handler kept fail a bounds check, before their segment can be unmapped. */
    public void invalidate() {
        name.wrap(NOTHING);
        value.wrap(NOTHING);
        text.wrap(NOTHING);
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
    public Optional<Name> producer() {
        return origins.producerOf(node);
    }

    @Override
    public long producerNumber() {
        return origins.numberOf(node);
    }

    /** The record, for copying its fields as they are. */
    public NodeCursor node() {
        return node;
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
        return wrap(name, node.nameOffset(index), 0);
    }

    @Override
    public DirectBuffer value(int index) {
        return wrap(value, node.valueOffset(Objects.checkIndex(index, fieldCount())), 0);
    }

    @Override
    public DirectBuffer value(Field field) {
        return wrap(value, elementOf(field), 0);
    }

    @Override
    public long getLong(Field field) {
        int element = elementOf(field);
        return Elements.isLong(node.bytes(), element) ? Elements.getLong(node.bytes(), element) : parse(field, element);
    }

    @Override
    public long getDecimal(Field field, int scale) {
        Checks.between("A decimal's scale", scale, 0, ValueText.HIGHEST_SCALE);
        if (!number.read(textOf(elementOf(field)))) {
            throw notA(field, "decimal number. Read it with getString or value");
        }
        try {
            return number.scaled(scale);
        } catch (ArithmeticException e) {
            throw notA(
                    field,
                    "decimal that a long holds at scale %d with all its digits. Read it at another scale"
                            .formatted(scale));
        }
    }

    @Override
    public double getDouble(Field field) {
        double nearest = number.read(textOf(elementOf(field))) ? number.toDouble() : Double.NaN;
        try {
            return Double.isNaN(nearest) ? Double.parseDouble(getString(field)) : nearest;
        } catch (NumberFormatException e) {
            throw notA(field, "number. Read it with getString or value");
        }
    }

    @Override
    public long getTime(Field field) {
        try {
            return TimeText.looksLikeOne(textOf(elementOf(field))) ? TimeText.epochNanos(text) : getLong(field);
        } catch (DateTimeException | ArithmeticException | NumberFormatException e) {
            throw notA(
                    field,
                    "time like 2026-03-02T14:30:00.123456789Z, or nanoseconds since 1970. Read it with getString or value");
        }
    }

    @Override
    public boolean textEquals(Field field, CharSequence expected) {
        int index = indexOf(field);
        return index >= 0 && Utf8.matches(textOf(node.valueOffset(index)), expected);
    }

    private DirectBuffer textOf(int element) {
        return wrap(text, element, LONGEST_DECIMAL);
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

    private DirectBuffer wrap(UnsafeBuffer window, int element, int digitsOffset) {
        MappedBytes source = node.bytes();
        if (Elements.isLong(source, element)) {
            window.wrap(digits, digitsOffset, digits.putLongAscii(digitsOffset, Elements.getLong(source, element)));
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
        throw notA(field, "64-bit decimal integer. Read it with getString or value");
    }

    private NumberFormatException notA(Field field, String what) {
        return new NumberFormatException("Field '%s' of entry %s is not a %s.".formatted(field, id(), what));
    }
}
