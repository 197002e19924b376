package dev.millrace.cli.growth;

import static dev.millrace.cli.growth.Measure.allocatedKb;
import static dev.millrace.cli.growth.Measure.medianUs;
import static dev.millrace.cli.growth.Measure.require;

import dev.millrace.ConsumerGroup;
import dev.millrace.EntryBuilder;
import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.SyncMode;
import dev.millrace.Trim;
import dev.millrace.support.Await;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.agrona.concurrent.CachedEpochClock;

/** Streams and groups, through Java. */
final class EngineCosts {
    static final List<Measure> ALL = List.of(
            new Measure("delayed", 500_000, EngineCosts::dueRetry),
            new Measure("released", 50_000, EngineCosts::readReleased),
            new Measure("pending", 500_000, EngineCosts::commitAtTheLimit),
            new Measure("reports", 500_000, EngineCosts::reports),
            new Measure("stuck", 90_000, EngineCosts::stuckKey),
            new Measure("segments", 200, EngineCosts::lengthAfterDelete),
            new Measure("letters", 50_000, EngineCosts::deadLetters),
            new Measure("consumers", 5_000, EngineCosts::freshConsumers),
            Measure.waiting("producers", 2_200, EngineCosts::freshProducers),
            Measure.waiting("retained", 2_000, EngineCosts::syncAmongRetained),
            new Measure("streams", 4_500, EngineCosts::listStreams));

    private static final Field NUMBER = Field.of("n");
    private static final Name WORKER = Name.of("worker");
    private static final int SAMPLES = 4000;

    private EngineCosts() {}

    private static StreamStore openOn(CachedEpochClock clock, Path directory) {
        clock.update(System.currentTimeMillis());
        return StreamStore.open(directory, StoreOptions.defaults().withClock(clock));
    }

    private static void dueRetry(int delayed, Path directory, Figures figures) {
        CachedEpochClock clock = new CachedEpochClock();
        try (StreamStore store = openOn(clock, directory)) {
            GroupConsumer consumer = fill(store, delayed).consumer(WORKER);
            // A step that shares no factor with the sizes, so each entry has a due time of its own, in no order.
            require(consumer.poll(entry -> consumer.release(entry, 1 + entry.ordinal() * 1_000_003 % delayed), delayed)
                    == delayed);
            EntryHandler postpone = entry -> consumer.release(entry, delayed);
            figures.flat("one due retry, us", medianUs(100_000, sample -> {
                clock.advance(1);
                require(consumer.poll(postpone, 64) == 1);
            }));
        }
    }

    private static void readReleased(int released, Path directory, Figures figures) {
        CachedEpochClock clock = new CachedEpochClock();
        try (StreamStore store = openOn(clock, directory)) {
            ConsumerGroup group = fill(store, released);
            GroupConsumer consumer = group.consumer("first");
            require(consumer.poll(entry -> consumer.release(entry, 0), released) == released);
            group.configure(settings -> settings.withTakeoverOnDeath(true).withMaxInFlight(100));
            ReadOptions ten = ReadOptions.defaults().withCount(10);
            figures.flat(
                    "read and acknowledge ten, us",
                    medianUs(
                            SAMPLES,
                            sample -> require(group.read(WORKER, ten).stream()
                                            .filter(delivery -> group.ack(delivery.id()))
                                            .count()
                                    == 10)));
        }
    }

    private static void commitAtTheLimit(int pending, Path directory, Figures figures) {
        try (StreamStore store = StreamStore.open(directory)) {
            GroupConsumer consumer = fill(store, pending).consumer(WORKER);
            require(consumer.poll(entry -> {}, pending) == pending);
            store.stream("orders").configure(settings -> settings.withMaxBacklog(pending));
            StreamWriter writer = store.stream("orders").writer();
            double refused = medianUs(
                    20_000,
                    sample -> require(writer.begin().put(NUMBER, 0).tryCommit() == EntryBuilder.BACK_PRESSURED));
            double accepted = medianUs(
                    20_000,
                    sample -> require(consumer.ack(1 + sample * 1_000_003L % pending)
                            && writer.begin().put(NUMBER, 0).tryCommit() > 0));
            figures.flat("tryCommit refused at maxBacklog, us", refused);
            figures.flat("acknowledge any one, then tryCommit, us", accepted);
        }
    }

