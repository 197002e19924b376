package dev.millrace.torture;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.support.Cc;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.agrona.IoUtil;

/**
 * Times {@code millrace.h} beside Java, on two cores. The two take turns in short slices, so both meet the same placement of the cores, and each figure
 * is the median of its slices. A producer's path ends in a reader on the drainer's thread.
 */
public final class CBench {
    private static final Field STAMP = Field.of("stamp");
    private static final Field N = Field.of("n");
    private static final Field PRICE = Field.of("price");
    private static final int WARM_UP_ROUNDS = 20;
    private static final int ROUNDS = 80;
    private static final int PACED = 5000;
    // Fewer than a lane holds.
    private static final int BURST = 16_000;
    private static final long PAUSE_NS = 4000;

    private final ExecutorService other = Executors.newSingleThreadExecutor();
    private final Map<String, List<Double>> results = new LinkedHashMap<>();
    private final PrintWriter tasks;
    private final BufferedReader answers;
    private double lastNanos;

    /** A stream with its writer, and a reader on the same or the other thread. */
    private record Route(MappedStream stream, StreamWriter writer, StreamReader reader) {
        Route(MappedStream stream) {
            this(stream, stream.writer(), stream.readerAfter(StreamId.MIN));
            writer.drainOnlyWhenAsked();
        }

        /** Returns the median delay. */
        long receive(int count, boolean drains) {
            long[] delays = new long[count];
            int[] seen = {0};
            EntryHandler handler = entry -> {
                long sent = entry.getLong(STAMP);
                delays[seen[0]++] = System.nanoTime() - sent;
            };
            while (seen[0] < count) {
                if (!drains || writer.drain(1) > 0) {
                    reader.poll(handler, 1);
                }
            }
            Arrays.sort(delays);
            return delays[count / 2];
        }

        /** Returns the nanoseconds that it took. */
        long drain(int count) {
            long startNs = System.nanoTime();
            for (int left = count; left > 0; ) {
                left -= writer.drain(left);
            }
            return System.nanoTime() - startNs;
        }

        void tidy() {
            reader.seekToEnd();
            stream.trim(Trim.toLength(1));
            stream.sync();
        }
    }

    private CBench(Process c) {
        this.tasks = new PrintWriter(c.outputWriter(), true);
        this.answers = c.inputReader();
    }

    public static void main(String[] arguments) throws Exception {
        Path programs = Files.createTempDirectory("millrace-bench");
        Path directory = Files.createTempDirectory(Path.of(arguments[0]), "millrace-bench");
        try (StreamStore store = StreamStore.open(directory)) {
            List.of("read", "fed-by-c").forEach(store::stream);
            String program = Cc.build(programs, "verification/torture/src/test/c/bench.c", "-O2");
            Process c = new ProcessBuilder("taskset", "-c", "1", program, directory.toString())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            CBench bench = new CBench(c);
            try {
                bench.run(store);
            } finally {
                c.destroyForcibly();
                bench.other.shutdownNow();
            }
        } finally {
            List.of(programs, directory).forEach(path -> IoUtil.delete(path.toFile(), true));
        }
    }

    private void run(StreamStore store) throws IOException {
        answers.readLine();
        CompletableFuture.runAsync(() -> pinTo(1), other).join();
        pinTo(0);
        Route read = new Route(store.stream("read"));
        Route fedByC = new Route(store.stream("fed-by-c"));
        Route fedByJava = new Route(store.stream("fed-by-java"));
        StreamProducer producer = fedByJava.stream.producer("java");
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            if (round == 0) {
                results.clear();
            }
            CompletableFuture<Long> delay = CompletableFuture.supplyAsync(() -> read.receive(PACED, false), other);
            send(read.writer::begin, PACED, PAUSE_NS);
            note("reader, one-way p50: Java", delay.join());
            tasks.println("r " + PACED + " 0");
            answers.readLine();
            send(read.writer::begin, PACED, PAUSE_NS);
            note("reader, one-way p50: C", answer());

            CompletableFuture<Long> sent =
                    CompletableFuture.supplyAsync(() -> send(producer::begin, PACED, PAUSE_NS), other);
            note("producer to reader, p50: Java", fedByJava.receive(PACED, true));
            sent.join();
            tasks.println("s " + PACED + " " + PAUSE_NS);
            note("producer to reader, p50: C", fedByC.receive(PACED, true));
            answer();

            sent = CompletableFuture.supplyAsync(() -> send(producer::begin, BURST, 0), other);
            note("commit, flat out: Java", sent.join() / (double) BURST);
            tasks.println("s " + BURST + " 0");
            note("commit, flat out: C", answer() / (double) BURST);
            note("drain, flat out: Java", fedByJava.drain(BURST) / (double) BURST);
            note("drain, flat out: C", fedByC.drain(BURST) / (double) BURST);
            List.of(read, fedByC, fedByJava).forEach(Route::tidy);
        }
        System.out.printf("%-40s %8s %8s %8s%n", "Nanoseconds, over the slices", "p25", "median", "p75");
        results.forEach((name, values) -> {
            values.sort(null);
            System.out.printf(
                    "%-40s %8.0f %8.0f %8.0f%n",
                    name, values.get(ROUNDS / 4), values.get(ROUNDS / 2), values.get(3 * ROUNDS / 4));
        });
    }

    private static void pinTo(int core) {
        try {
            String thread = String.valueOf(
                    Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName());
            Process taskset = new ProcessBuilder("taskset", "-pc", "" + core, thread).start();
            if (taskset.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("This needs cores 0 and 1.");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** As in {@code bench.c}. */
    private static long send(Supplier<EntryBuilder> entries, int count, long pauseNs) {
        long startNs = System.nanoTime();
        long stamp = startNs;
        for (int n = 0; n < count; n++) {
            for (long due = stamp + pauseNs; stamp < due; ) {
                stamp = System.nanoTime();
            }
            entries.get()
                    .put(STAMP, stamp)
                    .put(N, n)
                    .putDecimal(PRICE, 601_225, 2)
                    .commit();
        }
        return System.nanoTime() - startNs;
    }

    private long answer() throws IOException {
        return Long.parseLong(answers.readLine());
    }

    private void note(String measure, Number nanos) {
        results.computeIfAbsent(measure, absent -> new ArrayList<>()).add(nanos.doubleValue());
        if (measure.endsWith(": C")) {
            note(measure + " less Java", nanos.doubleValue() - lastNanos);
        }
        lastNanos = nanos.doubleValue();
    }
}
