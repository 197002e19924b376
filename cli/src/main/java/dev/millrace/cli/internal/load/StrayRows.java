package dev.millrace.cli.internal.load;

import dev.millrace.cli.internal.load.CsvLines.Line;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Refuses the rows that would silently be misread: data for a header, a header or a comment for data, units and totals. */
final class StrayRows {
    private static final Pattern NUMERIC = Pattern.compile("\\s*[-+]?\\d[-+\\d.,:/TZ ]*");
    private static final Pattern MISSING = Pattern.compile("(?i)\\s*(|-+|nan|n/?a|null|none)\\s*");
    private static final Pattern UNIT = Pattern.compile("\\s*(|-+|%|\\p{Sc}|\\(\\D+\\)|\\[\\D+])\\s*");
    private static final Pattern TOTAL = Pattern.compile("(?i)\\s*((grand |sub)?totals?|sum):?\\s*");

    private final Line header;
    private final Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private boolean first = true;

    StrayRows(Line header) {
        this.header = header;
        header.cells().stream()
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .forEach(names::add);
        if (header.number() > 0 && hasNumber(header)) {
            throw new BadLine(
                    header.number(),
                    "the header should name the fields, but has a number. If the file has no header, name its columns with --columns. Otherwise give --header-line the header's line.");
        }
    }

    void check(Line row, @Nullable Line below) {
        boolean inDoubt = first && (header.cells().get(0).startsWith("#") || (below != null && hasNumber(below)));
        refuseIf(
                first && row.cells().stream().allMatch(UNIT.asMatchPredicate()),
                row,
                "looks like a row of units. Remove it");
        refuseIf(CsvLines.isComment(row.cells().get(0)), row, "looks like a comment. Remove it");
        refuseIf(
                inDoubt && isWords(row),
                row,
                "has no number, so it looks like a header. If it is, remove what is above it");
        refuseIf(isAnotherHeader(row), row, "looks like the header of another table. Split the file there");
        refuseIf(
                below == null && TOTAL.matcher(row.firstFilled()).matches(),
                row,
                "looks like a row of totals. Remove it");
        first = false;
    }

    private boolean isAnotherHeader(Line row) {
        int found = 0;
        for (String cell : row.cells()) {
            found += names.contains(cell.strip()) ? 1 : 0;
        }
        return 2 * found > names.size() && !hasNumber(row);
    }

    private static boolean hasNumber(Line line) {
        return line.cells().stream().anyMatch(NUMERIC.asMatchPredicate());
    }

    private static boolean isWords(Line line) {
        return !hasNumber(line) && line.cells().stream().noneMatch(MISSING.asMatchPredicate());
    }

    private void refuseIf(boolean stray, Line row, String problem) {
        if (stray) {
            String otherwise = header.number() == 0
                    ? ", and leave --columns out if the file has a header."
                    : ". If it is data, pass --header-line %d.".formatted(header.number());
            throw new BadLine(row.number(), "this " + problem + otherwise);
        }
    }
}
