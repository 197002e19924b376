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
import org.jspecify.annotations.Nullable;

/**
 * A CSV file's layout, as the user gave it or as its first rows show.
 *
 * @param firstLine that of the header, or of the first row if there is none
 * @param padded whether that line has a space after every delimiter, so that spaces around cells are not data
 */
record CsvLayout(char delimiter, long firstLine, boolean padded) {
    private static final String DELIMITERS = ",;\t|";
    private static final Pattern EXCEL_HINT = Pattern.compile("\"?sep=(.)\"?\\R", Pattern.CASE_INSENSITIVE);
    private static final int SAMPLE_ROWS = 100;

    /** The first rows as one delimiter splits them. */
    private record Reading(char delimiter, List<Line> rows) {
        /** How many rows have the most common number of cells; 0 if the delimiter splits hardly any. */
        long support() {
            Map<Integer, Long> counts = rows.stream()
                    .filter(Line::isSplit)
                    .collect(Collectors.groupingBy(row -> row.cells().size(), Collectors.counting()));
            long split = rows.stream().filter(Line::isSplit).count();
            return 3 * split <= rows.size() && split < 2
                    ? 0
                    : counts.values().stream().max(Long::compare).orElse(0L);
        }

        long splitFrom(long line) {
            return rows.stream()
                    .dropWhile(row -> row.number() < line)
                    .takeWhile(Line::isSplit)
                    .count();
        }

        /** A title fills one cell, or a few cells with a blank row between it and the table. */
        long headerLine(long otherwise) {
            long fullest = rows.stream().mapToLong(Line::filled).max().orElse(0);
            int header = 0;
            while (fullest > 1 && support() > 0 && rows.get(header).isTitle()) {
                header++;
            }
            for (int i = header; i + 1 < rows.size() && rows.get(i).filled() < Math.min(3, fullest); i++) {
                Line below = rows.get(i + 1);
                if (below.number() > rows.get(i).number() + 1
                        && below.filled() == fullest
                        && !rows.get(i).cells().get(0).isEmpty()) {
                    return below.number();
                }
            }
            return rows.isEmpty() ? otherwise : rows.get(header).number();
        }
    }

    /** {@code sample} is the start of the file. */
    static CsvLayout detect(String sample, @Nullable Character delimiter, @Nullable Long headerLine, boolean hasHeader)
            throws IOException {
        Matcher hint = EXCEL_HINT.matcher(sample);
        boolean hinted = hint.lookingAt();
        String candidates = delimiter != null ? delimiter.toString() : hinted ? hint.group(1) : DELIMITERS;
        long preamble = sample.lines()
                .skip(hinted ? 1 : 0)
                .takeWhile(line -> line.isBlank() || CsvLines.isComment(line))
                .count();
        long start = headerLine != null ? headerLine : preamble + (hinted ? 2 : 1);

        List<Reading> readings = new ArrayList<>();
        for (int i = 0; i < candidates.length(); i++) {
            readings.add(read(sample, candidates.charAt(i), start));
        }
        readings.sort(Comparator.comparingLong(Reading::support).reversed());
        Reading best = readings.get(0);
        long line = headerLine == null && hasHeader ? best.headerLine(start) : start;
        String first = sample.lines().skip(line - 1).findFirst().orElse("");
        for (Reading rival : readings.subList(1, readings.size())) {
            if (rival.splitFrom(line) >= Math.max(1, best.splitFrom(line))) {
                throw new BadLine(
                        line,
                        "both %s and %s split %s and the rows below. Give --delimiter the one that separates the columns."
                                .formatted(nameOf(best.delimiter), nameOf(rival.delimiter), BadLine.quote(first)));
            }
        }
        if (readings.size() > 1
                && best.support() == 0
                && hasHeader
                && first.strip().matches(".*[ :].*")) {
            throw new BadLine(
                    line,
                    "%s does not look like a table's header. If it is one, pass --delimiter, or --delimiter , for a single column."
                            .formatted(BadLine.quote(first)));
        }
        String[] names = first.split(Pattern.quote(String.valueOf(best.delimiter)), -1);
        return new CsvLayout(
                best.delimiter,
                line,
                names.length > 1 && Arrays.stream(names).skip(1).allMatch(name -> name.startsWith(" ")));
    }

    private static String nameOf(char delimiter) {
        return delimiter == '\t' ? "'tab'" : "'" + delimiter + "'";
    }

    private static Reading read(String sample, char delimiter, long firstLine) throws IOException {
        CsvLines lines = new CsvLines(new StringReader(sample), delimiter, firstLine, true, sample.length());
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