    private static void reports(int pending, Path directory, Figures figures) {
        try (StreamStore store = StreamStore.open(directory)) {
            ConsumerGroup group = fill(store, pending);
            GroupConsumer consumer = group.consumer(WORKER);
            require(consumer.poll(entry -> {}, pending) == pending);
            ReadOptions claim = ReadOptions.defaults().withCount(1).withClaimIdle(Duration.ZERO);
            figures.flat(
                    "pendingSummary, us",
                    medianUs(20_000, sample -> require(group.pendingSummary().count() == pending)));
            figures.flat(
                    "info, us", medianUs(20_000, sample -> require(group.info().pending() == pending)));
            figures.flat(
                    "consumers, us",
                    medianUs(SAMPLES, sample -> require(group.consumers().get(0).pending() == pending)));
            figures.flat(
                    "a read with CLAIM COUNT 1, us",
                    medianUs(
                            SAMPLES, sample -> require(group.read(WORKER, claim).size() == 1)));
            figures.flat("such a read, KB allocated", allocatedKb(() -> group.read(WORKER, claim)));
            figures.flat("attach another consumer, then info, us", medianUs(200, sample -> {
                group.consumer("other").close();
                require(group.info().pending() == pending);
            }));
            figures.flat(
                    "acknowledge any one, then info, us",
                    medianUs(
                            SAMPLES,
                            sample -> require(consumer.ack(1 + sample * 1_000_003L % pending)
                                    && group.info().pending() == pending - 1 - sample)));
        }
    }

    private static void stuckKey(int trimmed, Path directory, Figures figures) {
        try (StreamStore store = StreamStore.open(directory)) {
            ConsumerGroup group = fill(store, 0);
            group.configure(settings -> settings.withOrderBy(NUMBER));
            MappedStream stream = store.stream("orders");
            try (StreamWriter writer = stream.writer()) {
                IntStream.range(0, trimmed + 1000)
                        .forEach(i -> writer.begin().put(NUMBER, 0).commit());
            }
            GroupConsumer consumer = group.consumer(WORKER);
            while (group.waiting() < trimmed + 999) {
                consumer.poll(entry -> {}, 1);
            }
            stream.trim(Trim.toLength(1000));
            long trimmedNs = System.nanoTime();
            Await.until("the line is shortened", () -> group.info().lag() == 1001);
            long startNs = System.nanoTime();
            require(consumer.ack(1));
            require(group.read(WORKER, ReadOptions.defaults().withCount(1)).size() == 1);
            figures.shown("from the trim until its slots are free, s", (startNs - trimmedNs) / 1e9);
            figures.shown("the key's next delivery after that, us", (System.nanoTime() - startNs) / 1e3);
            figures.flat("entries that still wait behind it", (double) group.waiting());
        }
    }

    private static void lengthAfterDelete(int segments, Path directory, Figures figures) {
        try (StreamStore store = StreamStore.open(directory)) {
            MappedStream stream =
                    store.stream(Name.of("orders"), StreamSettings.defaults().withMaxSegmentBytes(32 << 10));
            int entries = 30 * segments;
            try (StreamWriter writer = stream.writer()) {
                for (int i = 1; i <= entries; i++) {
                    writer.begin(i, 0).put(NUMBER, new byte[1000]).commit();
                }
            }
            require(stream.delete(new StreamId(entries, 0)));
            double once = medianUs(50_000, sample -> require(stream.length() == entries - 1));
            double each = medianUs(
                    SAMPLES,
                    sample -> require(stream.delete(new StreamId(entries - 1L - sample, 0))
                            && stream.length() == entries - 2L - sample));
            figures.flat("XLEN after one XDEL, us", once);
            figures.flat("XDEL and XLEN in turn, us", each);
        }
    }

