package dev.millrace.compatibility;

import dev.millrace.AppendOptions;
import dev.millrace.ClaimOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReleaseOptions;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What {@code format-1.zip} holds. The archive was written by this class with the first release and must never be
 * written again: a new format gets a class and an archive of its own.
 */
final class FormatOneStore {
    static final long NOW = 1_800_000_000_000L;
    static final int ORDERS = 3000;
    static final int TRIMMED = 1200;
    static final Name BINARY_NAME = Name.of(new byte[] {0, '/', '.', '.', (byte) 0xFF});
    static final AppendOptions KEYED = AppendOptions.defaults().withIdempotencyKey(Name.of("desk"), Name.of("k-1"));
    static final StoreOptions OPTIONS =
            StoreOptions.defaults().withClock(() -> NOW).withCallerHousekeeping(true);

    private static final Field NUMBER = Field.of("n");
    private static final Field NOTE = Field.of("note");

    private FormatOneStore() {}

    static StreamId idOf(int order) {
        return new StreamId(1000L + order / 7 * 300L, order % 7 * 100L);
    }

    /** Every size of integer and of length prefix, and names that differ from the master's. */
    static Fields fieldsOf(int order) {
        String number = Long.toString(numberOf(order));
        return order % 10 == 0
                ? Fields.of("n", number, "note", noteOf(order), "n", "again")
                : Fields.of("n", number, "note", noteOf(order));
    }

    private static long numberOf(int order) {
        return (order % 2 == 0 ? 1L : -1L) << (order % 63);
    }

    private static String noteOf(int order) {
        return "é".repeat(order == 2500 ? 40_000 : order % 80);
    }

    static boolean isDeleted(int order) {
        return order % 500 == 250;
    }

    static boolean isLeftPending(int order) {
        return order % 400 == 1;
    }

    /** Uses only the API of 0.1.0. */
    static void write(StreamStore store) throws Exception {
        writeOrders(store);
        writeInbox(store);
        store.stream("gone").append(Fields.of("a", "1"));
        store.deleteStream(Name.of("gone"));
        store.stream("before").setLastId(new StreamId(9, 9), 5L, new StreamId(4, 4));
        store.renameStream(Name.of("before"), BINARY_NAME);
    }

    private static void writeOrders(StreamStore store) {
        MappedStream orders = store.stream(
                Name.of("orders"),
                StreamSettings.defaults().withMaxSegmentBytes(32 << 10).withMaxBacklog(9000));
        ConsumerGroup risk = orders.createGroup("risk", StreamId.MIN);
        try (StreamWriter writer = orders.writer()) {
            for (int order = 1; order <= ORDERS; order++) {
                if (order == 2000) {
                    writer.beginBatch();
                }
                EntryBuilder entry =
                        writer.begin(idOf(order)).put(NUMBER, numberOf(order)).put(NOTE, noteOf(order));
                (order % 10 == 0 ? entry.put(NUMBER, "again") : entry).commit();
                if (order == 2100) {
                    writer.commitBatch();
                }
            }
        }
        try (GroupConsumer worker = risk.consumer("worker")) {
            worker.poll(
                    entry -> {
                        if (!isLeftPending((int) entry.ordinal())) {
                            worker.ack(entry);
                        }
                    },
                    2900);
            worker.recordError("lost the line");
        }
        risk.claim(
                Name.of("other"),
                Duration.ZERO,
                List.of(idOf(1601)),
                ClaimOptions.defaults().withDeliveredAtMillis(5000));
        risk.release(idOf(2001), ReleaseOptions.defaults());
        for (int order : new int[] {1, 401, 801}) {
            // Long enough ago for their chunks to be packed.
            risk.claim(
                    Name.of("worker"),
                    Duration.ZERO,
                    List.of(idOf(order)),
                    ClaimOptions.defaults().withDeliveredAtMillis(5000).withIdsOnly(true));
        }
        orders.createGroup("audit", StreamId.MAX).setId(idOf(2990));
        IntStream.rangeClosed(1, ORDERS).filter(FormatOneStore::isDeleted).forEach(order -> orders.delete(idOf(order)));
        orders.trim(Trim.before(idOf(TRIMMED + 1)));
    }

    private static void writeInbox(StreamStore store) throws Exception {
        MappedStream inbox = store.stream(
                Name.of("inbox"),
                StreamSettings.defaults()
                        .withMaxSegmentBytes(32 << 10)
                        .withLaneCapacity(16)
                        .withRetainEntries(100));
        inbox.append(Fields.of("keyed", "x".repeat(30_000)), KEYED);
        inbox.append(Fields.of("filler", "x".repeat(30_000)));
        inbox.trim(Trim.toLength(0));
        inbox.sync();
        ConsumerGroup handlers = inbox.createGroup("handlers", inbox.lastId());
        handlers.configure(settings -> settings.withMaxDeliveries(3)
                .withDeadLetterStream(Name.of("dead"))
                .withMaxInFlight(7)
                .withTakeoverOnDeath(true)
                .withBackoff(Duration.ofMillis(5), Duration.ofSeconds(2)));
        try (StreamProducer producer = inbox.producer("gateway");
                StreamWriter writer = inbox.writer();
                GroupConsumer handler = handlers.consumer("handler")) {
            producer.begin(10).put(NOTE, "poison").commit();
            producer.begin(20).put(NOTE, "later").commit();
            writer.drain();
            producer.begin(30).put(NOTE, "still in the lane").commit();
            handler.poll(entry -> handler.reject(entry, "no such account"), 1);
            handler.poll(entry -> handler.release(entry, 60_000), 1);
        }
        store.housekeeper().doWork();
    }
}
