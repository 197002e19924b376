package dev.millrace.bench.job;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.zip.DataFormatException;
import org.HdrHistogram.Histogram;

/**
 * What a worker measured. {@code System.nanoTime} is one clock for all processes on Linux and macOS.
 *
 * @param count messages or operations, the warm-up's too
 * @param numberSum the sum of the message numbers sent or received
 * @param allocatedBytes on the measured thread, after the warm-up
 * @param extras figures that only this kind of job has
 * @param encodedLatencies a compressed histogram of nanoseconds, or empty
 * @param slices those of a receiver whose load has them
 */
public record Outcome(
        long startNs,
        long endNs,
        long count,
        long numberSum,
        long allocatedBytes,
        Map<String, Double> extras,
        String encodedLatencies,
        List<Slice> slices) {
    public static final String STORED_BYTES = "storedBytes";
    public static final String STALLS = "stalls";
    public static final String THREAD_CPU_NANOS = "threadCpuNanos";
    public static final String CPU_PERCENT = "cpuPercent";
    public static final String TRICKLE_CPU_PERCENT = "trickleCpuPercent";
    public static final String BACKGROUND_MILLIS = "backgroundMillis";
    public static final String WAKE_UPS = "wakeUps";
    public static final String HEAP_GROWTH = "heapGrowth";
    public static final String SCHEDULE_NANOS = "scheduleNanos";
    public static final String CANCEL_NANOS = "cancelNanos";
    public static final String APPEND_NANOS = "appendNanos";
    public static final String SCAN_NANOS = "scanNanos";
    public static final String FIND_NANOS = "findNanos";
    public static final String BUSY_FIND_NANOS = "busyFindNanos";
    public static final String JOIN_NANOS = "joinNanos";
    public static final String INDEX_NANOS = "indexNanos";
    public static final String EARLY = "early";
    public static final String PEAK_BYTES = "peakBytes";

    public static final String ZSTD_BYTES = "zstdBytes";

    public Outcome(
            long startNs,
            long endNs,
            long count,
            long numberSum,
            long allocatedBytes,
            Map<String, Double> extras,
            String encodedLatencies) {
        this(startNs, endNs, count, numberSum, allocatedBytes, extras, encodedLatencies, List.of());
    }

    public static Outcome timed(long startNs, long endNs, long count) {
        return new Outcome(startNs, endNs, count, 0, 0, Map.of(), "");
    }

    /** A histogram that never resizes, and so never allocates. */
    public static Histogram newHistogram() {
        return new Histogram(TimeUnit.HOURS.toNanos(1), 3);
    }

    public static String encode(Histogram latencies) {
        ByteBuffer buffer = ByteBuffer.allocate(latencies.getNeededByteBufferCapacity());
        int length = latencies.encodeIntoCompressedByteBuffer(buffer);
        return Base64.getEncoder().encodeToString(Arrays.copyOf(buffer.array(), length));
    }

    public Histogram latencies() {
        try {
            return Histogram.decodeFromCompressedByteBuffer(
                    ByteBuffer.wrap(Base64.getDecoder().decode(encodedLatencies)), 0);
        } catch (DataFormatException e) {
            throw new IllegalStateException("A worker sent a damaged histogram.", e);
        }
    }

    public double extra(String name) {
        return Objects.requireNonNull(extras.get(name), name);
    }

    public Outcome with(Map<String, Double> moreExtras) {
        Map<String, Double> all = new HashMap<>(extras);
        all.putAll(moreExtras);
        return new Outcome(startNs, endNs, count, numberSum, allocatedBytes, all, encodedLatencies, slices);
    }

    public Outcome withSlices(List<Slice> timedSlices) {
        return new Outcome(startNs, endNs, count, numberSum, allocatedBytes, extras, encodedLatencies, timedSlices);
    }

    /** For a round of traffic without a warm-up. */
    public double cpuNanosEach() {
        return extra(THREAD_CPU_NANOS) / (double) count;
    }

    public double nanosEach() {
        return (endNs - startNs) / (double) count;
    }
}
