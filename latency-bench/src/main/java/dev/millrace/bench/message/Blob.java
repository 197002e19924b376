package dev.millrace.bench.message;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * One binary value, which the application has encoded and every peer copies. A receiver reads both its ends.
 *
 * <pre>
 * 0 stamp | 8 number | filler | last 8: digest
 * </pre>
 */
public final class Blob extends Message {
    public static final Field DATA = Field.of("data");

    private final int length;

    Blob(int length) {
        super(length);
        this.length = length;
        staged.setMemory(0, length, (byte) 'x');
    }

    @Override
    public long digest(long number) {
        return ~number;
    }

    @Override
    public DirectBuffer stage(long stampNs, long number) {
        staged.putLong(0, stampNs);
        staged.putLong(8, number);
        staged.putLong(length - Long.BYTES, digest(number));
        return staged;
    }

    @Override
    public EntryBuilder put(EntryBuilder entry, long stampNs, long number) {
        return entry.put(DATA, stage(stampNs, number), 0, length);
    }

    @Override
    public void get(EntryView entry, Sink sink) {
        decode(entry.value(DATA), 0, sink);
    }

    @Override
    public void encode(MutableDirectBuffer to, int at, long stampNs, long number) {
        to.putBytes(at, stage(stampNs, number), 0, length);
    }

    @Override
    public void decode(DirectBuffer from, int at, Sink sink) {
        sink.onMessage(from.getLong(at), from.getLong(at + 8), from.getLong(at + length - Long.BYTES));
    }
}
