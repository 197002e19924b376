package dev.millrace.bench.message;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.bench.job.Payload;
import org.agrona.BitUtil;
import org.agrona.BufferUtil;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One kind of message, for one thread. Its values follow from its number. A receiver adds up all its fields, so that no peer gains by
 * leaving one unread.
 */
public abstract class Message {
    /** Where {@link #stage} encodes. */
    final UnsafeBuffer staged;

    Message(int mostBytes) {
        staged = new UnsafeBuffer(BufferUtil.allocateDirectAligned(mostBytes, BitUtil.CACHE_LINE_LENGTH));
    }

    public static Message of(Payload payload) {
        return switch (payload.kind()) {
            case BINARY -> new Blob(payload.bytes());
            case ORDER -> new Order(payload.bytes());
            case QUOTE -> new Quote();
            case REPORT -> new ExecutionReport();
            case TEN_TYPES -> new Mixed(Mixed.TYPES);
            case ONE_TYPE -> new Mixed(1);
        };
    }

    /** The sum that a receiver finds in an intact message. */
    public abstract long digest(long number);

    /** Adds the fields to a Millrace entry. */
    public abstract EntryBuilder put(EntryBuilder entry, long stampNs, long number);

    /** Reads all that {@link #put} added. */
    public abstract void get(EntryView entry, Sink sink);

    /** Writes the same values at fixed offsets. */
    public abstract void encode(MutableDirectBuffer to, int at, long stampNs, long number);

    /** Reads all that {@link #encode} wrote. */
    public abstract void decode(DirectBuffer from, int at, Sink sink);

    /** The bytes that {@link #encode} writes. */
    public int length(long number) {
        return mostBytes();
    }

    public final int mostBytes() {
        return staged.capacity();
    }

    /** Encodes into the one native buffer, for a peer that then copies it. */
    public DirectBuffer stage(long stampNs, long number) {
        encode(staged, 0, stampNs, number);
        return staged;
    }

    /** Up to eight ASCII characters as one word, which is the cheapest way for a peer to carry and compare them. */
    static long packed(String text) {
        long word = 0;
        for (int i = 0; i < text.length(); i++) {
            word |= (long) text.charAt(i) << (Byte.SIZE * i);
        }
        return word;
    }

    static int oneIf(boolean matches) {
        return matches ? 1 : 0;
    }
}
