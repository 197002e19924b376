package dev.millrace.cli.growth;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** What one {@link Measure} found at one size. A figure's name ends with its unit, and less is better. */
final class Figures {
    // Caches alone can double a cost at ten times the size. One that is in proportion rises tenfold.
    private static final double MOST_GROWTH = 3;

    static final class Figure {
        private final double value;
        private final boolean isFlat;
        private double bar = Double.NaN;
        private double redis = Double.NaN;

        private Figure(double value, boolean isFlat) {
            this.value = value;
            this.isFlat = isFlat;
        }

        /** A miss is only shown, since it depends on the machine. */
        void bar(double most) {
            bar = most;
        }

        void besideRedis(double itsValue, double mostTimes) {
            redis = itsValue;
            bar(itsValue * mostTimes);
        }

        @Override
        public String toString() {
            return String.format(Locale.ROOT, "%,12.2f", value)
                    + (Double.isNaN(redis)
                            ? " ".repeat(19)
                            : String.format(Locale.ROOT, " %,9.2f %7.2fx", redis, value / redis));
        }
    }

    private final Map<String, Figure> byName = new LinkedHashMap<>();

    /** A cost that must not grow. Divide one that may be in proportion by the size first. */
    Figure flat(String name, double value) {
        return add(name, new Figure(value, true));
    }

    /** One that may grow, or that is too noisy to judge by one run. */
    Figure shown(String name, double value) {
        return add(name, new Figure(value, false));
    }

    private Figure add(String name, Figure figure) {
        byName.put(name, figure);
        return figure;
    }

    /** Prints these beside those at ten times the size. Returns whether all are flat that must be. */
    boolean printBeside(Figures tenfold) {
        boolean areFlat = true;
        for (Map.Entry<String, Figure> row : byName.entrySet()) {
            Figure small = row.getValue();
            Figure large = tenfold.byName.get(row.getKey());
            // What slows Redis as much is the machine.
            double allowance = large.redis > small.redis ? large.redis / small.redis : 1;
            boolean grows = small.isFlat && large.value > MOST_GROWTH * allowance * small.value;
            areFlat &= !grows;
            System.out.printf(
                    Locale.ROOT,
                    "  %-52s %s %s%s%s%n",
                    row.getKey(),
                    small,
                    large,
                    grows ? "  GROWS" : "",
                    small.value > small.bar || large.value > large.bar ? "  over its bar" : "");
        }
        return areFlat;
    }
}
