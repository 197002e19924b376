package dev.millrace.torture;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Delivery;
import dev.millrace.Entry;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.PendingQuery;
import dev.millrace.ReadOptions;
import dev.millrace.ReleaseOptions;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamInfo;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A small closed store with a file of every kind, and all that a user can learn from one. */
final class Sample {
    static final long NOW = 1_700_000_000_000L;
    static final StoreOptions OPTIONS = StoreOptions.defaults()
            .withCallerHousekeeping(true)
            .withClock(() -> NOW)
            // Closing a damaged store reports here what it also throws.
            .withErrorHandler(failure -> {});
    static final int ORDERS = 1100;
    static final int TRIMMED = 350;
    static final StreamId DELETED = idOf(800);

    private Sample() {}

    static StreamId idOf(int order) {
        return new StreamId(NOW - 100_000 + order / 3 * 7L, order % 3);
    }

    static Path create(Path directory) {
        try (StreamStore store = StreamStore.open(directory, OPTIONS)) {
            StreamSettings settings = StreamSettings.defaults()
                    .withMaxSegmentBytes(32 << 10)
                    .withNodeMaxEntries(20)
                    .withLaneCapacity(16);
            MappedStream orders = store.stream(Name.of("orders"), settings);
            appendOrders(orders);
            orders.trim(Trim.before(idOf(TRIMMED + 1)));
            orders.delete(DELETED);
            deliverSome(orders.createGroup("risk", StreamId.MIN));
            orders.createGroup("cancels", StreamId.MAX).configure(group -> group.withFilter(Field.of("cancel"), "7*"));
            try (StreamProducer desk = orders.producer("desk")) {
                desk.begin(10)
                        .putAll(Fields.of("from", "desk", "state", "sequenced"))
                        .commit();
                try (StreamWriter writer = orders.writer()) {
                    writer.drain();
                }
                desk.begin(20)
                        .putAll(Fields.of("from", "desk", "state", "waiting"))
                        .commit();
            }
            keepOneFill(store.stream("fills"));
            orders.schedule(
                    Fields.of("due", "tomorrow"), Instant.ofEpochMilli(NOW).plus(Duration.ofDays(1)));
        }
        return directory;
    }

    private static void appendOrders(MappedStream orders) {
        try (StreamWriter writer = orders.writer()) {
            for (int order = 1; order <= ORDERS; order++) {
                if (order % 100 == 10) {
                    writer.beginBatch();
                }
                writer.begin(idOf(order))
                        .put(Field.of(order % 7 == 0 ? "cancel" : "order"), order)
                        .put(Field.of("note"), ("#" + order).repeat(22))
                        .commit();
                if (order % 100 == 15) {
                    writer.commitBatch();
                }
            }
        }
    }

    // The key of an entry whose segment goes has to be saved in a file of its own.
    private static void keepOneFill(MappedStream fills) {
        fills.append(Fields.of("fill", "1"), AppendOptions.defaults().withContentKey(Name.of("venue")));
        fills.append(Fields.of("fill", "2".repeat(33_000)));
        fills.trim(Trim.toLength(1));
    }

    private static void deliverSome(ConsumerGroup risk) {
        risk.configure(settings -> settings.withMaxInFlight(5000).withDeadLetterStream(Name.of("dead")));
        List<Delivery> taken =
                risk.read(Name.of("worker"), ReadOptions.defaults().withCount(700));
        for (int i = 0; i < taken.size(); i++) {
            if (i % 50 != 0) {
                risk.ack(taken.get(i).id());
            }
        }
        try (GroupConsumer worker = risk.consumer("failing")) {
            worker.recordError("lost the line");
        }
        risk.release(taken.get(100).id(), ReleaseOptions.defaults().withDeliveries(3));
    }

    /** Reads everything, in each way that it can be read, without changing it. */
    static List<Object> contentOf(StreamStore store) {
        List<Object> content = new ArrayList<>(store.streamNames());
        for (Name name : store.streamNames()) {
            MappedStream stream = store.findStream(name).orElseThrow();
            List<Entry> entries = replay(stream);
            content.addAll(entries);
            content.addAll(stream.reverseRange(StreamId.MAX, StreamId.MIN, Integer.MAX_VALUE));
            for (int i = 0; i < entries.size(); i += 19) {
                content.add(stream.range(entries.get(i).id(), StreamId.MAX, 1));
            }
            StreamInfo info = stream.info();
            content.addAll(List.of(info.length(), info.lastId(), info.maxDeletedId(), info.entriesAdded()));
            content.addAll(List.of(
                    stream.settings().nodeMaxEntries(), stream.settings().laneCapacity()));
            content.addAll(stream.producers());
            content.addAll(stream.scheduled(Integer.MAX_VALUE));
            for (ConsumerGroup group : stream.groups()) {
                content.addAll(List.of(
                        group.name(),
                        group.info().lastDeliveredId(),
                        group.info().lag()));
                content.addAll(List.of(
                        group.settings().maxInFlight(),
                        group.settings().deadLetterStream(),
                        group.settings().filterPatterns()));
                group.pending(PendingQuery.all())
                        .forEach(record -> content.add(Arrays.asList(
                                record.id(), record.owner(), record.deliveredAtMillis(), record.deliveries())));
            }
        }
        return content;
    }

    static List<Object> contentOf(Path directory) {
        try (StreamStore store = StreamStore.open(directory, OPTIONS)) {
            return contentOf(store);
        }
    }

    static List<Entry> replay(MappedStream stream) {
        List<Entry> entries = new ArrayList<>();
        try (StreamReader reader = stream.readerAfter(StreamId.MIN)) {
            reader.poll(entry -> entries.add(entry.toEntry()), Integer.MAX_VALUE);
        }
        return entries;
    }

    static List<Entry> ordersIn(Path directory, String stream) {
        try (StreamStore store = StreamStore.open(directory, OPTIONS)) {
            return store.findStream(stream).map(Sample::replay).orElse(List.of());
        }
    }
}
