package dev.millrace;

import dev.millrace.internal.clock.IdTime;
import dev.millrace.internal.records.RecordCodec;
import dev.millrace.internal.text.Checks;
import java.util.Optional;
import org.agrona.DirectBuffer;

/**
 * A reusable window on one entry in mapped memory, for one thread. It, and every buffer that it returns, is valid only
 * until the handler returns or polls again: copy what you need. Do not write through its buffers. They give an
 * address or an array, and no {@code byteBuffer()}.
 *
 * <p>Every value can be read as text, however it was put, and a typed getter parses text. A lookup by {@link Field} takes
 * the first pair of that name and throws {@link java.util.NoSuchElementException} if there is none.
 */
public interface EntryView {
    /** The entry's dense number in its stream: 1, 2, 3 and so on. Save IDs, not ordinals. */
    long ordinal();

    /** The ID's first part, unsigned. */
    long idMillis();

    /** The ID's second part, unsigned. */
    long idSequence();

    /** When it was appended, in nanoseconds since 1970: see {@link StreamId#timeNanos}. */
    default long timeNanos() {
        return IdTime.nanosOf(idMillis(), idSequence());
    }

    /** The ID. Allocates. */
    StreamId id();

    /** How often a group has delivered this entry, this time included; 0 when it comes from a plain reader. */
    long deliveryCount();

    /** The producer or stage that sent the entry. It is empty if none did, or it has been removed. */
    Optional<Name> producer();

    /** The number that its {@link #producer} gave the entry or, from a stage, its step; 0 if there is none. */
    long producerNumber();

    /** The number of pairs. */
    int fieldCount();

    /** The index of the first pair named {@code field}, or -1. */
    int indexOf(Field field);

    /** The name at {@code index}, without a copy. The next call of this method reuses the buffer. */
    DirectBuffer name(int index);

    /** The bytes or text at {@code index}, without allocating. The next call of either {@code value} method reuses the buffer. */
    DirectBuffer value(int index);

    /** The bytes or text of {@code field}, without allocating. The next call of either {@code value} method reuses the buffer. */
    DirectBuffer value(Field field);

    /** The value of {@code field} as an integer; {@link NumberFormatException} if it is other text. */
    long getLong(Field field);

    /** As {@link #getLong(Field)}, or {@code ifAbsent}. */
    default long getLong(Field field, long ifAbsent) {
        return indexOf(field) < 0 ? ifAbsent : getLong(field);
    }

    /**
     * The value of {@code field} times 10 to the power of {@code scale}: {@code 6012.25} at scale 4 is 60122500.
     *
     * @throws NumberFormatException if it is not a number, has digits that this scale would lose, or is too large
     */
    long getDecimal(Field field, int scale);

    /** As {@link #getDecimal(Field, int)}, or {@code ifAbsent}. */
    default long getDecimal(Field field, int scale, long ifAbsent) {
        return indexOf(field) < 0 ? ifAbsent : getDecimal(field, scale);
    }

    /**
     * The value of {@code field} as {@link Double#parseDouble} reads it. It allocates only for NaN, infinities, subnormals, more
     * than 18 digits, and a value that lies exactly between two doubles.
     */
    double getDouble(Field field);

    /** As {@link #getDouble(Field)}, or {@code ifAbsent}. */
    default double getDouble(Field field, double ifAbsent) {
        return indexOf(field) < 0 ? ifAbsent : getDouble(field);
    }

    /**
     * The value of {@code field} in nanoseconds since 1970. It is that integer, or ISO 8601 with seconds and a {@code Z} or an offset.
     *
     * @throws NumberFormatException if it is neither, or lies outside the years 1677 to 2262
     */
    long getTime(Field field);

    /** As {@link #getTime(Field)}, or {@code ifAbsent}. */
    default long getTime(Field field, long ifAbsent) {
        return indexOf(field) < 0 ? ifAbsent : getTime(field);
    }

    /** The value of {@code field}; {@link IllegalArgumentException} unless it is {@code true} or {@code false}. */
    default boolean getBoolean(Field field) {
        boolean value = textEquals(field, "true");
        if (!value && !textEquals(field, "false")) {
            throw Checks.misfit(this, field, "true or false. Read it as a String");
        }
        return value;
    }

    /** The value of {@code field}; {@link IllegalArgumentException} unless it is one {@code char} in UTF-8. */
    default char getChar(Field field) {
        String text = getString(field);
        if (text.length() != 1 || !textEquals(field, text)) {
            throw Checks.misfit(this, field, "one character. Read it as a String");
        }
        return text.charAt(0);
    }

    /** The constant that {@code field} names; {@link IllegalArgumentException} if {@code type} has none of that name. */
    <E extends Enum<E>> E getEnum(Field field, Class<E> type);

    /** Whether {@code field} is there, and is this text in UTF-8. */
    boolean textEquals(Field field, CharSequence text);

    /** The value of {@code field} read as UTF-8. Allocates. */
    String getString(Field field);

    /** As {@link #getString(Field)}, or {@code ifAbsent}. */
    default String getString(Field field, String ifAbsent) {
        return indexOf(field) < 0 ? ifAbsent : getString(field);
    }

    /** A copy of the value of {@code field}. Allocates. */
    byte[] getBytes(Field field);

    /**
     * The entry as a record, whose components are the fields of their names. One that is absent is zero or null, and other fields are
     * ignored. Allocates the record and its objects.
     *
     * @throws IllegalArgumentException if a value does not fit its component, the entry has a {@code @type} that is not this
     *     class's, or the class cannot be {@linkplain EntryBuilder#putAll(Record) stored}
     */
    default <T extends Record> T as(Class<T> type) {
        return RecordCodec.of(type).readChecked(this);
    }

    /** A copy of the whole entry. Allocates. */
    Entry toEntry();

    /**
     * In a cluster, a number that rises each time that this entry's share changes its home. Send it with a side effect, and have the receiver
     * refuse one below the highest that it has seen for the key. It is 0 unless the entry is pending for the consumer that is handling it, and
     * outside a cluster.
     */
    long fencingToken();
}
