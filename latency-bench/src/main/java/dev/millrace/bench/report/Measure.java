package dev.millrace.bench.report;

import java.util.List;

/** A column of a table, and how its rounds become one figure. */
public enum Measure {
    NEAR_P50("near p50 ns", 0.5),
    FAR_P50("far p50 ns", 0.5),
    NEAR_SLICES("near slices", 1),
    FAR_SLICES("far slices", 1),
    UNSETTLED_SLICES("other slices", 1),
    NEAR_TRIP("near trip ns", 0.5),
    FAR_TRIP("far trip ns", 0.5),
    /** Virtual CPUs move between rounds, and far apart they double every one-way figure, so the median would flip. */
    P50("p50 ns", 0.25),
    P99("p99 ns", 0.5),
    P99_9("p99.9 ns", 0.5),
    P99_99("p99.99 ns", 0.5),
    MAX("max ns", 0.5),
    LATE_PERCENT("later than 20 us, %", 0.5),
    BACKGROUND_MILLIS("background CPU, ms/s", 0.5),
    WAKE_UPS("background wake-ups/s", 0.5),
    RECEIVER_CPU("receiver's CPU, % of a core", 0.5),
    MICROS("us", 0.5),
    NANOS_EACH("ns each", 0.5),
    WRITE_NANOS("append ns", 0.5),
    READ_NANOS("replay ns", 0.5),
    WRITE_CPU_NANOS("appending thread's CPU ns", 0.5),
    READ_CPU_NANOS("reading thread's CPU ns", 0.5),
    MILLIONS_PER_SECOND("M entries/s", 0.5),
    WRITER_NANOS("writer's ns per append", 0.5),
    MILLIS("ms", 0.5),
    WORST_MILLIS("worst ms", 1),
    BYTES_PER_ENTRY("B per entry", 0.5),
    DISK_MIB("MiB on disk", 0.5),
    PEAK_MIB("MiB at the peak", 0.5),
    MEMORY_MIB("MiB of heap and buffers", 0.5),
    HEAP_GROWTH_KIB("heap growth, KiB", 0.5),
    SCHEDULE_NANOS("ns to schedule", 0.5),
    CANCEL_NANOS("ns to cancel", 0.5),
    APPEND_NANOS("ns to append when due", 0.5),
    SCAN_MICROS("us to scan", 0.5),
    FIND_MICROS("us to find", 0.5),
    BUSY_FIND_MICROS("us to find while it is written", 0.5),
    JOIN_MICROS("us to join late", 0.5),
    INDEX_NANOS("CPU ns to index an entry's field", 0.5),
    EARLY("early, worst round", 1),
    IDLE_CPU("idle CPU, % of a core", 0.5),
    TRICKLE_CPU("CPU at ten entries a second, % of a core", 0.5),
    AFTER_QUIET_MICROS("commit after 300 ms of quiet, p50 us", 0.5),
    ALLOCATED_PER_CALL("B per call, calling thread", 0.5),
    ALLOCATED_BY_ALL("B per call, all threads", 0.5),
    ALLOCATED_PER_ROUND("B allocated per round", 0.5),
    STALLS("late segments per round", 0.5),
    PER_SECOND("entries/s", 0.5),
    LOGGED_BYTES("B logged per acknowledgement", 0.5),
    ZSTD_BYTES_PER_ENTRY("B per entry, zstd -3 of the segments", 0.5);

    private final String label;
    private final double quantile;

    Measure(String label, double quantile) {
        this.label = label;
        this.quantile = quantile;
    }

    String label() {
        return label;
    }

    /** The quantile by nearest rank, so it is a figure that some round produced. */
    double summarize(List<Double> rounds) {
        List<Double> sorted = rounds.stream().sorted().toList();
        return sorted.get((int) Math.ceil(quantile * sorted.size()) - 1);
    }
}
