package dev.millrace.internal.index;

import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.text.ByteArrays;
import dev.millrace.internal.threads.Words;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.OptionalLong;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A value's text, as it is hashed and compared. One that is loaded again and again is a probe, and a map gets its {@link #copy}.
 * A long text is stood for by its SHA-256, padded to a length that no short one has, so no key takes much memory.
 */
final class Key implements Comparable<Key> {
    private static final int LONGEST_PLAIN = 63;
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final byte[] bytes;
    private int length;
    private long hash;

    Key() {
        this(new byte[LONGEST_PLAIN + 1]);
    }

    private Key(byte[] bytes) {
        this.bytes = bytes;
    }

    static Key of(byte[] text) {
        return new Key().load(new UnsafeBuffer(text));
    }

    /** What the index's files call a field. */
    static long hashOf(Field field) {
        return of(field.toBytes()).hash;
    }

    /** False if the entry lacks the field. */
    boolean load(EntryView entry, Field field) {
        int index = entry.indexOf(field);
        if (index >= 0) {
            load(entry.value(index));
        }
        return index >= 0;
    }

    private Key load(DirectBuffer text) {
        return text.capacity() <= LONGEST_PLAIN
                ? load(text, 0, text.capacity())
                : load(new UnsafeBuffer(Arrays.copyOf(digestOf(text), bytes.length)), 0, bytes.length);
    }

    private Key load(DirectBuffer source, int offset, int count) {
        length = count;
        source.getBytes(offset, bytes, 0, count);
        long mixed = count;
        for (int at = 0; at < count; at += Long.BYTES) {
            long beyond = count - at < Long.BYTES ? -1L << (count * Byte.SIZE) : 0;
            mixed = Words.mix(mixed, (long) LONGS.get(bytes, at) & ~beyond);
        }
        hash = Words.mix(Words.mix(mixed, 0), 0);
        return this;
    }

    private static byte[] digestOf(DirectBuffer text) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(ByteArrays.copyOf(text));
        } catch (NoSuchAlgorithmException everyJdkHasIt) {
            throw new AssertionError(everyJdkHasIt);
        }
    }

    Key read(PacketReader packet) {
        int count = packet.count();
        PacketReader.require(count <= bytes.length);
        return load(packet.buffer(), packet.skip(count), count);
    }

    /** For a {@link #copy}. */
    PacketWriter write(PacketWriter packet) {
        return packet.put(bytes);
    }

    Key copy() {
        Key copy = new Key(Arrays.copyOf(bytes, length));
        copy.length = length;
        copy.hash = hash;
        return copy;
    }

    /** The integer whose text this is, if any. */
    OptionalLong toInteger() {
        // Most other texts are spared the exception.
        if (length == 0 || bytes[0] > '9') {
            return OptionalLong.empty();
        }
        String text = new String(bytes, 0, length, StandardCharsets.ISO_8859_1);
        try {
            long number = Long.parseLong(text);
            return Long.toString(number).equals(text) ? OptionalLong.of(number) : OptionalLong.empty();
        } catch (NumberFormatException otherText) {
            return OptionalLong.empty();
        }
    }

    long hash() {
        return hash;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(hash);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        // Mixing one word loses nothing, so for short keys of one length the hashes decide.
        return other instanceof Key key
                && hash == key.hash
                && length == key.length
                && (length <= Long.BYTES || compareTo(key) == 0);
    }

    /** It also keeps a map quick whose keys were chosen to collide. */
    @Override
    public int compareTo(Key other) {
        return Arrays.compare(bytes, 0, length, other.bytes, 0, other.length);
    }
}
