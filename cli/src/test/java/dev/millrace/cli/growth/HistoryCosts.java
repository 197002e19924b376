package dev.millrace.cli.growth;

import static dev.millrace.cli.growth.Measure.allocatedKb;
import static dev.millrace.cli.growth.Measure.require;

import dev.millrace.Decimal;
import dev.millrace.Field;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Nanos;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Verification;
import dev.millrace.archive.Archive;
import dev.millrace.archive.ArchivedStream;
import dev.millrace.archive.Archiver;
import dev.millrace.cli.Cli;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Exports, long archives and salvage. */
final class HistoryCosts {
    static final List<Measure> ALL = List.of(
            new Measure("export-ticks", 300_000, exportOf(HistoryCosts::tick)),
            new Measure("export-orders", 300_000, exportOf(HistoryCosts::order)),
            new Measure("days", 250, HistoryCosts::days),
            new Measure("salvage", 500_000, HistoryCosts::salvage));

    private static final Field NUMBER = Field.of("n");
    private static final long OPEN_NANOS = 1_772_461_800_000_000_000L;
    private static final List<String> SYMBOLS =
            IntStream.range(0, 200).mapToObj(code -> "SYM" + code).toList();

    record Tick(
            long number,
            String symbol,
            char side,
            @Decimal(2) long price,
            int size,
            @Nanos long time) {}

    record Order(
            long id,
            long client,
            int account,
            int venue,
            int strategy,
            int quantity,
            int shown,
            String symbol,
            @Decimal(4) long price,
            @Decimal(4) long stop,
            @Nanos long time,
            long stamp) {}

    private HistoryCosts() {}

    private static Record tick(long number, SplittableRandom random) {
        int symbol = random.nextInt(SYMBOLS.size());
        return new Tick(
                number,
                SYMBOLS.get(symbol),
                random.nextBoolean() ? 'B' : 'S',
                1_000L * symbol + random.nextInt(50),
                random.nextInt(1, 100),
                timeOf(number, random));
    }

    private static Record order(long number, SplittableRandom random) {
        int symbol = random.nextInt(SYMBOLS.size());
        long price = 100_000L * symbol + 25L * random.nextInt(50);
        return new Order(
                number,
                random.nextLong(1L << 40),
                random.nextInt(1_000),
                random.nextInt(8),
                random.nextInt(40),
                100 * random.nextInt(1, 11),
                100,
                SYMBOLS.get(symbol),
                price,
                price - 500,
                timeOf(number, random),
                timeOf(number, random));
    }

    private static long timeOf(long number, SplittableRandom random) {
        return OPEN_NANOS + 50_000 * number + random.nextInt(50_000);
    }

    private static Measure.Work exportOf(BiFunction<Long, SplittableRandom, Record> records) {
        return (size, directory, figures) -> {
            Path archive = directory.resolveSibling("archive");
            SplittableRandom random = new SplittableRandom(1);
            try (StreamStore store = StreamStore.open(directory);
                    StreamWriter writer = store.stream("feed").writer();
                    Archiver archiver = Archiver.open(store.stream("feed"), archive)) {
                for (long number = 0; number < size; number++) {
                    long nanos = timeOf(number, random);
                    writer.begin(nanos / 1_000_000, nanos % 1_000_000)
                            .putAll(records.apply(number, random))
                            .commit();
                }
                require(archiver.archive() == size);
            }
            Path csv = directory.resolveSibling("feed.csv");
            Path parquet = directory.resolveSibling("feed.parquet");
            figures.flat("CSV from the store, us an entry", microsOf(() -> export(directory, csv)) / size)
                    .bar(4.5 / 4);
            figures.flat("Parquet from the store, us an entry", microsOf(() -> export(directory, parquet)) / size)
                    .bar(1);
            figures.flat("Parquet from the archive, us an entry", microsOf(() -> export(archive, parquet)) / size)
                    .bar(1);
            figures.flat("the most heap in use meanwhile, MB", mostHeapMb(() -> export(archive, parquet)));
            figures.flat("the Parquet file, bytes an entry", (double) Files.size(parquet) / size);
            figures.flat(
                    "the archive, bytes an entry",
                    (double) Archive.open(archive).streams().get(0).extent().bytes() / size);
        };
    }

