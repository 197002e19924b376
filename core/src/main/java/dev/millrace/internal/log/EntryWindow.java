package dev.millrace.internal.log;

import dev.millrace.Entry;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.offheap.record.FieldReader;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.Shape;
import dev.millrace.internal.offheap.record.Utf8;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.EncodedField;
import dev.millrace.internal.text.NumberText;
import dev.millrace.internal.text.SettledBytes;
import dev.millrace.internal.text.StoredValues;
import dev.millrace.internal.text.TimeText;
import dev.millrace.internal.threads.Words;
import java.time.DateTimeException;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** The entry that a cursor has loaded, as handlers see it. */
public final class EntryWindow implements EntryView, StoredValues {
    /** The consumer that is shown the entries, in a cluster. */
    public interface Fence {
        long tokenOf(long ordinal);
    }

    private static final byte[] NOTHING = {};

    private final NodeCursor node;
    private final UnsafeBuffer name = new UnsafeBuffer(NOTHING);
    private final FieldReader fields;
    private final FieldText value = new FieldText();

    // For reading a value as something else, since the caller may be holding the other window.
    private final FieldText text = new FieldText();
    private final NumberText number = new NumberText();
    private final OriginNames origins;

    private long deliveryCount;
    private @Nullable Fence fence;

    public EntryWindow(NodeCursor node, Upkeep stream) {
        this.node = node;
        this.fields = node.fields();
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
        value.invalidate();
        text.invalidate();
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
    public FieldReader reader() {
        return fields;
    }

    @Override
    public int fieldCount() {
        return fields.shape().count();
    }

    @Override
    public int indexOf(Field field) {
        return fields.indexOf(EncodedField.nameOf(field));
    }

    @Override
    public DirectBuffer name(int index) {
        Shape shape = fields.shape();
        name.wrap(shape.description(), shape.nameStart(index), shape.nameEnd(index) - shape.nameStart(index));
        return name;
    }

    @Override
    public DirectBuffer value(int index) {
        return value.of(fields, index);
    }

    @Override
    public DirectBuffer value(Field field) {
        return value.of(fields, require(field));
    }

    private boolean holds(Field field, int type) {
        return fields.holds(EncodedField.nameOf(field), type);
    }

    private long valueOf(Field field) {
        return fields.valueOf(EncodedField.nameOf(field));
    }

    private boolean holdsDecimal(Field field, int scale) {
        return scale >= 0 && scale <= FieldType.HIGHEST_SCALE && holds(field, FieldType.DECIMAL + scale);
    }

    @Override
    public long getLong(Field field) {
        return holds(field, FieldType.INTEGER) ? valueOf(field) : readLong(field, require(field));
    }

    @Override
    public long getLong(Field field, long ifAbsent) {
        if (holds(field, FieldType.INTEGER)) {
            return valueOf(field);
        }
        int index = indexOf(field);
        return index < 0 ? ifAbsent : readLong(field, index);
    }

    @Override
    public long getDecimal(Field field, int scale) {
        return holdsDecimal(field, scale) ? valueOf(field) : readDecimal(field, require(field), scale);
    }

    @Override
    public long getDecimal(Field field, int scale, long ifAbsent) {
        if (holdsDecimal(field, scale)) {
            return valueOf(field);
        }
        int index = indexOf(field);
        return index < 0 ? ifAbsent : readDecimal(field, index, scale);
    }

    @Override
    public double getDouble(Field field) {
        return holds(field, FieldType.DOUBLE)
                ? Double.longBitsToDouble(valueOf(field))
                : readDouble(field, require(field));
    }

    @Override
    public double getDouble(Field field, double ifAbsent) {
        if (holds(field, FieldType.DOUBLE)) {
            return Double.longBitsToDouble(valueOf(field));
        }
        int index = indexOf(field);
        return index < 0 ? ifAbsent : readDouble(field, index);
    }

    @Override
    public long getTime(Field field) {
        return holds(field, FieldType.TIME) ? valueOf(field) : readTime(field, require(field));
    }

    @Override
    public long getTime(Field field, long ifAbsent) {
        if (holds(field, FieldType.TIME)) {
            return valueOf(field);
        }
        int index = indexOf(field);
        return index < 0 ? ifAbsent : readTime(field, index);
    }

    @Override
    public boolean getBoolean(Field field) {
        return holds(field, FieldType.BOOLEAN) ? valueOf(field) != 0 : EntryView.super.getBoolean(field);
    }

    @Override
    public char getChar(Field field) {
        long packed = holds(field, FieldType.SHORT_TEXT) ? valueOf(field) : 0;
        return packed > 0 && packed < 0x80 ? (char) packed : readChar(field);
    }

    @Override
    public boolean textEquals(Field field, CharSequence expected) {
        return holds(field, FieldType.SHORT_TEXT)
                ? valueOf(field) == Utf8.pack(expected)
                : matches(indexOf(field), expected);
    }

    private boolean matches(int index, CharSequence expected) {
        return index >= 0 && Utf8.matches(text.of(fields, index), expected);
    }

    @Override
    public String getString(Field field) {
        return holds(field, FieldType.SHORT_TEXT)
                ? text.stringOf(valueOf(field))
                : text.stringOf(fields, require(field));
    }

    @Override
    public String getString(Field field, String ifAbsent) {
        if (holds(field, FieldType.SHORT_TEXT)) {
            return text.stringOf(valueOf(field));
        }
        int index = indexOf(field);
        return index < 0 ? ifAbsent : text.stringOf(fields, index);
    }

    @Override
    public <E extends Enum<E>> E getEnum(Field field, Class<E> type) {
        Enum<?> constant = holds(field, FieldType.SHORT_TEXT)
                ? EnumNames.of(type).find(valueOf(field))
                : EnumNames.of(type).find(text.of(fields, require(field)));
        if (constant == null) {
            throw Checks.misfit(this, field, "a constant of " + type.getName() + ". Add it there, or read a String");
        }
        return type.cast(constant);
    }

    @Override
    public byte[] getBytes(Field field) {
        return text.copyOf(fields, require(field));
    }

    @Override
    public Entry toEntry() {
        return new Entry(id(), toFields());
    }

    public Fields toFields() {
        Shape shape = fields.shape();
        byte[][] items = shape.sharedNames().clone();
        for (int i = 0; i < shape.count(); i++) {
            items[2 * i + 1] = text.copyOf(fields, i);
        }
        return Fields.ofBytes(new SettledBytes(items));
    }

    /** Goes on from {@code hash} with the names and the values' text, so that it does not depend on how they are stored. */
    public long hashFields(long hash) {
        long mixed = hash;
        for (int i = 0; i < fieldCount(); i++) {
            mixed = Words.mix(
                    Words.mix(mixed, name(i).hashCode()), text.of(fields, i).hashCode());
        }
        return mixed;
    }

    private int require(Field field) {
        int index = indexOf(field);
        if (index < 0) {
            throw new NoSuchElementException(
                    "Entry %s has no field '%s'. Check with indexOf first.".formatted(id(), field));
        }
        return index;
    }

    private int typeOf(int index) {
        return fields.shape().type(index);
    }

    private char readChar(Field field) {
        DirectBuffer bytes = text.of(fields, require(field));
        return bytes.capacity() == 1 && bytes.getByte(0) >= 0
                ? (char) bytes.getByte(0)
                : EntryView.super.getChar(field);
    }

    private long readLong(Field field, int index) {
        if (typeOf(index) == FieldType.INTEGER) {
            return fields.fixed(index);
        }
        DirectBuffer digits = text.of(fields, index);
        try {
            if (digits.capacity() > 0) {
                return digits.parseLongAscii(0, digits.capacity());
            }
        } catch (NumberFormatException notDecimal) {
            // Reported below, without echoing the value.
        }
        throw notA(field, "64-bit decimal integer. Read it with getString or value");
    }

    private long readDecimal(Field field, int index, int scale) {
        Checks.between("A decimal's scale", scale, 0, FieldType.HIGHEST_SCALE);
        if (typeOf(index) == FieldType.DECIMAL + scale) {
            return fields.fixed(index);
        }
        if (!readNumber(index)) {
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

    private double readDouble(Field field, int index) {
        if (typeOf(index) == FieldType.DOUBLE) {
            return Double.longBitsToDouble(fields.fixed(index));
        }
        double nearest = readNumber(index) ? number.toDouble() : Double.NaN;
        try {
            return Double.isNaN(nearest) ? Double.parseDouble(text.stringOf(fields, index)) : nearest;
        } catch (NumberFormatException e) {
            throw notA(field, "number. Read it with getString or value");
        }
    }

    private boolean readNumber(int index) {
        int type = typeOf(index);
        if (type == FieldType.INTEGER || type >= FieldType.DECIMAL) {
            number.set(fields.fixed(index), Math.max(0, type - FieldType.DECIMAL));
            return true;
        }
        return number.read(text.of(fields, index));
    }

    private long readTime(Field field, int index) {
        if (typeOf(index) == FieldType.TIME || typeOf(index) == FieldType.INTEGER) {
            return fields.fixed(index);
        }
        try {
            DirectBuffer time = text.of(fields, index);
            return TimeText.looksLikeOne(time) ? TimeText.epochNanos(time) : readLong(field, index);
        } catch (DateTimeException | ArithmeticException | NumberFormatException e) {
            throw notA(
                    field,
                    "time like 2026-03-02T14:30:00.123456789Z, or nanoseconds since 1970. Read it with getString or value");
        }
    }

    private NumberFormatException notA(Field field, String what) {
        return new NumberFormatException("Field '%s' of entry %s is not a %s.".formatted(field, id(), what));
    }
}
