package dev.millrace.bench.report;

import dev.millrace.bench.job.Slice;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.HdrHistogram.Histogram;

/** One contender's figures, round by round. */
public final class Row {
    private final Map<Measure, List<Double>> rounds = new EnumMap<>(Measure.class);
    private final List<Histogram> histograms = new ArrayList<>();

    public void add(Measure measure, double value) {
        rounds.computeIfAbsent(measure, absent -> new ArrayList<>()).add(value);
    }

    /** Adds one round's latencies. */
    public void add(Histogram latencies) {
        add(Measure.P50, (double) latencies.getValueAtPercentile(50));
        addTail(latencies);
    }

    /** Adds each slice's median to those of its placement, and counts it. */
    public void add(List<Slice> slices, long farNs) {
        for (Placement placement : Placement.values()) {
            List<Slice> placed = slices.stream()
                    .filter(slice -> slice.cores(farNs) == placement.cores)
                    .toList();
            for (Slice slice : placed) {
                add(placement.p50, (double) slice.medianNs());
                add(placement.trip, (double) slice.tripAfterNs());
            }
            count(placement.slices, placed.size());
        }
        count(
                Measure.UNSETTLED_SLICES,
                slices.stream()
                        .filter(slice -> slice.cores(farNs) == Slice.Cores.UNSETTLED)
                        .count());
    }

    private void count(Measure measure, long more) {
        rounds.merge(measure, List.of((double) more), (before, added) -> List.of(before.get(0) + added.get(0)));
    }

    /** The tail is taken over all rounds together, so that no outlier is dropped. */
    public void addTail(Histogram latencies) {
        histograms.add(latencies);
        Histogram all = allLatencies();
        Map.of(Measure.P99, 99.0, Measure.P99_9, 99.9, Measure.P99_99, 99.99, Measure.MAX, 100.0)
                .forEach((measure, percentile) ->
                        rounds.put(measure, List.of((double) all.getValueAtPercentile(percentile))));
    }

    /** NaN if it was not measured. */
    double figure(Measure measure) {
        List<Double> values = rounds.get(measure);
        return values == null ? Double.NaN : measure.summarize(values);
    }

    Map<Measure, List<Double>> rounds() {
        return rounds;
    }

    List<Histogram> histograms() {
        return histograms;
    }

    Histogram allLatencies() {
        Histogram all = new Histogram(3);
        histograms.forEach(all::add);
        return all;
    }
}
