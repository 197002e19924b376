package dev.millrace.internal.text;

import dev.millrace.Field;
import java.nio.charset.StandardCharsets;

/** A field whose value is the same in every entry of a kind, such as a record's type. It is made once, and known by its identity. */
public final class ConstantField {
    private final Field field;
    private final byte[] value;

    public ConstantField(Field field, String value) {
        this.field = field;
        this.value = value.getBytes(StandardCharsets.UTF_8);
    }

    public Field field() {
        return field;
    }

    /** Not a copy: do not change it. */
    public byte[] value() {
        return value;
    }
}