    private static void export(Path from, Path to) {
        new Cli(from).run("export", "feed", "--output", to.toString()).ok();
    }

    private static void days(int days, Path directory, Figures figures) {
        Path archive = directory.resolveSibling("archive");
        try (StreamStore store = StreamStore.open(directory);
                StreamWriter writer = store.stream("feed").writer();
                Archiver archiver = Archiver.open(store.stream("feed"), archive)) {
            figures.flat(
                    "write it, KB allocated a day",
                    allocatedKb(() -> {
                                for (int day = 1; day <= days; day++) {
                                    writer.begin(TimeUnit.DAYS.toMillis(day), 0)
                                            .put(NUMBER, day)
                                            .commit();
                                    require(archiver.archive() == 1);
                                }
                            })
                            / days);
        }
        ArchivedStream feed = Archive.open(archive).streams().get(0);
        Runnable replay = () -> {
            try (StreamReader reader = feed.readerAfter(StreamId.MIN)) {
                require(reader.poll(entry -> {}, Integer.MAX_VALUE) == days);
            }
        };
        Runnable back = () -> require(feed.reverseRange(StreamId.MAX, StreamId.MIN, days, entry -> {}) == days);
        figures.flat("replay it, KB allocated a day", allocatedKb(replay) / days);
        figures.flat("replay it, us a day", microsOf(replay) / days);
        figures.flat("read it backwards, KB allocated a day", allocatedKb(back) / days);
    }

    /** The first chunk of the pending list is damaged, so that the whole of it goes through the repair. */
    private static void salvage(int pending, Path directory, Figures figures) throws IOException {
        try (StreamStore store = StreamStore.open(directory)) {
            MappedStream stream = store.stream("orders");
            try (StreamWriter writer = stream.writer();
                    GroupConsumer consumer =
                            stream.createGroup("risk", StreamId.MIN).consumer("worker")) {
                IntStream.range(0, pending)
                        .forEach(n -> writer.begin().put(NUMBER, n).commit());
                require(consumer.poll(entry -> {}, pending) == pending);
            }
        }
        try (Stream<Path> files = Files.walk(directory);
                FileChannel chunk = FileChannel.open(
                        files.filter(file -> file.endsWith("0.pel")).findAny().orElseThrow(),
                        StandardOpenOption.WRITE)) {
            chunk.write(ByteBuffer.allocate(64), 0);
        }
        figures.flat("us for each pending", microsOf(() -> salvage(directory, "timed", pending)) / pending);
        figures.flat("the most heap in use meanwhile, MB", mostHeapMb(() -> salvage(directory, "weighed", pending)));
    }

    private static void salvage(Path store, String copy, int pending) {
        Verification result = StreamStore.salvage(store, store.resolveSibling(copy));
        require(!result.problems().isEmpty() && result.pending() > pending - 512);
    }

    private static double microsOf(Runnable work) {
        long startNs = System.nanoTime();
        work.run();
        return (System.nanoTime() - startNs) / 1e3;
    }

    /** What full collections leave, which slow the work too much for it to be timed. */
    private static double mostHeapMb(Runnable work) {
        CompletableFuture<Void> running = CompletableFuture.runAsync(work);
        long most = 0;
        do {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            System.gc();
            most = Math.max(
                    most,
                    ManagementFactory.getMemoryPoolMXBeans().stream()
                            .filter(pool -> pool.getType() == MemoryType.HEAP)
                            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                            .sum());
        } while (!running.isDone());
        running.join();
        return most / 1e6;
    }
}
