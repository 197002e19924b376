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
    }

    private final BoundedReader text;
    private final CSVParser parser;
    private final Iterator<CSVRecord> records;
    private long skipped;

    /** Starts at {@code firstLine}. What is above it need not be CSV. */
    CsvLines(Reader in, char delimiter, long firstLine, boolean padded, int maxEntryBytes) throws IOException {
        BufferedReader lines = new BufferedReader(in);
        for (long line = 1; line < firstLine && lines.readLine() != null; line++) {
            skipped++;
        }
        text = new BoundedReader(lines, (long) CHARS_PER_BYTE * maxEntryBytes);
        parser = CSVFormat.RFC4180
                .builder()
                .setDelimiter(delimiter)
                .setIgnoreSurroundingSpaces(padded)
                .get()
                .parse(text);
        records = parser.iterator();
    }

    @Nullable
    Line next() {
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
