package dev.millrace.bench.peer;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.bench.job.Payload;

/** The benchmark's messages as Millrace entries. */
public final class MillraceEntries {
    public static final String STREAM = "bench";
    public static final String OUTPUT = "output";
    public static final Field DATA = Field.of("data");
    public static final Field KEY = Field.of("key");
    public static final int KEYS = 10_000;

    private static final Field SENT = Field.of("sent");
    private static final Field ORDER = Field.of("order");
    private static final Field SYMBOL = Field.of("symbol");
    private static final Field SIDE = Field.of("side");
    private static final Field PRICE = Field.of("price");
    private static final Field QUANTITY = Field.of("qty");

    private final Payload.Shape shape;
    private final Message message;

    public MillraceEntries(Payload payload) {
        shape = payload.shape();
        message = new Message(payload);
    }

    public EntryBuilder encode(EntryBuilder entry, long stampNs, long number) {
        if (shape == Payload.Shape.BINARY) {
            return entry.put(DATA, message.encode(stampNs, number), 0, message.length());
        }
        if (shape == Payload.Shape.ORDER) {
            entry.put(SENT, stampNs)
                    .put(ORDER, number)
                    .put(SYMBOL, Message.SYMBOL)
                    .put(SIDE, Message.SIDE);
        } else {
            entry.put(SYMBOL, Message.SYMBOL);
        }
        return entry.put(PRICE, Message.price(number)).put(QUANTITY, Message.quantity(number));
    }

    public void decode(EntryView entry, Transport.Sink sink) {
        if (shape == Payload.Shape.BINARY) {
            message.decode(entry.value(DATA), 0, sink);
        } else {
            long stampNs = entry.getLong(SENT);
            long number = entry.getLong(ORDER);
            byte symbolInitial = entry.value(SYMBOL).getByte(0);
            byte side = entry.value(SIDE).getByte(0);
            sink.onMessage(
                    stampNs,
                    number,
                    Message.digest(entry.getLong(PRICE), entry.getLong(QUANTITY), side, symbolInitial));
        }
    }
}
