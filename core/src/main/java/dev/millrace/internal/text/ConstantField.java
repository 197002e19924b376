package dev.millrace.internal.text;

import dev.millrace.Field;
import dev.millrace.internal.offheap.record.FieldName;
import java.nio.charset.StandardCharsets;

/** A field whose value is the same in every entry of a kind, such as a record's type. Make it once. */
public record ConstantField(Field field, String value, FieldName stored) {
    public ConstantField(Field field, String value) {
        this(field, value, EncodedField.nameOf(field).withConstant(value.getBytes(StandardCharsets.UTF_8)));
    }
}