    private static void deadLetters(int letters, Path directory, Figures figures) {
        try (StreamStore store = StreamStore.open(directory)) {
            ConsumerGroup group = fill(store, letters);
            group.configure(settings -> settings.withDeadLetterStream(Name.of("dead")));
            GroupConsumer consumer = group.consumer(WORKER);
            for (String path : List.of("redrive all, us each", "redrive all after a trim, us each")) {
                long sent = group.info().deadLetters();
                long startNs = System.nanoTime();
                for (int rejected = 0; rejected < letters; ) {
                    rejected += consumer.poll(entry -> consumer.reject(entry, "no such account"), 64);
                }
                while (store.stream("dead").length() < letters || group.info().deadLetters() < sent + letters) {
                    LockSupport.parkNanos(5_000_000);
                }
                figures.flat("reject until sent and synced, us each", (System.nanoTime() - startNs) / 1e3 / letters);
                if (path.contains("trim")) {
                    store.stream("orders").trim(Trim.toLength(0));
                }
                startNs = System.nanoTime();
                require(group.redriveAll() == letters);
                figures.flat(path, (System.nanoTime() - startNs) / 1e3 / letters);
            }
        }
    }

    private static void freshConsumers(int names, Path directory, Figures figures) {
        try (StreamStore store = StreamStore.open(directory)) {
            ConsumerGroup group = fill(store, 1);
            long startNs = System.nanoTime();
            IntStream.range(0, names)
                    .forEach(pod -> group.consumer("pod-" + pod).close());
            figures.flat("attach under a new name, mean us", (System.nanoTime() - startNs) / 1e3 / names);
        }
    }

    private static void freshProducers(int names, Path directory, Figures figures) throws IOException {
        try (StreamStore store = StreamStore.open(directory)) {
            MappedStream stream = store.stream("orders");
            StreamWriter writer = stream.writer();
            writer.drainOnlyWhenAsked();
            double each = medianUs(names, pod -> {
                try (StreamProducer producer = stream.producer("pod-" + pod)) {
                    producer.begin().put(NUMBER, pod).commit();
                }
                require(writer.drain() == 1);
            });
            Await.until(
                    "the idle lanes are gone",
                    () -> directory.resolve("s1").toFile().list((parent, name) -> name.startsWith("p")).length == 0);
            writer.drain();
            // Unmapping thousands of removed files takes seconds. A leak would stand still.
            for (double before = Double.MAX_VALUE; mappings(directory) < before; ) {
                before = mappings(directory);
                LockSupport.parkNanos(2_000_000_000);
            }
            figures.flat("open, send one and drain, us", each);
            figures.flat("mappings once idle", mappings(directory));
            figures.flat(
                    "bytes for each name once idle",
                    (double) Arrays.stream(directory.toFile().listFiles())
                                    .filter(File::isFile)
                                    .mapToLong(File::length)
                                    .sum()
                            / names);
        }
    }

    private static void syncAmongRetained(int streams, Path directory, Figures figures) {
        createStreams(directory, streams, StreamSettings.defaults().withRetainAge(Duration.ofHours(1)));
        try (StreamStore store = StreamStore.open(directory)) {
            MappedStream busy = store.stream("orders");
            long worstNs = 0;
            for (int second = 0; second < 12; second++) {
                long startNs = System.nanoTime();
                require(busy.awaitDurable(busy.append(Fields.of("n", "1")), Duration.ofMinutes(5)));
                worstNs = Math.max(worstNs, System.nanoTime() - startNs);
            }
            figures.flat("longest wait for the periodic sync, s", worstNs / 1e9);
        }
    }

    private static void listStreams(int streams, Path directory, Figures figures) throws IOException {
        createStreams(directory, streams, StreamSettings.defaults());
        try (StreamStore store = StreamStore.openReadOnly(directory)) {
            List<Name> names = store.streamNames();
            double each = medianUs(
                    streams,
                    index -> require(store.stream(names.get(index)).stats().appends() == 0));
            figures.flat("read one's figures, us", each);
            figures.shown("mappings after reading all", mappings(directory));
        }
    }

    private static void createStreams(Path directory, int count, StreamSettings settings) {
        try (StreamStore store = StreamStore.open(
                directory, StoreOptions.defaults().withSyncMode(SyncMode.NEVER).withCallerHousekeeping(true))) {
            IntStream.range(0, count).forEach(index -> store.stream(Name.of("stream-" + index), settings));
        }
    }

    private static double mappings(Path directory) throws IOException {
        return (double) Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains(directory.toString()))
                .count();
    }

    private static ConsumerGroup fill(StreamStore store, int entries) {
        try (StreamWriter writer = store.stream("orders").writer()) {
            for (int i = 0; i < entries; i++) {
                writer.begin().put(NUMBER, i).commit();
            }
        }
        return store.stream("orders").createGroup("risk", StreamId.MIN);
    }
}
