package dev.millrace.cli.internal.load;

import dev.millrace.cli.internal.load.CsvLines.Line;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * A CSV file's layout, as the user gave it or as its first rows show.
 *
 * @param padded whether the header has a space after every delimiter, so that spaces around cells are not data
 */
record CsvLayout(char delimiter, long headerLine, boolean padded) {
    private static final String DELIMITERS = ",;\t|";
    private static final Pattern EXCEL_HINT = Pattern.compile("\"?sep=(.)\"?\\R", Pattern.CASE_INSENSITIVE);
    private static final int SAMPLE_CHARS = 1 << 20;
    private static final int SAMPLE_ROWS = 100;

    /** The first rows as one delimiter splits them. */
    private record Reading(char delimiter, List<Line> rows) {
        /** The most common number of cells, preferring rows that the delimiter splits at all. */
        int width() {
            Map<Integer, Long> counts = rows.stream()
                    .filter(row -> row.cells().size() > 1)
                    .collect(Collectors.groupingBy(row -> row.cells().size(), Collectors.counting()));
            return counts.keySet().stream()
                    .max(Comparator.<Integer, Long>comparing(size -> counts.getOrDefault(size, 0L))
                            .thenComparing(size -> size))
                    .orElse(1);
        }

        /** How many rows have that width; 0 if the delimiter splits no more than a third of them. */
        long support() {
            int width = width();
            long split = rows.stream().filter(row -> row.cells().size() > 1).count();
            return 3 * split <= rows.size() && split < 2
                    ? 0
                    : rows.stream()
                            .filter(row -> width > 1 && row.cells().size() == width)
                            .count();
        }

        /** A title fills one cell, or a few cells with a blank row between it and the table. */
        long headerLine() {
            long fullest = rows.stream().mapToLong(Line::filled).max().orElse(0);
            int header = 0;
            while (fullest > 1 && support() > 0 && rows.get(header).filled() == 1) {
                header++;
            }
            for (int i = header;
                    i + 1 < rows.size()
                            && rows.get(i).filled() <= 2
                            && rows.get(i).filled() < fullest;
                    i++) {
                Line below = rows.get(i + 1);
                if (below.number() > rows.get(i).number() + 1 && below.filled() == fullest) {
                    return below.number();
                }
            }
            return rows.isEmpty() ? 1 : rows.get(header).number();
        }
    }

    static CsvLayout detect(Input input, @Nullable Character delimiter, @Nullable Long headerLine) throws IOException {
        char[] buffer = new char[SAMPLE_CHARS];
        String sample = new String(buffer, 0, IOUtils.read(input.read(), buffer));
        Matcher hint = EXCEL_HINT.matcher(sample);
        boolean hinted = hint.lookingAt();
        String candidates = delimiter != null ? delimiter.toString() : hinted ? hint.group(1) : DELIMITERS;
        long firstLine = headerLine != null ? headerLine : hinted ? 2 : 1;

        List<Reading> readings = new ArrayList<>();
        for (int i = 0; i < candidates.length(); i++) {
            readings.add(read(sample, candidates.charAt(i), firstLine));
        }
        // The sort is stable, so a tie goes to the comma.
        readings.sort(Comparator.comparingLong(Reading::support)
                .thenComparingInt(each -> each.support() == 0 ? 0 : each.width())
                .reversed());
        Reading best = readings.get(0);
        long line = headerLine != null ? headerLine : Math.max(firstLine, best.headerLine());
        String header = sample.lines().skip(line - 1).findFirst().orElse("");
        String[] names = header.split(Pattern.quote(String.valueOf(best.delimiter)), -1);
        return new CsvLayout(
                best.delimiter,
                line,
                names.length > 1 && Arrays.stream(names).skip(1).allMatch(name -> name.startsWith(" ")));
    }

    private static Reading read(String sample, char delimiter, long firstLine) throws IOException {
        CsvLines lines = new CsvLines(new StringReader(sample), delimiter, firstLine, true, SAMPLE_CHARS);
        List<Line> rows = new ArrayList<>();
        try {
            for (Line row = lines.next(); row != null && rows.size() < SAMPLE_ROWS; row = lines.next()) {
                rows.add(row);
            }
            return new Reading(delimiter, rows);
        } catch (BadLine wrongDelimiterOrCutShort) {
            return new Reading(delimiter, rows);
        }
    }
}
