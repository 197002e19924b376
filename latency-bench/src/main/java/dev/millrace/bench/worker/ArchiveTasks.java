package dev.millrace.bench.worker;

import com.github.luben.zstd.Zstd;
import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.archive.Archive;
import dev.millrace.archive.ArchivedStream;
import dev.millrace.archive.Archiver;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.MillraceEntries;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** An archive of made-up orders: 200 symbols whose prices wander, 1,000 accounts, and about twenty orders a millisecond. */
final class ArchiveTasks {
    private static final long FIRST_MILLIS = 1_772_461_800_000L;
    private static final long NANOS_PER_MILLI = 1_000_000;
    private static final int LONGEST_GAP_NS = 100_000;
    private static final int LIVE_ENTRIES = 2_000_000;
    private static final int SEEKS = 300;
    private static final Field ORDER = Field.of("order");
    private static final Field ACCOUNT = Field.of("account");
    private static final Field SYMBOL = Field.of("symbol");
    private static final Field SIDE = Field.of("side");
    private static final Field PRICE = Field.of("price");
    private static final Field QUANTITY = Field.of("qty");

    private ArchiveTasks() {}

    private static StreamStore openStore(Job job) {
        return StreamStore.open(job.path().resolve("store"));
    }

    private static Path archiveOf(Job job) {
        return job.path().resolve("archive");
    }

    private static ArchivedStream archivedIn(Job job) {
        return Archive.open(archiveOf(job)).streams().get(0);
    }

    /** Only the newest entries stay in the store. The sizes are those of the first that were archived. */
    static Outcome fill(Job job) throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        String[] symbols = random.ints(200, 36 * 36 * 36, 36 * 36 * 36 * 36)
                .mapToObj(code -> Integer.toString(code, 36))
                .toArray(String[]::new);
        long[] prices = random.longs(symbols.length, 1_000, 500_000).toArray();
        Outcome sizes = null;
        try (StreamStore store = openStore(job);
                StreamWriter writer = store.stream(MillraceEntries.STREAM).writer();
                Archiver archiver = Archiver.open(store.stream(MillraceEntries.STREAM), archiveOf(job))) {
            long nanos = FIRST_MILLIS * NANOS_PER_MILLI;
            for (long order = 1; order <= job.load().total(); order++) {
                int symbol = random.nextInt(1 + random.nextInt(symbols.length));
                prices[symbol] += random.nextInt(-2, 3);
                nanos += random.nextInt(1, LONGEST_GAP_NS);
                writer.begin(nanos / NANOS_PER_MILLI, nanos % NANOS_PER_MILLI)
                        .put(ORDER, order)
                        .put(ACCOUNT, 70_000 + random.nextInt(1 + random.nextInt(1_000)))
                        .put(SYMBOL, symbols[symbol])
                        .put(SIDE, random.nextBoolean() ? "buy" : "sell")
                        .putDecimal(PRICE, prices[symbol], 2)
                        .put(QUANTITY, 100L * random.nextInt(1, 11))
                        .commit();
                if (order % LIVE_ENTRIES == 0 || order == job.load().total()) {
                    long startNs = System.nanoTime();
                    archiver.archive();
                    sizes = sizes != null
                            ? sizes
                            : Outcome.timed(startNs, System.nanoTime(), order)
                                    .with(Map.of(
                                            Outcome.STORED_BYTES,
                                            (double) archivedIn(job).extent().bytes(),
                                            Outcome.ZSTD_BYTES,
                                            (double) compressSegments(store)));
                    store.stream(MillraceEntries.STREAM).trim(Trim.toLength(LIVE_ENTRIES));
                }
            }
        }
        return Objects.requireNonNull(sizes);
    }

    private static long compressSegments(StreamStore store) throws IOException {
        long bytes = 0;
        try (Stream<Path> files = Files.walk(store.directory())) {
            for (Path segment :
                    files.filter(file -> file.toString().endsWith(".seg")).toList()) {
                bytes += Zstd.compress(Files.readAllBytes(segment), 3).length;
            }
        }
        return bytes;
    }

    static Outcome replay(Job job) {
        long[] sum = {0};
        EntryHandler handler = entry -> sum[0] += entry.getLong(ORDER)
                + entry.getLong(QUANTITY)
                + entry.value(SYMBOL).getByte(0);
        try (StreamStore store = openStore(job);
                StreamReader reader = job.kind() == Job.Kind.REPLAY_LIVE
                        ? store.stream(MillraceEntries.STREAM).readerAfter(StreamId.MIN)
                        : archivedIn(job).readerAfter(StreamId.MIN)) {
            long count = 0;
            long startNs = System.nanoTime();
            for (int read; (read = reader.poll(handler, 256)) > 0; ) {
                count += read;
            }
            long endNs = System.nanoTime();
            ManagementFactory.getMemoryMXBean().gc();
            long inUse =
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
                            + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                                    .filter(pool -> pool.getName().equals("direct"))
                                    .mapToLong(BufferPoolMXBean::getMemoryUsed)
                                    .sum();
            return new Outcome(startNs, endNs, count, sum[0], 0, Map.of(Outcome.PEAK_BYTES, (double) inUse), "");
        }
    }

    /** From a new reader to its first entry. */
    static Outcome seek(Job job) {
        ArchivedStream stream = archivedIn(job);
        long lastMillis = stream.lastId().millis();
        Histogram latencies = Outcome.newHistogram();
        for (int i = 0; i < SEEKS; i++) {
            long millis = ThreadLocalRandom.current().nextLong(FIRST_MILLIS, lastMillis);
            long[] found = {0};
            long startNs = System.nanoTime();
            try (StreamReader reader = stream.readerAfter(new StreamId(millis, -1))) {
                reader.poll(entry -> found[0] = entry.idMillis(), 1);
            }
            latencies.recordValue(System.nanoTime() - startNs);
            if (found[0] != millis + 1) {
                throw new IllegalStateException("A seek past %d found %d.".formatted(millis, found[0]));
            }
        }
        return new Outcome(0, 0, SEEKS, 0, 0, Map.of(), Outcome.encode(latencies));
    }
}
