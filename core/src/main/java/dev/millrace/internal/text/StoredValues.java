package dev.millrace.internal.text;

import dev.millrace.internal.offheap.record.FieldReader;
import dev.millrace.internal.offheap.record.FieldType;

/** An entry's values before they become text, for an export that keeps their types. Every entry's view is one. */
public interface StoredValues {
    /** An integer is a number of scale 0, and text may be any bytes. */
    enum Kind {
        NUMBER,
        DOUBLE,
        TIME,
        BOOLEAN,
        TEXT
    }

    FieldReader reader();

    /** Entries for which it is the same have the same names and types. */
    default long shapeId() {
        return reader().shape().id();
    }

    default Kind kindOf(int index) {
        return switch (reader().shape().type(index)) {
            case FieldType.DOUBLE -> Kind.DOUBLE;
            case FieldType.TIME -> Kind.TIME;
            case FieldType.BOOLEAN -> Kind.BOOLEAN;
            case FieldType.SHORT_TEXT, FieldType.TEXT, FieldType.BYTES, FieldType.CONSTANT -> Kind.TEXT;
            default -> Kind.NUMBER;
        };
    }

    default int scaleOf(int index) {
        return Math.max(0, reader().shape().type(index) - FieldType.DECIMAL);
    }

    /** Of a value that is not text. */
    default long bitsOf(int index) {
        return reader().fixed(index);
    }
}
