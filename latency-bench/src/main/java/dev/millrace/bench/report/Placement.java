package dev.millrace.bench.report;

import dev.millrace.bench.job.Slice;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** The columns of a one-way table for near cores and for far ones. Figures are only compared within one of the two. */
public enum Placement {
    NEAR(Slice.Cores.NEAR, Measure.NEAR_P50, Measure.NEAR_SLICES, Measure.NEAR_TRIP),
    FAR(Slice.Cores.FAR, Measure.FAR_P50, Measure.FAR_SLICES, Measure.FAR_TRIP);

    private static final int FEWEST_SLICES = 5;

    final Slice.Cores cores;
    final Measure p50;
    final Measure slices;
    final Measure trip;

    Placement(Slice.Cores cores, Measure p50, Measure slices, Measure trip) {
        this.cores = cores;
        this.p50 = p50;
        this.slices = slices;
        this.trip = trip;
    }

    /** The contender's p50 against that of the quickest baseline. If one side ran but had too few slices, the target says so. */
    public Target ratio(String what, Table table, Object contender, List<?> baselines) {
        double quickest = baselines.stream()
                .mapToDouble(baseline -> p50Of(table, baseline))
                .filter(Double::isFinite)
                .min()
                .orElse(Double.NaN);
        Target target = Target.lower(what + ", " + this, p50Of(table, contender) / quickest, "x");
        double ownSlices = table.figure(contender, slices);
        double theirSlices = baselines.stream()
                .mapToDouble(baseline -> table.figure(baseline, slices))
                .filter(Double::isFinite)
                .max()
                .orElse(Double.NaN);
        if (Double.isNaN(ownSlices + theirSlices)) {
            return target;
        }
        return target.ifAbsent(
                ownSlices + theirSlices == 0
                        ? this + " cores did not occur"
                        : "too few %s slices: %.0f and %.0f".formatted(this, ownSlices, theirSlices));
    }

    /** NaN if neither case occurred. */
    public static double slowerP50(Table table, Object contender) {
        return Arrays.stream(values())
                .mapToDouble(placement -> placement.p50Of(table, contender))
                .filter(Double::isFinite)
                .max()
                .orElse(Double.NaN);
    }

    private double p50Of(Table table, Object contender) {
        return table.figure(contender, slices) >= FEWEST_SLICES ? table.figure(contender, p50) : Double.NaN;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
