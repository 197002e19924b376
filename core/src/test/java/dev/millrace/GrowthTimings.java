package dev.millrace;

import dev.millrace.support.Await;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.agrona.IoUtil;
import org.agrona.concurrent.CachedEpochClock;

/**
 * Measures costs that must not grow with the store, each at two or three sizes. It is a program and not a test, since
 * its figures depend on the machine. Its arguments are a directory for its stores, and perhaps the measures to take.
 */
final class GrowthTimings {
    private static final Field NUMBER = Field.of("n");
    private static final Name WORKER = Name.of("worker");
    private static final int SAMPLES = 4000;

    private interface Measure {
        Map<String, Double> at(int size) throws Exception;
    }

    private final Path directory;
    private final CachedEpochClock clock = new CachedEpochClock();

    private GrowthTimings(Path directory) {
        this.directory = directory;
    }

    public static void main(String[] arguments) throws Exception {
        Path parent = Files.createTempDirectory(Path.of(arguments[0]), "millrace");
        GrowthTimings timings = new GrowthTimings(parent.resolve("store"));
        List<String> only = List.of(arguments).subList(1, arguments.length);
        try {
            timings.run(only, "delayed", timings::dueRetry, 5_000, 500_000, 5_000_000);
            timings.run(only, "released", timings::readReleased, 50_000, 500_000);
            timings.run(only, "pending", timings::commitAtTheLimit, 50_000, 500_000, 5_000_000);
            timings.run(only, "reports", timings::reports, 30_000, 300_000, 3_000_000);
            timings.run(only, "stuck", timings::stuckKey, 90_000, 900_000);
            timings.run(only, "segments", timings::lengthAfterDelete, 200, 2_000);
            timings.run(only, "letters", timings::deadLetters, 50_000, 500_000);
            timings.run(only, "consumers", timings::freshConsumers, 5_000, 50_000);
            timings.run(only, "producers", timings::freshProducers, 2_200, 22_000);
            timings.run(only, "retained", timings::syncAmongRetained, 2_000, 20_000);
            timings.run(only, "streams", timings::listStreams, 4_500, 45_000);
        } finally {
            IoUtil.delete(parent.toFile(), false);
        }
    }

    private void run(List<String> only, String name, Measure measure, int... sizes) throws Exception {
        // The first size once more beforehand, to warm up.
        for (int i = -1; i < sizes.length && (only.isEmpty() || only.contains(name)); i++) {
            clock.update(System.currentTimeMillis());
            Map<String, Double> figures = new TreeMap<>(measure.at(sizes[Math.max(0, i)]));
            IoUtil.delete(directory.toFile(), false);
            for (String figure : i < 0 ? Set.<String>of() : figures.keySet()) {
                System.out.printf("%,10d %-10s %-48s %,12.2f%n", sizes[i], name, figure, figures.get(figure));
            }
        }
    }

    private StreamStore openOnOwnClock() {
        return StreamStore.open(directory, StoreOptions.defaults().withClock(clock));
    }

    private Map<String, Double> dueRetry(int delayed) {
        try (StreamStore store = openOnOwnClock()) {
            GroupConsumer consumer = fill(store, delayed).consumer(WORKER);
            // A step that shares no factor with the sizes, so each entry has a due time of its own, in no order.
            require(consumer.poll(entry -> consumer.release(entry, 1 + entry.ordinal() * 1_000_003 % delayed), delayed)
                    == delayed);
            EntryHandler postpone = entry -> consumer.release(entry, delayed);
            return Map.of("one due retry, us", medianUs(100_000, sample -> {
                clock.advance(1);
                require(consumer.poll(postpone, 64) == 1);
            }));
        }
    }

    private Map<String, Double> readReleased(int released) {
        try (StreamStore store = openOnOwnClock()) {
            ConsumerGroup group = fill(store, released);
            GroupConsumer consumer = group.consumer("first");
            require(consumer.poll(entry -> consumer.release(entry, 0), released) == released);
            group.configure(settings -> settings.withTakeoverOnDeath(true).withMaxInFlight(100));
            ReadOptions ten = ReadOptions.defaults().withCount(10);
            return Map.of(
                    "read and acknowledge ten, us",
                    medianUs(
                            SAMPLES,
                            sample -> require(group.read(WORKER, ten).stream()
                                            .filter(delivery -> group.ack(delivery.id()))
                                            .count()
                                    == 10)));
        }
    }

