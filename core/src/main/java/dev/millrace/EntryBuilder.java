package dev.millrace;

import dev.millrace.internal.records.RecordCodec;
import dev.millrace.internal.text.ValueText;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * Builds one entry, for the thread that owns its writer or producer. Nobody sees the entry before it is committed. A call
 * that throws discards the entry, and so does beginning another.
 *
 * <p>Numbers, times and booleans are stored in binary, and can be read as text too. It may allocate the first time that it is given
 * these names and types in this order, and does not afterwards.
 */
public interface EntryBuilder {
    /** From {@link #tryCommit}: the file system has no room. Trim, or free some space. */
    long FULL = -1;

    /** From {@link #tryCommit}: the producer's lane, or the stream's unacknowledged backlog, is at its limit. */
    long BACK_PRESSURED = -2;

    /** From a producer's {@link #commit} or {@link #tryCommit}: this number was accepted before, so it is dropped. */
    long DUPLICATE = -3;

    /** Adds text, in UTF-8. */
    EntryBuilder put(Field field, CharSequence value);

    /** Adds one character as text, such as a side code. */
    EntryBuilder put(Field field, char value);

    /** Adds {@code true} or {@code false}. */
    default EntryBuilder put(Field field, boolean value) {
        return put(field, value ? "true" : "false");
    }

    /** Adds a constant's name. */
    default EntryBuilder put(Field field, Enum<?> value) {
        if (value == null) {
            abortAsFailed();
        }
        return put(field, value.name());
    }

    /** Adds an integer. */
    EntryBuilder put(Field field, long value);

    /** Adds a decimal: 601225 at scale 2 reads as {@code 6012.25}. The scale is from 0 to 18. */
    default EntryBuilder putDecimal(Field field, long unscaled, int scale) {
        CharSequence text;
        try {
            text = ValueText.decimal(unscaled, scale);
        } catch (IllegalArgumentException e) {
            abortAsFailed();
            throw e;
        }
        return put(field, text);
    }

    /** Adds a double. On every JDK, its text is what {@link Double#toString} gives from JDK 19 on. */
    default EntryBuilder putDouble(Field field, double value) {
        return put(field, ValueText.of(value));
    }

    /** Adds nanoseconds since 1970. Their text is like {@code 2026-03-02T14:30:00.123456789Z}. */
    default EntryBuilder putTime(Field field, long epochNanos) {
        return put(field, ValueText.time(epochNanos));
    }

    /** Adds bytes. */
    EntryBuilder put(Field field, byte[] value);

    /** Adds {@code length} bytes of {@code source}, from {@code offset}. */
    EntryBuilder put(Field field, DirectBuffer source, int offset, int length);

    /** Adds all these pairs. Allocates. */
    EntryBuilder putAll(Fields fields);

    /** Adds all the pairs of an entry that is being read. */
    default EntryBuilder putAll(EntryView entry) {
        return putAll(entry.toEntry().fields());
    }

    /** As {@link #putAll(EntryView)}, without the pairs named {@code field}. To change a field, put it after this call. */
    default EntryBuilder putAllExcept(EntryView entry, Field field) {
        return putAllExcept(entry, new Field[] {field});
    }

    /** As {@link #putAllExcept(EntryView, Field)}, for several fields. Keep their array in a constant, so as not to allocate. */
    default EntryBuilder putAllExcept(EntryView entry, Field... fields) {
        Fields all = entry.toEntry().fields();
        for (int i = 0; i < all.size(); i++) {
            Field name = Field.of(all.name(i));
            if (!List.of(fields).contains(name)) {
                put(name, all.value(i));
            }
        }
        return this;
    }

    /**
     * Adds the field {@code @type}, with the record's {@link TypeName} or its class's simple name, and then each component that is not null.
     * Components are primitives, strings, enums, {@code byte[]}, {@code BigDecimal} and {@code Instant}; see also {@link Decimal} and {@link
     * Nanos}. Only a {@code BigDecimal} of over 15 digits, or with a scale outside 0 to 18, allocates.
     *
     * @throws IllegalArgumentException if a component cannot be stored
     */
    default EntryBuilder putAll(Record record) {
        RecordCodec.write(record, this);
        return this;
    }

    /**
     * Adds a value of {@code length} bytes for the caller to encode in place, from index 0 of the returned buffer. Its
     * content starts undefined, so write every byte. The buffer is valid until the next call on this builder. It may be
     * on the heap, so its {@code addressOffset()} means something only together with its {@code byteArray()}.
     */
    MutableDirectBuffer claim(Field field, int length);

    /** Cuts the value that the previous call claimed down to its first {@code length} bytes. */
    EntryBuilder shrinkClaim(int length);

    /**
     * Publishes the entry.
     *
     * @return for a writer, the entry's ordinal; for a producer, its number or {@link #DUPLICATE}; for a stage, its
     *     place among the input's outputs, from 1
     * @throws StoreFullException if the file system has no room
     * @throws MillraceException with {@code BACK_PRESSURED} at a lane's or backlog's limit
     */
    long commit();

    /** As {@link #commit}, but returns {@link #FULL} or {@link #BACK_PRESSURED} and discards the entry. */
    long tryCommit();

    /** Discards the entry, if one is open. */
    void abort();

    /**
     * As {@link #abort}, for an entry that could not be built, such as one whose encoder threw. Like a {@code put} that
     * throws, it spoils the batch that the entry is in, so that the batch cannot be committed without it.
     */
    default void abortAsFailed() {
        abort();
    }
}
