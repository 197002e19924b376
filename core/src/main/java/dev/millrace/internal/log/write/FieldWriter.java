package dev.millrace.internal.log.write;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.offheap.record.FieldName;
import dev.millrace.internal.offheap.record.FieldReader;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.NodeEncoder;
import dev.millrace.internal.offheap.record.Utf8;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.ConstantField;
import dev.millrace.internal.text.ConstantSink;
import dev.millrace.internal.text.EncodedField;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * The calls that add fields to an entry, wherever it is going. Each first tries the field that the encoder expects, which needs no other check. The encoder
 * is shut whenever something more has to be looked at.
 *
 * <p>It is the encoder, and does not have one, so that JDK 17 keeps the position in a register along a chain of calls.
 */
public abstract class FieldWriter extends NodeEncoder implements EntryBuilder, ConstantSink {

    private final Claim claim = new Claim();
    private final StringBuilder character = new StringBuilder(" ");
    private final Field[] leftOut = new Field[1];

    // Whether the open claim is part of the entry, and not of one that is being refused.
    private boolean claimIsKept;

    /**
     * Makes room in the encoder, and throws if there is no entry or it grows too large. False if the entry is being refused.
     *
     * @param bytes what counts towards the limit on an entry's size
     */
    protected abstract boolean admits(long bytes, long roomBytes);

    /** Ends any claim, and sends the next call through {@link #admits}. */
    @Override
    public final void shut() {
        super.shut();
        claim.end();
    }

    final void shutKeepingClaim() {
        super.shut();
    }

    private boolean admits(FieldName name, long valueBytes) {
        long bytes = 1L + name.encoded().length + valueBytes;
        shut();
        return admits(bytes, bytes);
    }

    @Override
    public final EntryBuilder put(Field field, long value) {
        return putFixed(field, FieldType.INTEGER, value);
    }

    @Override
    public final EntryBuilder put(Field field, boolean value) {
        return putFixed(field, FieldType.BOOLEAN, value ? 1 : 0);
    }

    @Override
    public final EntryBuilder putDouble(Field field, double value) {
        return putFixed(field, FieldType.DOUBLE, Double.doubleToLongBits(value));
    }

    @Override
    public final EntryBuilder putTime(Field field, long epochNanos) {
        return putFixed(field, FieldType.TIME, epochNanos);
    }

    @Override
    public final EntryBuilder putDecimal(Field field, long unscaled, int scale) {
        if (scale < 0 || scale > FieldType.HIGHEST_SCALE) {
            abortAsFailed();
            Checks.between("A decimal's scale", scale, 0, FieldType.HIGHEST_SCALE);
        }
        return putFixed(field, FieldType.DECIMAL + scale, unscaled);
    }

    @Override
    public final EntryBuilder put(Field field, char value) {
        if (value > 0 && value < 0x80) {
            return putFixed(field, FieldType.SHORT_TEXT, value);
        }
        character.setCharAt(0, value);
        return put(field, character);
    }

    private EntryBuilder putFixed(Field field, int type, long value) {
        if (!(field instanceof EncodedField known && tryPutFixed(known.name(), type, value))) {
            putUnexpected(field, type, value);
        }
        return this;
    }

    private void putUnexpected(Field field, int type, long value) {
        try {
            FieldName name = EncodedField.nameOf(field);
            if (admits(name, widthOf(type, value))) {
                putFixed(name, type, value);
            }
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public final EntryBuilder put(Field field, CharSequence value) {
        try {
            FieldName name = EncodedField.nameOf(field);
            if (!tryPutText(name, value)) {
                putUnexpected(name, value);
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    private void putUnexpected(FieldName name, CharSequence value) {
        long length = Utf8.lengthOf(value);
        if (admits(name, length)) {
            putText(name, value, (int) length);
        }
    }

    @Override
    public final void putConstant(ConstantField constant) {
        if (!tryPutConstant(constant.stored()) && admits(constant.stored(), 0)) {
            putConstant(constant.stored());
        }
    }

    @Override
    public final EntryBuilder put(Field field, byte[] value) {
        try {
            put(EncodedField.nameOf(field), value);
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    private void put(FieldName name, byte[] value) {
        long target = reserve(name, value.length);
        if (target != NOWHERE) {
            fill(target, value);
        }
    }

    @Override
    public final EntryBuilder put(Field field, DirectBuffer source, int offset, int length) {
        try {
            source.boundsCheck(offset, length);
            long target = reserve(EncodedField.nameOf(field), length);
            if (target != NOWHERE) {
                fill(target, source, offset, length);
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    private long reserve(FieldName name, int length) {
        long target = tryReserve(name, FieldType.BYTES, length);
        return target != NOWHERE ? target : reserveUnexpected(name, length);
    }

    private long reserveUnexpected(FieldName name, int length) {
        if (length < 0) {
            throw new IllegalArgumentException("A value cannot have %d bytes. Give zero or more.".formatted(length));
        }
        return admits(name, length) ? reserve(name, FieldType.BYTES, length) : NOWHERE;
    }

    @Override
    public final MutableDirectBuffer claim(Field field, int length) {
        try {
            long target = reserve(EncodedField.nameOf(field), length);
            super.shut();
            claimIsKept = target != NOWHERE;
            return claimIsKept ? claim.open(this, target, length) : claim.openDiscarded(length);
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public final EntryBuilder shrinkClaim(int length) {
        try {
            int claimed = claim.requireAtLeast(length);
            if (claimIsKept) {
                shrink(claimed - length);
            }
            claim.end();
            return this;
        } catch (RuntimeException e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public final EntryBuilder putAll(Fields fields) {
        try {
            for (int i = 0; i < fields.size(); i++) {
                put(FieldName.anonymous(fields.name(i)), fields.value(i));
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public final EntryBuilder putAll(EntryView entry) {
        try {
            if (!(entry instanceof EntryWindow window)) {
                return putAll(entry.toEntry().fields());
            }
            FieldReader source = window.node().fields();
            if (!tryPutAll(source)) {
                shut();
                if (admits(source.fieldBytes(), source.mostBytes())) {
                    putAll(source);
                }
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public final EntryBuilder putAllExcept(EntryView entry, Field field) {
        leftOut[0] = field;
        return putAllExcept(entry, leftOut);
    }

    @Override
    public final EntryBuilder putAllExcept(EntryView entry, Field... fields) {
        try {
            if (!(entry instanceof EntryWindow window)) {
                return EntryBuilder.super.putAllExcept(entry, fields);
            }
            FieldReader source = window.node().fields();
            shut();
            // Room for all of it, and for narrow values that this writer has learnt to make wide.
            boolean kept = admits(
                    0, source.mostBytes() + (long) Long.BYTES * source.shape().count());
            for (int index = 0; kept && index < source.shape().count(); index++) {
                if (!isAmong(fields, source, index)) {
                    putOne(source, index);
                }
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    private static boolean isAmong(Field[] fields, FieldReader source, int index) {
        for (Field field : fields) {
            if (source.shape().isNamed(index, EncodedField.nameOf(field))) {
                return true;
            }
        }
        return false;
    }
}
