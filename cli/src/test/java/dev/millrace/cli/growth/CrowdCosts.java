package dev.millrace.cli.growth;

import static dev.millrace.cli.growth.Measure.require;

import dev.millrace.ConsumerGroup;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Stores with thousands of streams or groups. Their durability means something only on a disk. */
final class CrowdCosts {
    static final List<Measure> ALL = List.of(
            Measure.waiting("busy-streams", 1_000, CrowdCosts::busyStreams),
            Measure.waiting("timer-streams", 1_000, CrowdCosts::timerStreams),
            Measure.waiting("ordered-groups", 100, CrowdCosts::orderedGroups));

    private static final Field KEY = Field.of("key");
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private CrowdCosts() {}

    /** Each stream gets two entries a second. */
    private static void busyStreams(int count, Path directory, Figures figures) throws InterruptedException {
        try (StreamStore store = StreamStore.open(directory)) {
            List<MappedStream> streams = streamsOf(store, count);
            List<StreamWriter> writers =
                    streams.stream().map(MappedStream::writer).toList();
            writers.forEach(writer -> writer.begin().put(KEY, 0).commit());
            store.sync();
            AtomicBoolean going = new AtomicBoolean(true);
            CompletableFuture<Void> traffic = inThread(() -> {
                while (going.get()) {
                    writers.forEach(writer -> writer.begin().put(KEY, 1).commit());
                    LockSupport.parkNanos(500_000_000);
                }
            });
            try {
                figures.shown(
                                "until all are durable, worst of 3, s",
                                IntStream.range(0, 3)
                                        .mapToDouble(round -> untilDurable(store, streams))
                                        .max()
                                        .orElseThrow())
                        .bar(2);
                backUp(store, directory.resolveSibling("copy"), figures, count);
            } finally {
                going.set(false);
                traffic.join();
            }
        }
    }

    private static double untilDurable(StreamStore store, List<MappedStream> streams) {
        long startNs = System.nanoTime();
        List<StreamId> ids = streams.stream().map(MappedStream::lastId).toList();
        for (int i = 0; i < ids.size(); i++) {
            require(store.isInMemory() || streams.get(i).awaitDurable(ids.get(i), PATIENCE));
        }
        return secondsSince(startNs);
    }

    /** Changing a name needs the lock that a backup takes first and gives up last. */
    private static void backUp(StreamStore store, Path copy, Figures figures, int count) throws InterruptedException {
        long startNs = System.nanoTime();
        CompletableFuture<Void> backup = inThread(() -> StreamStore.backup(store.directory(), copy));
        double longest = 0;
        while (!backup.isDone()) {
            long callNs = System.nanoTime();
            require(!store.deleteStream(Name.of("absent")));
            longest = Math.max(longest, secondsSince(callNs));
            Thread.sleep(10);
        }
        backup.join();
        figures.flat("a backup, ms for each stream", secondsSince(startNs) * 1000 / count);
        figures.shown("the longest wait of a change of names meanwhile, s", longest);
    }

    private static void timerStreams(int count, Path directory, Figures figures) throws Exception {
        Instant due = Instant.now().plus(Duration.ofHours(1));
        try (StreamStore store = StreamStore.open(directory)) {
            streamsOf(store, count).forEach(stream -> stream.schedule(Fields.of("n", "1"), due));
        }
        figures.flat("disk, KB for each stream", bytesIn(directory) / 1e3 / count)
                .bar(12);
        try (StreamStore store = StreamStore.open(directory)) {
            figures.shown("idle, % of a core", idlePercent()).bar(7);
            figures.shown("mappings", mappingsOf(store)).bar(4300);
        }
        long startNs = System.nanoTime();
        StoreOptions later = StoreOptions.defaults().withClock(() -> System.currentTimeMillis() + 7_200_000);
        try (StreamStore store = StreamStore.open(directory, later);
                StreamStore onlooker = StreamStore.openReadOnly(store.directory())) {
            // Only a sample, since looking at them all would take much of the time.
            for (int i = 0; i < count; i += i < count - 100 ? 50 : 1) {
                while (onlooker.stream("stream-" + i).length() == 0) {
                    require(secondsSince(startNs) < PATIENCE.toSeconds());
                    Thread.sleep(10);
                }
            }
            figures.shown("from a restart until the overdue have fired, s", secondsSince(startNs))
                    .bar(2.3);
        }
    }

    /** Each has an attached consumer, and has had ten keys. */
    private static void orderedGroups(int count, Path directory, Figures figures) throws Exception {
        try (StreamStore store = StreamStore.open(directory)) {
            MappedStream stream = store.stream("orders");
            IntStream.range(0, 100).forEach(i -> stream.append(Fields.of("key", "account-" + i % 10)));
            for (int i = 0; i < count; i++) {
                ConsumerGroup group = stream.createGroup("group-" + i, StreamId.MIN);
                group.configure(settings -> settings.withOrderBy(KEY));
                GroupConsumer consumer = group.consumer("worker");
                require(consumer.poll(consumer::ack, 1000) == 100);
            }
            store.sync();
            figures.flat("disk, KB for each group", bytesIn(directory) / 1e3 / count)
                    .bar(54);
            figures.shown("idle, % of a core", idlePercent()).bar(2);
        }
    }

    private static List<MappedStream> streamsOf(StreamStore store, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> store.stream("stream-" + i))
                .toList();
    }

    /** Of the whole process. */
    private static double idlePercent() throws InterruptedException {
        Thread.sleep(3000);
        long before = processCpuNs();
        long startNs = System.nanoTime();
        Thread.sleep(3000);
        return 100.0 * (processCpuNs() - before) / (System.nanoTime() - startNs);
    }

    private static long processCpuNs() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    private static double mappingsOf(StreamStore store) throws IOException {
        try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
            return (double) lines.filter(line -> line.contains(store.directory().toString()))
                    .count();
        }
    }

    /** In whole blocks, with the directories. */
    private static long bytesIn(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.mapToLong(file -> (file.toFile().length() + 4095) & -4096)
                    .sum();
        }
    }

    private static CompletableFuture<Void> inThread(Runnable work) {
        return CompletableFuture.runAsync(work, task -> new Thread(task).start());
    }

    private static double secondsSince(long startNs) {
        return (System.nanoTime() - startNs) / 1e9;
    }
}
