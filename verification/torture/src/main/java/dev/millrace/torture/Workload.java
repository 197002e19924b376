package dev.millrace.torture;

import dev.millrace.ConsumerGroup;
import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;

/**
 * The streams of a run. Orders come from every kind of source and are all kept, for the audit. Ticks are trimmed, deleted and rewound. A few entries are
 * rejected, redriven and trimmed over and over. Each entry's bytes follow from its source and number, so a torn one cannot pass.
 */
final class Workload {
    static final String ORDERS = "orders";
    static final String TICKS = "ticks";
    static final String RETRIED = "retried";
    static final int RETRIED_ENTRIES = 8;
    static final String GROUP = "workers";
    static final Field SOURCE = Field.of("source");
    static final Field NUMBER = Field.of("number");
    static final Field BODY = Field.of("body");
    /** In a batch: how many more of its entries follow. */
    static final Field MORE = Field.of("more");

    private Workload() {}

    static Path storeIn(Path directory) {
        return directory.resolve("store");
    }

    static Ledger ledgerIn(Path directory) {
        return new Ledger(directory.resolve("ledger"));
    }

    /** Small files, so that rolling, unlinking and packing are often what a signal interrupts. */
    static void create(Path directory) {
        try (StreamStore store = StreamStore.open(storeIn(directory))) {
            StreamSettings small =
                    StreamSettings.defaults().withNodeMaxEntries(10).withLaneCapacity(512);
            store.stream(
                            Name.of(ORDERS),
                            small.withMaxSegmentBytes(256 << 10)
                                    .withIdempotenceKeys(2000)
                                    .withIdempotenceWindow(Duration.ofDays(1)))
                    .createGroup(GROUP, StreamId.MIN)
                    .configure(settings -> settings.withTakeoverOnDeath(true)
                            .withBackoff(Duration.ofMillis(1), Duration.ofMillis(20))
                            .withMaxDeliveries(4)
                            .withDeadLetterStream(Name.of("dead")));
            store.stream(
                            Name.of(TICKS),
                            small.withMaxSegmentBytes(32 << 10)
                                    .withRetainBytes(1 << 20)
                                    .withKeepUnacknowledged(false))
                    .createGroup(GROUP, StreamId.MIN);
            createRetried(store.stream(Name.of(RETRIED), small.withMaxSegmentBytes(32 << 10)));
        }
    }

    private static void createRetried(MappedStream retried) {
        ConsumerGroup group = retried.createGroup(GROUP, StreamId.MIN);
        group.configure(settings -> settings.withDeadLetterStream(Name.of("retried.dead")));
        LongStream.rangeClosed(1, RETRIED_ENTRIES)
                .forEach(number -> retried.append(fieldsOf(Part.ADMINISTRATOR, number)));
        try (GroupConsumer consumer = group.consumer("founder")) {
            consumer.poll(entry -> consumer.reject(entry, "at once"), RETRIED_ENTRIES);
        }
        while (group.info().deadLetters() < RETRIED_ENTRIES) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    static byte[] bodyOf(Part source, long number) {
        SplittableRandom random = new SplittableRandom(number * 31 + source.index());
        byte[] body = new byte[random.nextInt(random.nextInt(100) == 0 ? 6000 : 120)];
        random.nextBytes(body);
        return body;
    }

    static EntryBuilder fill(EntryBuilder entry, Part source, long number) {
        byte[] body = bodyOf(source, number);
        entry.put(SOURCE, source.name()).put(NUMBER, number);
        if (number % 3 != 0) {
            return entry.put(BODY, body);
        }
        entry.claim(BODY, body.length).putBytes(0, body);
        return entry;
    }

    static Fields fieldsOf(Part source, long number) {
        return Fields.ofBytes(List.of(
                SOURCE.toBytes(),
                source.name().getBytes(StandardCharsets.UTF_8),
                NUMBER.toBytes(),
                Long.toString(number).getBytes(StandardCharsets.UTF_8),
                BODY.toBytes(),
                bodyOf(source, number)));
    }

    /** Returns the entry's source. */
    static Part requireWhole(EntryView entry) {
        Part source = Part.valueOf(entry.getString(SOURCE));
        if (!Arrays.equals(entry.getBytes(BODY), bodyOf(source, entry.getLong(NUMBER)))) {
            throw new Violation("Entry %s is torn.".formatted(entry.id()));
        }
        return source;
    }

    /** No consumer ever handles such an order, so it must become a dead letter. */
    static boolean isPoison(EntryView order) {
        return order.getLong(NUMBER) % 211 == 0;
    }
}
