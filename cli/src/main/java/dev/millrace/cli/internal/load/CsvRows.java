package dev.millrace.cli.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.internal.load.CsvLines.Line;
import dev.millrace.cli.internal.text.Cells;
import dev.millrace.cli.internal.text.FileFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a table whose header names the fields. An empty cell adds no field. Only an export's cells are decoded. */
final class CsvRows implements RowReader {
    /** What pandas calls the first column, which it writes with no name. */
    private static final String INDEX = "index";

    private final CsvLines lines;
    private final Line header;
    private final boolean exported;
    private final @Nullable StrayRows strays;
    private final List<byte[]> names = new ArrayList<>();
    private final int namedWidth;
    private final Consumer<String> remarks;

    /** A header on line 0 is the user's. If {@code wary}, a row that does not look like what its place says is refused. */
    CsvRows(CsvLines lines, Line header, boolean exported, boolean wary, Consumer<String> remarks) {
        this.remarks = remarks;
        this.lines = lines;
        this.header = header;
        this.exported = exported;
        strays = wary && !exported ? new StrayRows(header) : null;
        int width = 0;
        for (String name : header.cells()) {
            // Only export means the spaces around a name.
            String field = !exported ? name.strip() : name.equals(FileFormat.FIELD_CALLED_ID) ? "id" : name;
            names.add(bytesOf(field, header.number()));
            width = (exported ? name.isEmpty() : name.isBlank()) ? width : names.size();
        }
        namedWidth = width;
        if (header.number() > 1) {
            remarks.accept("Took line %d as the header, and skipped what is above it".formatted(header.number()));
        }
    }

    @Override
    public @Nullable Row next() {
        Line line = lines.next();
        // Files that were joined end to end repeat their header.
        while (line != null && line.repeats(header)) {
            remarks.accept("Skipped a row that repeats the columns' names");
            line = lines.next();
        }
        if (strays != null && line != null) {
            strays.check(line, lines.peek());
        }
        return line == null ? null : rowOf(line);
    }

    private Row rowOf(Line line) {
        List<String> cells = line.cells();
        if (cells.size() < namedWidth) {
            throw misfit(line, "has %d of the %d cells".formatted(cells.size(), namedWidth));
        }
        List<byte[]> items = new ArrayList<>();
        for (int column = exported ? 1 : 0; column < cells.size(); column++) {
            String cell = cells.get(column);
            boolean named = column < namedWidth && (exported || names.get(column).length > 0);
            boolean isHop = named && exported && header.cells().get(column).equals(FileFormat.HOP_COLUMN);
            if (isHop || (named ? cell.isEmpty() : cell.isBlank())) {
                continue;
            }
            if (!named && (column > 0 || header.cells().contains(INDEX))) {
                throw misfit(line, "has %s in column %d, which has no name".formatted(BadLine.quote(cell), column + 1));
            }
            if (!named) {
                remarks.accept("Stored the first column, which has no name, as '" + INDEX + "'");
            }
            items.add(named ? names.get(column) : INDEX.getBytes(UTF_8));
            items.add(bytesOf(cell, line.number()));
        }
        return new Row(line.number(), exported ? Row.parseId(cells.get(0).strip(), line.number()) : null, items);
    }

    private BadLine misfit(Line line, String problem) {
        return new BadLine(
                line.number(),
                header.number() == 0
                        ? "the row %s. Correct the row or --columns, or pass --delimiter.".formatted(problem)
                        : "the row %s (the header is on line %d). Correct the row, or pass --delimiter or --header-line."
                                .formatted(problem, header.number()));
    }

    private byte[] bytesOf(String cell, long line) {
        // A line break in a cell must not depend on which system saved the file.
        String text = cell.replace("\r\n", "\n");
        try {
            return exported ? Cells.decode(text) : text.getBytes(UTF_8);
        } catch (IllegalArgumentException e) {
            throw new BadLine(line, BadLine.quote(cell) + " is not valid Base64. Export the entry again.");
        }
    }
}
