package dev.millrace.cli.growth;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.agrona.IoUtil;

/**
 * Takes each {@link Measure} at its size and at ten times it, and exits with 1 if a cost grows that should not. It is a program and not a test,
 * since its figures depend on the machine. Its arguments are a directory for its stores, and perhaps the measures to take.
 */
final class Growth {
    private static final List<Measure> MEASURES = Stream.of(
                    HistoryCosts.ALL, GatewayCosts.ALL, ValueCosts.ALL, EngineCosts.ALL, CallCosts.ALL, CrowdCosts.ALL)
            .flatMap(List::stream)
            .toList();

    private Growth() {}

    public static void main(String[] arguments) throws Exception {
        List<String> known = MEASURES.stream().map(Measure::name).toList();
        List<String> chosen = arguments.length > 1 ? List.of(arguments).subList(1, arguments.length) : known;
        if (arguments.length == 0 || !Files.isDirectory(Path.of(arguments[0])) || !known.containsAll(chosen)) {
            System.err.println("Name a directory for the stores, and then any of: " + String.join(" ", known));
            System.exit(2);
        }
        Path parent = Path.of(arguments[0]);
        boolean areFlat = true;
        for (Measure measure : MEASURES) {
            if (chosen.contains(measure.name())) {
                areFlat &= compare(measure, parent);
            }
        }
        System.exit(areFlat ? 0 : 1);
    }

    private static boolean compare(Measure measure, Path parent) throws Exception {
        int size = measure.size();
        System.out.printf(Locale.ROOT, "%-54s %,12d %,31d%n", measure.name(), size, 10 * size);
        if (measure.warmsUp()) {
            take(measure, size, parent);
        }
        return take(measure, size, parent).printBeside(take(measure, 10 * size, parent));
    }

    private static Figures take(Measure measure, int size, Path parent) throws Exception {
        Path scratch = Files.createTempDirectory(parent, "millrace");
        try {
            Figures figures = new Figures();
            measure.work().at(size, scratch.resolve("store"), figures);
            return figures;
        } finally {
            IoUtil.delete(scratch.toFile(), false);
        }
    }
}
