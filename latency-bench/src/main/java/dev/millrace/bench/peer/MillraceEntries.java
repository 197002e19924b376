package dev.millrace.bench.peer;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.bench.job.Payload;
import dev.millrace.bench.message.Blob;
import dev.millrace.bench.message.Message;
import dev.millrace.bench.message.Sink;

/** The names that the benchmarks use in a store, and their messages as entries. */
public final class MillraceEntries {
    public static final String STREAM = "bench";
    public static final String OUTPUT = "output";
    public static final Field DATA = Blob.DATA;
    public static final Field KEY = Field.of("key");
    public static final int KEYS = 10_000;

    private final Message message;

    public MillraceEntries(Payload payload) {
        message = Message.of(payload);
    }

    public EntryBuilder encode(EntryBuilder entry, long stampNs, long number) {
        return message.put(entry, stampNs, number);
    }

    public void decode(EntryView entry, Sink sink) {
        message.get(entry, sink);
    }
}
