package dev.millrace.cli.internal.metrics;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Collects metrics for Prometheus's library to write. */
final class Exposition {
    private static final String PREFIX = "millrace_";
    private static final String COUNTER = "_total";

    private final MetricSnapshots.Builder metrics = MetricSnapshots.builder();

    /** Something that is measured. A name as a label is in its printable form, which is distinct for distinct names. */
    record Labelled<T>(Labels labels, T subject) {
        static <T> Labelled<T> of(T subject, Object... namesAndValues) {
            return new Labelled<>(
                    Labels.of(Stream.of(namesAndValues).map(String::valueOf).toArray(String[]::new)), subject);
        }
    }

    /** Adds a metric, with a sample for each subject whose value is not NaN. A name that ends in _total is a counter. */
    <T> void add(String name, String help, List<Labelled<T>> subjects, ToDoubleFunction<T> value) {
        CounterSnapshot.Builder counter = CounterSnapshot.builder()
                .name(PREFIX + name.replace(COUNTER, ""))
                .help(help);
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name(PREFIX + name).help(help);
        for (Labelled<T> each : subjects) {
            double sample = value.applyAsDouble(each.subject);
            if (!Double.isNaN(sample) && name.endsWith(COUNTER)) {
                counter.dataPoint(CounterSnapshot.CounterDataPointSnapshot.builder()
                        .labels(each.labels)
                        .value(Math.max(0, sample))
                        .build());
            } else if (!Double.isNaN(sample)) {
                gauge.dataPoint(GaugeSnapshot.GaugeDataPointSnapshot.builder()
                        .labels(each.labels)
                        .value(sample)
                        .build());
            }
        }
        metrics.metricSnapshot(name.endsWith(COUNTER) ? counter.build() : gauge.build());
    }

    void addHistogram(String name, String help, NavigableMap<Duration, Long> atMost, long count, Duration sum) {
        ClassicHistogramBuckets.Builder buckets = ClassicHistogramBuckets.builder();
        long below = 0;
        for (Map.Entry<Duration, Long> bound : atMost.entrySet()) {
            buckets.bucket(bound.getKey().toNanos() / 1e9, bound.getValue() - below);
            below = bound.getValue();
        }
        metrics.metricSnapshot(HistogramSnapshot.builder()
                .name(PREFIX + name)
                .help(help)
                .dataPoint(HistogramSnapshot.HistogramDataPointSnapshot.builder()
                        .classicHistogramBuckets(buckets.bucket(Double.POSITIVE_INFINITY, count - below)
                                .build())
                        .sum(sum.toNanos() / 1e9)
                        .build())
                .build());
    }

    @Override
    public String toString() {
        return PrometheusTextFormatWriter.create().toDebugString(metrics.build());
    }
}
