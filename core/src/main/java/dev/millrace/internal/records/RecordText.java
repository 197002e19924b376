package dev.millrace.internal.records;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** Collects a record's fields as text. Only a codec sees it, so it has only the calls that a codec makes. */
public final class RecordText implements EntryBuilder {
    private final List<byte[]> namesAndValues = new ArrayList<>();

    private RecordText() {}

    public static List<byte[]> namesAndValuesOf(Record record) {
        RecordText text = new RecordText();
        text.putAll(record);
        return text.namesAndValues;
    }

    @Override
    public EntryBuilder put(Field field, byte[] value) {
        namesAndValues.add(field.toBytes());
        namesAndValues.add(value);
        return this;
    }

    @Override
    public EntryBuilder put(Field field, CharSequence value) {
        return put(field, value.toString().getBytes(StandardCharsets.UTF_8));
    }

    @Override
    public EntryBuilder put(Field field, char value) {
        return put(field, String.valueOf(value));
    }

    @Override
    public EntryBuilder put(Field field, long value) {
        return put(field, Long.toString(value));
    }

    @Override
    public void abort() {}

    @Override
    public EntryBuilder put(Field field, DirectBuffer source, int offset, int length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public EntryBuilder putAll(Fields fields) {
        throw new UnsupportedOperationException();
    }

    @Override
    public MutableDirectBuffer claim(Field field, int length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public EntryBuilder shrinkClaim(int length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long commit() {
        throw new UnsupportedOperationException();
    }

    @Override
    public long tryCommit() {
        throw new UnsupportedOperationException();
    }
}