    private Map<String, Double> commitAtTheLimit(int pending) {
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
            return Map.of(
                    "tryCommit refused at maxBacklog, us",
                    refused,
                    "acknowledge any one, then tryCommit, us",
                    accepted);
        }
    }

    private Map<String, Double> reports(int pending) {
        try (StreamStore store = StreamStore.open(directory)) {
            ConsumerGroup group = fill(store, pending);
            GroupConsumer consumer = group.consumer(WORKER);
            require(consumer.poll(entry -> {}, pending) == pending);
            ReadOptions claim = ReadOptions.defaults().withCount(1).withClaimIdle(Duration.ZERO);
            return Map.of(
                    "pendingSummary, us",
                    medianUs(20_000, sample -> require(group.pendingSummary().count() == pending)),
                    "info, us",
                    medianUs(20_000, sample -> require(group.info().pending() == pending)),
                    "consumers, us",
                    medianUs(SAMPLES, sample -> require(group.consumers().get(0).pending() == pending)),
                    "a read with CLAIM COUNT 1, us",
                    medianUs(
                            SAMPLES, sample -> require(group.read(WORKER, claim).size() == 1)),
                    "acknowledge any one, then info, us",
                    medianUs(
                            SAMPLES,
                            sample -> require(consumer.ack(1 + sample * 1_000_003L % pending)
                                    && group.info().pending() == pending - 1 - sample)));
        }
    }

    private Map<String, Double> stuckKey(int trimmed) {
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
            return Map.of(
                    "from the trim until its slots are free, s",
                    (startNs - trimmedNs) / 1e9,
                    "the key's next delivery after that, us",
                    (System.nanoTime() - startNs) / 1e3);
        }
    }

    private Map<String, Double> lengthAfterDelete(int segments) {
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
            return Map.of("XLEN after one XDEL, us", once, "XDEL and XLEN in turn, us", each);
        }
    }

    private Map<String, Double> deadLetters(int letters) {
        try (StreamStore store = StreamStore.open(directory)) {
            ConsumerGroup group = fill(store, letters);
            group.configure(settings -> settings.withDeadLetterStream(Name.of("dead")));
            GroupConsumer consumer = group.consumer(WORKER);
            Map<String, Double> figures = new HashMap<>();
            for (String path : List.of("redrive all, a second", "redrive all after a trim, a second")) {
                long sent = group.info().deadLetters();
                long startNs = System.nanoTime();
                for (int rejected = 0; rejected < letters; ) {
                    rejected += consumer.poll(entry -> consumer.reject(entry, "no such account"), 64);
                }
                while (store.stream("dead").length() < letters || group.info().deadLetters() < sent + letters) {
                    LockSupport.parkNanos(5_000_000);
                }
                figures.put("reject until sent and synced, a second", letters * 1e9 / (System.nanoTime() - startNs));
                if (path.contains("trim")) {
                    store.stream("orders").trim(Trim.toLength(0));
                }
                startNs = System.nanoTime();
                require(group.redriveAll() == letters);
                figures.put(path, letters * 1e9 / (System.nanoTime() - startNs));
            }
            return figures;
        }
    }

    private Map<String, Double> freshConsumers(int names) {
        try (StreamStore store = StreamStore.open(directory)) {
            ConsumerGroup group = fill(store, 1);
            long startNs = System.nanoTime();
            IntStream.range(0, names)
                    .forEach(pod -> group.consumer("pod-" + pod).close());
            return Map.of("attach under a new name, mean us", (System.nanoTime() - startNs) / 1e3 / names);
        }
    }

    private Map<String, Double> freshProducers(int names) throws IOException {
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
            LockSupport.parkNanos(2_000_000_000);
            return Map.of(
                    "open, send one and drain, us",
                    each,
                    "mappings once idle",
                    mappings(),
                    "bytes for each name once idle",
                    (double) Arrays.stream(directory.toFile().listFiles())
                                    .filter(File::isFile)
                                    .mapToLong(File::length)
                                    .sum()
                            / names);
        }
    }

    private Map<String, Double> syncAmongRetained(int streams) {
        createStreams(streams, StreamSettings.defaults().withRetainAge(Duration.ofHours(1)));
        try (StreamStore store = StreamStore.open(directory)) {
            MappedStream busy = store.stream("orders");
            long worstNs = 0;
            for (int second = 0; second < 12; second++) {
                long startNs = System.nanoTime();
                require(busy.awaitDurable(busy.append(Fields.of("n", "1")), Duration.ofMinutes(5)));
                worstNs = Math.max(worstNs, System.nanoTime() - startNs);
            }
            return Map.of("longest wait for the periodic sync, s", worstNs / 1e9);
        }
    }

    private Map<String, Double> listStreams(int streams) throws IOException {
        createStreams(streams, StreamSettings.defaults());
        try (StreamStore store = StreamStore.openReadOnly(directory)) {
            List<Name> names = store.streamNames();
            double each = medianUs(
                    streams,
                    index -> require(store.stream(names.get(index)).stats().appends() == 0));
            return Map.of("read one's figures, us", each, "mappings after reading all", mappings());
        }
    }

    private void createStreams(int count, StreamSettings settings) {
        try (StreamStore store = StreamStore.open(
                directory, StoreOptions.defaults().withSyncMode(SyncMode.NEVER).withCallerHousekeeping(true))) {
            IntStream.range(0, count).forEach(index -> store.stream(Name.of("stream-" + index), settings));
        }
    }

    private double mappings() throws IOException {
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

    private static double medianUs(int samples, IntConsumer work) {
        long[] ns = new long[samples];
        for (int sample = 0; sample < samples; sample++) {
            long startNs = System.nanoTime();
            work.accept(sample);
            ns[sample] = System.nanoTime() - startNs;
        }
        Arrays.sort(ns);
        return ns[samples / 2] / 1e3;
    }

    private static void require(boolean condition) {
        if (!condition) {
            throw new AssertionError("The measured work was not done.");
        }
    }
}
