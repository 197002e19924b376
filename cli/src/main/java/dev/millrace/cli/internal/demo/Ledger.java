package dev.millrace.cli.internal.demo;

import java.io.File;
import java.nio.MappedByteBuffer;
import java.nio.file.Path;
import org.agrona.IoUtil;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The demo's own record of what happened, in a mapped file beside the store. It outlives a killed worker, and does not
 * rest on the engine that it audits. A few shared words come first, then three longs for each order.
 */
final class Ledger {
    static final int MAX_ORDERS = 400_000;

    /** A word that one process sets and others watch. */
    enum Word {
        WORKERS_READY(0),
        PRODUCED(1),
        /** Tells the first worker to stop acknowledging. */
        STALL(2),
        /** How many orders it holds, once it hangs. */
        HELD(3),
        LAST_TAKEOVER_NS(4),
        STOP_FEED(5),
        /** Orders that reached a handler before the one ahead of them was done with. */
        OUT_OF_SEQUENCE(6);

        private final int offset;

        Word(int index) {
            offset = index * WORD_BYTES;
        }
    }

    // Each word has two cache lines to itself.
    private static final int WORD_BYTES = 128;
    private static final int ORDERS_OFFSET = Word.values().length * WORD_BYTES;
    private static final int ORDER_BYTES = 3 * Long.BYTES;
    private static final int ACKS_OFFSET = Long.BYTES;
    private static final int HANDLED_OFFSET = 2 * Long.BYTES;

    private final UnsafeBuffer buffer;

    private Ledger(MappedByteBuffer mapped) {
        buffer = new UnsafeBuffer(mapped);
    }

    static Ledger create(Path directory) {
        return new Ledger(IoUtil.mapNewFile(file(directory), offsetOf(MAX_ORDERS)));
    }

    static Ledger open(Path directory) {
        return new Ledger(IoUtil.mapExistingFile(file(directory), "the demo's ledger"));
    }

    long get(Word word) {
        return buffer.getLongAcquire(word.offset);
    }

    void set(Word word, long value) {
        buffer.putLongRelease(word.offset, value);
    }

    void increment(Word word) {
        buffer.getAndAddLong(word.offset, 1);
    }

    void recordLatency(int order, long latencyNs) {
        buffer.putLong(offsetOf(order), latencyNs);
    }

    void recordHandled(int order) {
        buffer.putLongVolatile(offsetOf(order) + HANDLED_OFFSET, 1);
    }

    boolean wasHandled(int order) {
        return buffer.getLongVolatile(offsetOf(order) + HANDLED_OFFSET) != 0;
    }

    void recordAck(int order) {
        buffer.getAndAddLong(offsetOf(order) + ACKS_OFFSET, 1);
    }

    /** From just before the append to the first handler; 0 if the order was never delivered. */
    long latencyNs(int order) {
        return buffer.getLong(offsetOf(order));
    }

    long acks(int order) {
        return buffer.getLongAcquire(offsetOf(order) + ACKS_OFFSET);
    }

    private static int offsetOf(int order) {
        return ORDERS_OFFSET + order * ORDER_BYTES;
    }

    private static File file(Path directory) {
        return directory.resolve("ledger").toFile();
    }
}
