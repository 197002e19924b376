package dev.millrace.internal.offheap.record;

import dev.millrace.internal.offheap.Varints;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A field's name as a shape holds it: a varint length, then its bytes. A constant's value follows in the same form.
 *
 * <p>Writers and readers remember what they have found under its ID, which no other name ever has. So there is no table of names to
 * fill up. It is a record because the compiler then treats the parts of a constant as constants.
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing changes the array, and names are compared by it.
public record FieldName(long id, int hash, byte[] encoded) {
    /** The ID of a name under which nothing is remembered. IDs end here, after a million million. */
    static final long ANONYMOUS = (1L << 40) - 1;

    private static final AtomicLong IDS = new AtomicLong();

    public static FieldName of(byte[] name) {
        return withId(nextId(), encode(name));
    }

    /** A name for one use. */
    public static FieldName anonymous(byte[] name) {
        return withId(ANONYMOUS, encode(name));
    }

    /** The name and value of a {@link FieldType#CONSTANT}. */
    public FieldName withConstant(byte[] value) {
        byte[] tail = encode(value);
        byte[] both = Arrays.copyOf(encoded, encoded.length + tail.length);
        System.arraycopy(tail, 0, both, encoded.length, tail.length);
        return withId(nextId(), both);
    }

    private static FieldName withId(long id, byte[] encoded) {
        return new FieldName(id, hashOf(encoded, 0, encoded.length), encoded);
    }

    // Not through an Agrona buffer: a Field is made before the store can check for the JVM flag that Agrona needs.
    private static byte[] encode(byte[] bytes) {
        int prefix = Varints.sizeOf(bytes.length);
        byte[] encoded = new byte[prefix + bytes.length];
        for (int i = 0; i < prefix; i++) {
            encoded[i] = (byte) ((bytes.length >>> (7 * i) & 0x7F) | (i + 1 < prefix ? 0x80 : 0));
        }
        System.arraycopy(bytes, 0, encoded, prefix, bytes.length);
        return encoded;
    }

    static long nextId() {
        return Math.min(IDS.incrementAndGet(), ANONYMOUS);
    }

    static int hashOf(byte[] bytes, int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) {
            hash = 31 * hash + bytes[i];
        }
        return hash;
    }

    public byte[] toBytes() {
        int start = 1;
        while (encoded[start - 1] < 0) {
            start++;
        }
        return Arrays.copyOfRange(encoded, start, encoded.length);
    }
}
