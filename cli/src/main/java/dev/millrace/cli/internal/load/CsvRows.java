package dev.millrace.cli.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.internal.load.CsvLines.Line;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.text.Cells;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table whose header names the fields. An empty cell adds no field. If the first column named "id" holds entry
 * IDs, the file is taken for an export and its cells are decoded; otherwise every cell is taken as it stands.
 */
final class CsvRows implements RowReader {
    private final CsvLines lines;
    private final @Nullable StrayRows strays;
    private final Line header;
    private final int idColumn;

    /** With {@code columns} the file has no header. If {@code wary}, a row that does not look like what its place says is refused. */
    CsvRows(Reader in, CsvLayout layout, @Nullable List<String> columns, boolean wary, int maxEntryBytes)
            throws IOException {
        lines = new CsvLines(in, layout.delimiter(), layout.headerLine(), layout.padded(), maxEntryBytes);
        header = columns != null
                ? new Line(0, columns)
                : Objects.requireNonNullElse(lines.next(), new Line(1, List.of()));
        if (columns != null && columns.stream().anyMatch(String::isBlank)) {
            throw new Failure("--columns needs a name for every column.");
        }
        idColumn = header.cells().stream()
                .map(name -> name.strip().toLowerCase(Locale.ROOT))
                .toList()
                .indexOf("id");
        strays = wary ? new StrayRows(header, idColumn >= 0) : null;
    }

    @Override
    public @Nullable Row next() {
        Line line = lines.next();
        // Files that were joined end to end repeat their header.
        while (line != null && idColumn >= 0 && line.cells().equals(header.cells())) {
            line = lines.next();
        }
        if (line == null) {
            if (strays != null) {
                strays.checkLast();
            }
            return null;
        }
        List<String> cells = line.cells();
        if (cells.size() < namedWidth()) {
            throw misfit(
                    line,
                    (header.number() == 0 ? "has %d of the %d cells" : "has %d of the header's %d cells")
                            .formatted(cells.size(), namedWidth()));
        }
        boolean exported = idColumn >= 0 && Row.isId(cells.get(idColumn));
        if (strays != null && !exported) {
            strays.check(line);
        }
        // Only export itself means the spaces around a name.
        boolean exactNames = exported && header.cells().get(0).equals("id");
        List<byte[]> items = new ArrayList<>();
        for (int column = 0; column < cells.size(); column++) {
            String name = column < header.cells().size() ? header.cells().get(column) : "";
            if (name.isEmpty() && !cells.get(column).isBlank()) {
                throw misfit(
                        line,
                        "has %s in column %d, which has no name"
                                .formatted(BadLine.quote(cells.get(column)), column + 1));
            }
            if (!name.isEmpty() && !cells.get(column).isEmpty() && !(exported && column == idColumn)) {
                items.add(bytesOf(exactNames ? name : name.strip(), exported, header.number()));
                items.add(bytesOf(cells.get(column), exported, line.number()));
            }
        }
        return new Row(line.number(), exported ? Row.parseId(cells.get(idColumn), line.number()) : null, items);
    }

    @Override
    public Optional<String> remark() {
        if (header.number() > 0 && idColumn < 0 && StrayRows.looksLikeData(header)) {
            return Optional.of(
                    "Took line %d as the header, though it looks like data. For a file with no header, pass --columns."
                            .formatted(header.number()));
        }
        return header.number() <= 1
                ? Optional.empty()
                : Optional.of("Took line %d as the header, and skipped what is above it.".formatted(header.number()));
    }

    private int namedWidth() {
        int width = header.cells().size();
        while (header.cells().get(width - 1).isEmpty()) {
            width--;
        }
        return width;
    }

    private BadLine misfit(Line line, String problem) {
        if (header.number() == 0) {
            return new BadLine(
                    line.number(), "the row %s. Correct the row or --columns, or pass --delimiter.".formatted(problem));
        }
        return new BadLine(
                line.number(),
                "the row %s (the header is on line %d). Correct the row, or pass --delimiter or --header-line."
                        .formatted(problem, header.number()));
    }

    private static byte[] bytesOf(String cell, boolean exported, long line) {
        // A line break in a cell must not depend on which system saved the file.
        String text = Input.requireText(cell, line).replace("\r\n", "\n");
        try {
            return exported ? Cells.decode(text) : text.getBytes(UTF_8);
        } catch (IllegalArgumentException e) {
            throw new BadLine(line, BadLine.quote(cell) + " is not valid Base64. Export the entry again.");
        }
    }
}
