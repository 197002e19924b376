package dev.millrace.cli.internal.load;

import dev.millrace.cli.internal.load.CsvLines.Line;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Refuses the rows that a spreadsheet's table often has, and that would silently be misread: data for a header, units and totals. */
final class StrayRows {
    private static final Pattern NUMERIC = Pattern.compile("[-+]?\\d[-\\d.,:/TZ ]*");
    private static final Pattern UNIT = Pattern.compile("\\s*(|-|%|\\p{Sc}|\\(\\D+\\)|\\[\\D+])\\s*");
    private static final Pattern TOTAL =
            Pattern.compile("\\s*((grand |sub)?totals?|sum):?\\s*", Pattern.CASE_INSENSITIVE);

    private final Line header;
    private @Nullable Line latest;
    private long first;

    StrayRows(Line header, boolean hasIdColumn) {
        this.header = header;
        if (!hasIdColumn && header.number() > 0 && looksLikeData(header)) {
            throw new BadLine(
                    header.number(),
                    "the header should name the fields, but has a number. If the file has no header, name its columns, as in --columns time,price,size. Only if those really are the names, pass --header-line %d."
                            .formatted(header.number()));
        }
    }

    static boolean looksLikeData(Line line) {
        return line.cells().stream().anyMatch(NUMERIC.asMatchPredicate());
    }

    void check(Line row) {
        if (header.number() == 0
                && row.cells().stream().map(String::strip).toList().equals(header.cells())) {
            throw new BadLine(
                    row.number(),
                    "this row has the names in --columns, so the file has a header. Leave --columns out.");
        }
        if (header.number() == 0
                && latest != null
                && latest.number() == first
                && !looksLikeData(latest)
                && looksLikeData(row)) {
            throw new BadLine(
                    latest.number(),
                    "this row has no number, unlike the next, so it looks like a header. Remove it, or leave --columns out.");
        }
        first = latest == null ? row.number() : first;
        if (latest == null && row.cells().stream().allMatch(UNIT.asMatchPredicate())) {
            throw refusal(row, "this looks like a row of units. Remove it");
        }
        latest = row;
    }

    void checkLast() {
        if (latest != null
                && latest.cells().stream()
                        .filter(cell -> !cell.isBlank())
                        .limit(1)
                        .anyMatch(TOTAL.asMatchPredicate())) {
            throw refusal(latest, "this looks like a row of totals. Remove it");
        }
    }

    private BadLine refusal(Line row, String problem) {
        return new BadLine(
                row.number(),
                header.number() == 0
                        ? problem + "."
                        : "%s, or pass --header-line %d to take the table as it stands."
                                .formatted(problem, header.number()));
    }
}
