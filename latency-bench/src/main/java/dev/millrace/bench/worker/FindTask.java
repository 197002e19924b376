package dev.millrace.bench.worker;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.MillraceEntries;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Fills a stream, has it indexed by order and by symbol, and times look-ups against scans. Each answer is checked. */
final class FindTask {
    private static final Field ORDER = Field.of("order");
    private static final Field SYMBOL = Field.of("symbol");
    private static final Field PRICE = Field.of("price");
    private static final Field QUANTITY = Field.of("qty");
    private static final int FIELDS_INDEXED = 2;
    private static final int SYMBOLS = 5000;
    // These are quoted only as the stream begins.
    private static final int QUIET_SYMBOLS = 500;
    private static final int WRITTEN_PER_MILLISECOND = 1000;
    private static final long BUSY_NS = 3_000_000_000L;
    private static final int QUIET_FINDS = 5000;
    private static final int JOINS = 41;
    private static final int SCANS = 3;
    private static final long MILLISECOND_NS = 1_000_000;

    private final String[] symbols =
            IntStream.range(0, SYMBOLS).mapToObj(number -> "SYM" + number).toArray(String[]::new);
    private final SplittableRandom random = new SplittableRandom(1);
    private final SplittableRandom quotes = new SplittableRandom(2);
    private final MappedStream stream;
    private final long count;
    private volatile boolean isWriting;
    private long seen;

    private FindTask(MappedStream stream, long count) {
        this.stream = stream;
        this.count = count;
    }

    static Outcome run(Job job) throws InterruptedException {
        long startNs = System.nanoTime();
        try (StreamStore store = StreamStore.open(job.path())) {
            FindTask task = new FindTask(
                    store.stream(MillraceEntries.STREAM), job.load().measured());
            Map<String, Double> figures = task.measure();
            return Outcome.timed(startNs, System.nanoTime(), task.count).with(figures);
        }
    }

    private Map<String, Double> measure() throws InterruptedException {
        Map<String, Double> figures = new HashMap<>();
        try (StreamWriter writer = stream.writer()) {
            append(writer, 1, count);
        }
        stream.sync();
        figures.put(Outcome.SCAN_NANOS, median(SCANS, this::scan));

        long diskBefore = stream.stats().diskBytes();
        long heapBefore = KeyTasks.heapInUse();
        long cpuBefore = indexerCpuNs();
        stream.configure(settings -> settings.withIndex(ORDER).withKeepLatest(SYMBOL));
        awaitQuiet();
        double postings = (double) count * FIELDS_INDEXED;
        figures.put(Outcome.INDEX_NANOS, (double) (indexerCpuNs() - cpuBefore) / postings);
        figures.put(Outcome.STORED_BYTES, (double) (stream.stats().diskBytes() - diskBefore) / postings);
        figures.put(Outcome.HEAP_GROWTH, (double) (KeyTasks.heapInUse() - heapBefore));

        // The first of each pair has the code compiled, as the scan's is.
        mean(4 * QUIET_FINDS, this::find);
        figures.put(Outcome.FIND_NANOS, mean(QUIET_FINDS, this::find));
        median(25 * JOINS, this::join);
        figures.put(Outcome.JOIN_NANOS, median(JOINS, this::join));

        isWriting = true;
        Thread writer = new Thread(this::keepWriting, "writer");
        writer.start();
        try {
            figures.put(Outcome.BUSY_FIND_NANOS, findWhileWritten());
        } finally {
            isWriting = false;
            writer.join();
        }
        return figures;
    }

    private double findWhileWritten() {
        DoubleSummaryStatistics times = new DoubleSummaryStatistics();
        for (long startNs = System.nanoTime(); System.nanoTime() - startNs < BUSY_NS; ) {
            LockSupport.parkNanos(2 * MILLISECOND_NS);
            times.accept(find());
        }
        return times.getAverage();
    }

    private void append(StreamWriter writer, long first, long last) {
        for (long order = first; order <= last; order++) {
            int symbol = (int) (order <= SYMBOLS ? order - 1 : quotes.nextInt(QUIET_SYMBOLS, SYMBOLS));
            writer.begin()
                    .put(ORDER, order)
                    .put(SYMBOL, symbols[symbol])
                    .put(PRICE, 600_000 + order % 1000)
                    .put(QUANTITY, order % 100)
                    .commit();
        }
    }

    private void keepWriting() {
        try (StreamWriter writer = stream.writer()) {
            long dueNs = System.nanoTime();
            for (long last = count; isWriting; last += WRITTEN_PER_MILLISECOND) {
                append(writer, last + 1, last + WRITTEN_PER_MILLISECOND);
                dueNs += MILLISECOND_NS;
                LockSupport.parkNanos(dueNs - System.nanoTime());
            }
        }
    }

    /** Until the indexer has stood still for longer than a sweep takes to come round. */
    private void awaitQuiet() throws InterruptedException {
        long before;
        do {
            before = indexerCpuNs();
            Thread.sleep(1200);
        } while (stream.indexLag() > SYMBOLS || indexerCpuNs() - before > 5 * MILLISECOND_NS);
    }

    private static long indexerCpuNs() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("millrace-indexer"))
                .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId()))
                .sum();
    }

    /** The quickest that a program can: it compares one number of each entry. */
    private double scan() {
        long wanted = 1 + random.nextLong(count);
        EntryHandler handler = entry -> seen += entry.getLong(ORDER) == wanted ? 1 : 0;
        return timed(1, () -> {
            try (StreamReader reader = stream.readerAfter(StreamId.MIN)) {
                for (long read = 0; read < count; ) {
                    read += reader.poll(handler, 256);
                }
            }
        });
    }

    private double find() {
        long wanted = 1 + random.nextLong(count);
        byte[] text = Long.toString(wanted).getBytes(US_ASCII);
        EntryHandler handler = entry -> seen += entry.ordinal() == wanted ? 1 : 2;
        return timed(1, () -> stream.find(ORDER, text, StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, handler));
    }

    private double join() {
        return timed(SYMBOLS, () -> {
            try (StreamReader reader = stream.latestReader(SYMBOL)) {
                reader.poll(entry -> seen += Long.signum(entry.getLong(PRICE)), Integer.MAX_VALUE);
            }
        });
    }

    private double timed(long expected, Runnable work) {
        seen = 0;
        long startNs = System.nanoTime();
        work.run();
        long tookNs = System.nanoTime() - startNs;
        if (seen != expected) {
            throw new IllegalStateException("It should have found %d, and found %d.".formatted(expected, seen));
        }
        return (double) tookNs;
    }

    private static double mean(int times, DoubleSupplier timing) {
        return DoubleStream.generate(timing).limit(times).average().orElseThrow();
    }

    private static double median(int times, DoubleSupplier timing) {
        double[] all = DoubleStream.generate(timing).limit(times).toArray();
        Arrays.sort(all);
        return all[times / 2];
    }
}
