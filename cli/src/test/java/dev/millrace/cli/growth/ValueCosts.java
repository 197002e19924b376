package dev.millrace.cli.growth;

import static dev.millrace.cli.growth.Measure.medianUs;
import static dev.millrace.cli.growth.Measure.require;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.Value;
import java.nio.file.Path;
import java.util.List;

/** Small values, through Java. */
final class ValueCosts {
    static final List<Measure> ALL = List.of(new Measure("values", 500_000, ValueCosts::fillAndRead));

    private static final double MOST_MS = 20;

    private ValueCosts() {}

    private static void fillAndRead(int size, Path directory, Figures figures) {
        Value mark = Value.of(new byte[] {1});
        try (StreamStore store = StreamStore.open(directory)) {
            long longestNs = 0;
            long startNs = System.nanoTime();
            for (int i = 0; i < size; i++) {
                long beforeNs = System.nanoTime();
                require(store.values().setIfAbsent(keyOf(i), mark));
                longestNs = Math.max(longestNs, System.nanoTime() - beforeNs);
            }
            figures.flat("set a new one, mean us", (System.nanoTime() - startNs) / 1e3 / size);
            figures.shown("the longest of those calls, ms", longestNs / 1e6).bar(MOST_MS);
        }
        double firstUs = medianUs(9, sample -> {
            try (StreamStore store = StreamStore.openReadOnly(directory)) {
                require(store.values().get(keyOf(sample)).isPresent());
            }
        });
        figures.flat("open the store and get the first, ms", firstUs / 1e3).bar(MOST_MS);
    }

    private static Name keyOf(int number) {
        return Name.of("paid:" + number);
    }
}
