package dev.millrace.internal.text;

import dev.millrace.Field;
import dev.millrace.internal.offheap.record.FieldName;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The one kind of {@link Field}. */
public record EncodedField(FieldName name) implements Field {
    public EncodedField(byte[] name) {
        this(FieldName.of(name));
    }

    public static FieldName nameOf(Field field) {
        return ((EncodedField) field).name;
    }

    @Override
    public byte[] toBytes() {
        return name.toBytes();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof EncodedField field && Arrays.equals(name.encoded(), field.name.encoded());
    }

    @Override
    public int hashCode() {
        return name.hash();
    }

    @Override
    public String toString() {
        return PrintableText.of(toBytes());
    }
}
