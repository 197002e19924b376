package dev.millrace.compatibility;

import dev.millrace.ClaimOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.Value;
import dev.millrace.support.Await;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What {@code format-2.zip} holds: all that format 1's archive does, and each thing that only format 2 can store. It must
 * never be written again.
 */
final class FormatTwoStore {
    static final int SEATS = 40;
    static final Value MARK = Value.of(new byte[] {0, -1}).expiringAt(Instant.parse("2999-01-01T00:00:00Z"));
    static final StageHandler TWICE = (input, out) -> {
        out.begin().putAll(input).commit();
        out.begin().putAll(input).commit();
    };

    private FormatTwoStore() {}

    /** Writes the store to the directory {@code args[0]} and archives it as {@code args[1]}. */
    public static void main(String[] args) throws Exception {
        Path directory = Path.of(args[0]);
        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            FormatOneStore.write(store);
            writeRetries(store);
            writePods(store);
            writeReserved(store);
            writeOrders(store);
            writeStages(store);
            store.values().setIfAbsent(Name.of("mark"), MARK);
            store.stream("staged").expireAt(MARK.expiresAt().orElseThrow());
            // Last, so that no housekeeper sends it.
            try (GroupConsumer worker = store.stream("retries").group("risk").consumer("worker")) {
                worker.poll(entry -> worker.reject(entry, "unsent"), 1);
            }
        }
        Archives.pack(directory, Path.of(args[1]));
    }

    /** A kept entry, a trimmed pending one, indexed delays,  and more seats than the group's file has. */
    private static void writeRetries(StreamStore store) {
        MappedStream retries =
                store.stream(Name.of("retries"), StreamSettings.defaults().withMaxSegmentBytes(32 << 10));
        ConsumerGroup group = retries.createGroup("risk", StreamId.MIN);
        group.configure(settings -> settings.withDeadLetterStream(Name.of("retries.dead")));
        IntStream.range(0, SEATS).forEach(seat -> group.createConsumer(Name.of("idle-" + seat)));
        try (GroupConsumer worker = group.consumer("worker")) {
            Stream.of("kept", "lost").forEach(note -> retries.append(Fields.of("note", note)));
            worker.poll(entry -> worker.reject(entry, "first"), 1);
            worker.poll(entry -> {}, 1);
            keepHouse(store);
            retries.append(Fields.of("filler", "x".repeat(40_000)));
            worker.poll(worker::ack, 1);
            Stream.of("later", "sooner", "rejected").forEach(note -> retries.append(Fields.of("note", note)));
            worker.poll(entry -> worker.release(entry, 2000), 1);
            worker.poll(entry -> worker.release(entry, 1000), 1);
            worker.poll(entry -> {}, 1);
            group.redriveAll();
            retries.trim(Trim.toLength(3));
            retries.sync();
            group.claim(
                    Name.of("worker"),
                    Duration.ZERO,
                    List.of(new StreamId(FormatOneStore.NOW, 1)),
                    ClaimOptions.defaults());
        }
    }

    /** A producer whose lane has been removed. */
    private static void writePods(StreamStore store) {
        MappedStream pods = store.stream("pods");
        try (StreamProducer producer = pods.producer("pod");
                StreamWriter writer = pods.writer()) {
            producer.begin(7).put(Field.of("n"), 7).commit();
            writer.drain();
        }
        Await.until("the lane is gone", () -> {
            keepHouse(store);
            return pods.stats().diskBytes() < 100_000;
        });
    }

    /** Reserved segments, spare chunks and the settings that ask for waking and a reserve. */
    private static void writeReserved(StreamStore store) {
        MappedStream reserved = store.stream(
                Name.of("reserved"),
                StreamSettings.defaults()
                        .withMaxSegmentBytes(32 << 10)
                        .withWakeSleepers(true)
                        .withReserveBytes(50_000));
        reserved.createGroup("risk", StreamId.MIN);
        reserved.reserve(50_000);
        reserved.append(Fields.of("n", "1"));
    }

    /** A key that a dead letter holds, one that is in line, one that the filter passes over, and scheduled entries. */
    private static void writeOrders(StreamStore store) {
        MappedStream orders = store.stream("keyed");
        ConsumerGroup group = orders.createGroup("desk", StreamId.MIN);
        group.configure(settings -> settings.withOrderBy(Field.of("key"))
                .withHoldKey(true)
                .withFilter(Field.of("key"), "a", "b*")
                .withDeadLetterStream(Name.of("keyed.dead")));
        Stream.of("a", "a", "b", "c", "b").forEach(key -> orders.append(Fields.of("key", key)));
        try (GroupConsumer worker = group.consumer("worker")) {
            worker.poll(entry -> worker.reject(entry, "held"), 1);
        }
        Await.until("the letter is sent", () -> {
            keepHouse(store);
            return group.info().deadLetters() == 1;
        });
        group.read(Name.of("reader"), ReadOptions.defaults());
        orders.cancel(orders.schedule(Fields.of("key", "cancelled"), Instant.ofEpochMilli(FormatOneStore.NOW + 500)));
        orders.schedule(Fields.of("key", "due"), Instant.ofEpochMilli(FormatOneStore.NOW + 1000));
        orders.schedule(Fields.of("key", "later"), Instant.ofEpochMilli(FormatOneStore.NOW + 9000));
    }

    /** A producer's second numbering, a named reader, and a stage with outputs in its stream and a batch in its lane. */
    private static void writeStages(StreamStore store) {
        MappedStream input = store.stream("staged");
        for (long day = 1; day <= 2; day++) {
            try (StreamProducer producer = input.producer(Name.of("fix"), day);
                    StreamWriter writer = input.writer()) {
                LongStream.of(1, 3)
                        .forEach(number -> producer.begin(number)
                                .put(Field.of("n"), number)
                                .commit());
                writer.drain();
            }
        }
        input.reader("audit").poll(entry -> {}, 1);
        MappedStream output = store.stream("staged.twice");
        try (Stage stage = output.stage("twice", input)) {
            stage.poll(TWICE, 1);
        }
        output.writer();
        output.stage("twice", input).poll(TWICE, 1);
    }

    static void keepHouse(StreamStore store) {
        try {
            store.housekeeper().doWork();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }
}
