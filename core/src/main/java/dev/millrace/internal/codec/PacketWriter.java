package dev.millrace.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.Value;
import dev.millrace.internal.offheap.Varints;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Builds a command, a reply or a snapshot. Every number is a varint, and bytes follow their length. */
public final class PacketWriter {
    private final ExpandableArrayBuffer buffer = new ExpandableArrayBuffer(128);
    private int length;

    public PacketWriter clear() {
        return cutTo(0);
    }

    public PacketWriter cutTo(int shorter) {
        length = shorter;
        return this;
    }

    public PacketWriter put(long number) {
        length = Varints.put(buffer, length, number);
        return this;
    }

    public PacketWriter put(boolean flag) {
        return put(flag ? 1 : 0);
    }

    /** By its position, so new constants go last. */
    @SuppressWarnings("EnumOrdinal")
    public PacketWriter put(Enum<?> constant) {
        return put(constant.ordinal());
    }

    public PacketWriter put(StreamId id) {
        return put(id.millis()).put(id.sequence());
    }

    public PacketWriter put(Name name) {
        return put(name.toBytes());
    }

    public PacketWriter put(String text) {
        return put(text.getBytes(UTF_8));
    }

    public PacketWriter put(byte[] bytes) {
        return put(new UnsafeBuffer(bytes), 0, bytes.length);
    }

    public PacketWriter put(long[] numbers) {
        put(numbers.length);
        Arrays.stream(numbers).forEach(this::put);
        return this;
    }

    public PacketWriter put(Optional<Value> value) {
        put(value.isPresent());
        return value.map(present -> put(present.bytes())
                        .put(present.expiresAt().map(Instant::toEpochMilli).orElse(0L)))
                .orElse(this);
    }

    public PacketWriter put(Fields fields) {
        put(fields.size());
        for (int i = 0; i < fields.size(); i++) {
            put(fields.name(i)).put(fields.value(i));
        }
        return this;
    }

    public PacketWriter put(DirectBuffer source, int offset, int count) {
        return put(count).append(source, offset, count);
    }

    /** Adds bytes without their length. */
    public PacketWriter append(DirectBuffer source, int offset, int count) {
        buffer.putBytes(length, source, offset, count);
        length += count;
        return this;
    }

    public DirectBuffer buffer() {
        return buffer;
    }

    public int length() {
        return length;
    }

    public byte[] toBytes() {
        return Arrays.copyOf(buffer.byteArray(), length);
    }
}
