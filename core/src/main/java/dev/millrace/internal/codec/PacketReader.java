package dev.millrace.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.Value;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Reads what a {@link PacketWriter} wrote. It throws {@link IllegalArgumentException} for anything else, and never reads beyond its end. */
public final class PacketReader {
    private final DirectBuffer buffer;
    private final int end;
    private int offset;

    public PacketReader(byte[] bytes) {
        this(new UnsafeBuffer(bytes), 0, bytes.length);
    }

    public PacketReader(DirectBuffer buffer, int offset, int length) {
        this.buffer = buffer;
        this.offset = offset;
        this.end = offset + length;
    }

    public static void require(boolean condition) {
        if (!condition) {
            throw new IllegalArgumentException(
                    "The command is malformed. Check that every process runs the same release.");
        }
    }

    public boolean hasMore() {
        return offset < end;
    }

    public DirectBuffer buffer() {
        return buffer;
    }

    public int offset() {
        return offset;
    }

    public int remaining() {
        return end - offset;
    }

    /** A reader of the rest, which leaves this one where it is. */
    public PacketReader copy() {
        return new PacketReader(buffer, offset, remaining());
    }

    public long number() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            require(offset < end && shift < Long.SIZE);
            byte group = buffer.getByte(offset++);
            value |= (group & 0x7FL) << shift;
            if (group >= 0) {
                return value;
            }
        }
    }

    public int below(int limit) {
        long value = number();
        require(value >= 0 && value < limit);
        return (int) value;
    }

    /** Of things that follow, each of which takes a byte or more. */
    public int count() {
        int count = below(Integer.MAX_VALUE);
        require(count <= remaining());
        return count;
    }

    public boolean flag() {
        return below(2) == 1;
    }

    public <T> T oneOf(T[] constants) {
        return constants[below(constants.length)];
    }

    public StreamId id() {
        return new StreamId(number(), number());
    }

    public Name name() {
        return Name.of(bytes());
    }

    public String text() {
        return new String(bytes(), UTF_8);
    }

    public byte[] bytes() {
        byte[] bytes = new byte[count()];
        buffer.getBytes(skip(bytes.length), bytes);
        return bytes;
    }

    /** The same bytes as {@link #bytes}, without a copy. */
    public PacketReader part() {
        int length = count();
        return new PacketReader(buffer, skip(length), length);
    }

    /** Returns where they start. */
    public int skip(int length) {
        offset += length;
        return offset - length;
    }

    public long[] numbers() {
        long[] numbers = new long[count()];
        Arrays.setAll(numbers, i -> number());
        return numbers;
    }

    public Optional<Value> value() {
        if (!flag()) {
            return Optional.empty();
        }
        Value value = Value.of(bytes());
        long expiresAtMillis = number();
        return Optional.of(value.expiringAt(expiresAtMillis == 0 ? null : Instant.ofEpochMilli(expiresAtMillis)));
    }

    public Fields fields() {
        List<byte[]> items = new ArrayList<>();
        for (long left = 2L * count(); left > 0; left--) {
            items.add(bytes());
        }
        return Fields.ofBytes(items);
    }
}
