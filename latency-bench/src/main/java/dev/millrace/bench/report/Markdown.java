package dev.millrace.bench.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Results as Markdown, ready to paste into a page. */
public final class Markdown {
    private Markdown() {}

    public static String of(Results results) {
        StringBuilder page = new StringBuilder();
        results.conditions().forEach((name, value) -> page.append("- %s: %s\n".formatted(name, value)));
        results.failures().forEach(failure -> page.append("- **Failed:** %s\n".formatted(failure)));
        if (!results.targets().isEmpty()) {
            page.append("\n### Targets\n\n");
            page.append(line(List.of("Measure", "Measured", "Must reach", "Aim for", "Verdict")));
            page.append("|---|--:|--:|--:|---|\n");
            results.targets().forEach(target -> page.append(line(cellsOf(target))));
        }
        results.tables().forEach(table -> page.append(of(table)));
        return page.toString();
    }

    private static String of(Table table) {
        Set<Measure> columns = EnumSet.noneOf(Measure.class);
        table.rows().values().forEach(row -> columns.addAll(row.rounds().keySet()));
        StringBuilder text = new StringBuilder("\n### " + table.title() + "\n\n");
        text.append(line("", columns.stream().map(Measure::label)));
        text.append("|---|").append("--:|".repeat(columns.size())).append('\n');
        table.rows()
                .forEach((name, row) ->
                        text.append(line(name, columns.stream().map(column -> number(row.figure(column))))));
        for (Placement placement : Placement.values()) {
            if (columns.contains(placement.slices) && !columns.contains(placement.p50)) {
                text.append("\nNo slice ran on %s cores.\n".formatted(placement));
            }
        }
        return text.toString();
    }

    private static List<String> cellsOf(Target target) {
        String side = target.lowerIsBetter() ? "<= " : ">= ";
        return List.of(
                target.what(),
                quantity("", target.measured(), target.unit()),
                quantity(side, target.must(), target.unit()),
                quantity(side, target.aim(), target.unit()),
                target.verdict());
    }

    private static String quantity(String prefix, double value, String unit) {
        return Double.isNaN(value) ? "" : prefix + number(value) + unit;
    }

    /** Three significant digits, or all of a larger number's whole part. */
    static String number(double value) {
        if (!Double.isFinite(value)) {
            return "";
        }
        return Math.abs(value) >= 100
                ? String.format(Locale.ROOT, "%,.0f", value)
                : BigDecimal.valueOf(value)
                        .round(new MathContext(3))
                        .stripTrailingZeros()
                        .toPlainString();
    }

    private static String line(String first, Stream<String> rest) {
        return line(Stream.concat(Stream.of(first), rest).toList());
    }

    private static String line(List<String> cells) {
        return cells.stream().collect(Collectors.joining(" | ", "| ", " |\n"));
    }
}
