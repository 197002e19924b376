package dev.millrace.bench.worker;

import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/**
 * Measures, from the kernel's accounts, what a JVM's threads do during the timed part of a paced round. It has a thread
 * of its own, which it leaves out, as it does the compiler's.
 */
final class CpuMeter {
    private static final Path THREADS = Path.of("/proc/self/task");
    private static final long MARGIN_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private record Use(long cpuNs, long wakeUps) {}

    private record Sample(long atNs, Use measured, Use others) {}

    private final String measuredThread = ownThread();
    private final FutureTask<Map<String, Double>> figures;

    /** Call it on the measured thread, as the round begins. Rounds in slices, or of under two seconds, are not metered. */
    CpuMeter(Load load) {
        long startNs = System.nanoTime();
        double nsEach = load.ratePerSecond() == 0 || load.retain() || load.slice() > 0 ? 0 : 1e9 / load.ratePerSecond();
        // A little beyond the timed part on both sides, so that its own reading delays no timed message.
        long fromNs = startNs + (long) (load.warmUp() * nsEach) - MARGIN_NS;
        long toNs = startNs + (long) (load.perSender() * nsEach) + MARGIN_NS / 4;
        boolean metered = load.measured() * nsEach >= 2e9;
        figures = new FutureTask<>(() -> metered ? between(sampleAt(fromNs), sampleAt(toNs)) : Map.of());
        new Thread(figures, "cpu-meter").start();
    }

    static long ofThisThreadNs() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    /** Adds the figures to what the measured thread found. */
    Outcome addTo(Outcome outcome) throws InterruptedException {
        try {
            return outcome.with(figures.get());
        } catch (ExecutionException e) {
            throw new IllegalStateException("Cannot read the threads' CPU time from " + THREADS, e);
        }
    }

    /** Waits until the figures are in, so that the measured thread's next work is not among them. */
    void await() throws InterruptedException {
        addTo(Outcome.timed(0, 0, 0));
    }

    private static Map<String, Double> between(Sample first, Sample last) {
        double seconds = (double) (last.atNs - first.atNs) / 1e9;
        return Map.of(
                Outcome.BACKGROUND_MILLIS, (double) (last.others.cpuNs - first.others.cpuNs) / 1e6 / seconds,
                Outcome.WAKE_UPS, (double) (last.others.wakeUps - first.others.wakeUps) / seconds,
                Outcome.CPU_PERCENT, (double) (last.measured.cpuNs - first.measured.cpuNs) / 1e7 / seconds);
    }

    private Sample sampleAt(long dueNs) throws IOException, InterruptedException {
        TimeUnit.NANOSECONDS.sleep(dueNs - System.nanoTime());
        String own = ownThread();
        long cpuNs = 0;
        long wakeUps = 0;
        for (String thread : Objects.requireNonNull(THREADS.toFile().list())) {
            try {
                if (!thread.equals(own) && !thread.equals(measuredThread) && !isCompiler(thread)) {
                    Use use = useOf(thread);
                    cpuNs += use.cpuNs;
                    wakeUps += use.wakeUps;
                }
            } catch (NoSuchFileException ended) {
                // Only spare compiler threads come and go.
            }
        }
        return new Sample(System.nanoTime(), useOf(measuredThread), new Use(cpuNs, wakeUps));
    }

    private static boolean isCompiler(String thread) throws IOException {
        return Files.readString(THREADS.resolve(thread).resolve("comm")).contains(" CompilerThre");
    }

    private static Use useOf(String thread) throws IOException {
        String[] figures = Files.readString(THREADS.resolve(thread).resolve("schedstat"))
                .strip()
                .split(" ", -1);
        return new Use(Long.parseLong(figures[0]), Long.parseLong(figures[2]));
    }

    private static String ownThread() {
        try {
            return String.valueOf(
                    Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
