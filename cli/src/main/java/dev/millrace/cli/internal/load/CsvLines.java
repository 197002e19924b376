package dev.millrace.cli.internal.load;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/** Splits CSV into its rows that are not blank, each with the line on which it starts. */
final class CsvLines {
    /** A quote is written twice. */
    private static final int CHARS_PER_BYTE = 2;

    record Line(long number, List<String> cells) {
        long filled() {
            return cells.stream().filter(cell -> !cell.isBlank()).count();
        }

        String firstFilled() {
            return cells.stream().filter(cell -> !cell.isBlank()).findFirst().orElse("");
        }

        boolean isSplit() {
            return cells.size() > 1;
        }

        /** The header of an index and one column also fills one cell. */
        boolean isTitle() {
            return filled() == 1 && !(cells.size() == 2 && cells.get(0).isEmpty());
        }

        /** In files that were joined end to end, a byte-order mark can stand before the first name and its quotes. */
        boolean repeats(Line header) {
            for (int i = 0; i < cells.size() && cells.size() == header.cells.size(); i++) {
                String cell =
                        cells.get(i).startsWith("\ufeff") ? cells.get(i).replaceAll("[\ufeff\"]", "") : cells.get(i);
                if (!cell.strip().equals(header.cells.get(i).strip())) {
                    return false;
                }
            }
            return cells.size() == header.cells.size();
        }
    }

    private final CheckedReader text;
    private final CSVParser parser;
    private final Iterator<CSVRecord> records;
    private long skipped;
    private @Nullable Line ahead;

    /** Starts at {@code firstLine}. What is above it need not be CSV. */
    CsvLines(Reader in, char delimiter, long firstLine, boolean padded, int maxEntryBytes) throws IOException {
        text = new CheckedReader(in, (long) CHARS_PER_BYTE * maxEntryBytes, delimiter);
        BufferedReader lines = new BufferedReader(text);
        while (skipped + 1 < firstLine && lines.readLine() != null) {
            text.startRow(++skipped + 1);
        }
        parser = CSVFormat.RFC4180
                .builder()
                .setDelimiter(delimiter)
                .setIgnoreSurroundingSpaces(padded)
                .get()
                .parse(lines);
        records = parser.iterator();
    }

    /** A name may start with '#' too, as "#RIC" does, but no space follows it. */
    static boolean isComment(String text) {
        return text.startsWith("# ") || text.startsWith("##") || text.startsWith("// ");
    }

    @Nullable
    Line peek() {
        ahead = next();
        return ahead;
    }

    @Nullable
    Line next() {
        Line line = ahead != null ? ahead : read();
        ahead = null;
        return line;
    }

    private @Nullable Line read() {
        while (true) {
            long number = skipped + parser.getCurrentLineNumber() + 1;
            text.startRow(number);
            if (!hasNext(number)) {
                return null;
            }
            Line line = new Line(number, Arrays.asList(records.next().values()));
            for (String cell : line.cells()) {
                if (!cell.isBlank()) {
                    return line;
                }
            }
        }
    }

    private boolean hasNext(long number) {
        try {
            return records.hasNext();
        } catch (UncheckedIOException e) {
            if (e.getCause() instanceof CSVException) {
                throw new BadLine(
                        number,
                        "a quoted cell is not closed, or has text after its closing quote. Write a quote inside a cell twice.");
            }
            throw e;
        }
    }
}
