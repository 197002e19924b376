package dev.millrace.cli.internal.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.internal.export.Row.Cell;
import dev.millrace.cli.internal.text.Cells;
import dev.millrace.cli.internal.text.FileFormat;
import dev.millrace.internal.text.StoredValues.Kind;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.agrona.ExpandableArrayBuffer;
import org.apache.commons.csv.CSVFormat;

/** A line for each entry: its ID, and then its {@link Columns}. */
final class CsvWriter implements RowWriter {
    /** What a spreadsheet can open, less the ID's column. */
    private static final int MAX_COLUMNS = 16_383;

    private final Columns columns = new Columns(MAX_COLUMNS);
    private final ExpandableArrayBuffer line = new ExpandableArrayBuffer();
    private final boolean merges;
    private final OutputStream out;

    /** Walks the entries once to find the columns, and writes the header. */
    CsvWriter(Consumer<Walk.Visitor> survey, boolean merges, OutputStream out) throws IOException {
        this.merges = merges;
        this.out = out;
        survey.accept(columns::cellsOf);
        Stream<String> names = columns.fix().stream()
                .map(name -> Cells.encode(name.toBytes()))
                .map(name -> name.equals("id") ? FileFormat.FIELD_CALLED_ID : name);
        // Import knows an export by these needless quotes, which any other reader of CSV drops.
        String header = CSVFormat.RFC4180
                .format(Stream.concat(Stream.of("id"), names).toArray())
                .replaceFirst("id", "\"id\"");
        out.write((header + (merges ? "," + FileFormat.HOP_COLUMN : "") + "\r\n").getBytes(UTF_8));
    }

    @Override
    public void visit(Row row) throws IOException {
        int length = line.putStringWithoutLengthAscii(0, row.entry().id().toString());
        for (Cell cell : columns.cellsOf(row)) {
            line.putByte(length++, (byte) ',');
            if (cell != null) {
                byte[] text = row.textOf(cell);
                byte[] shown = cell.kind() == Kind.NUMBER || cell.kind() == Kind.TIME || Cells.isPlain(text)
                        ? text
                        : escape(text);
                line.putBytes(length, shown);
                length += shown.length;
            }
        }
        String hop = row.hopNs().isPresent() ? "," + row.hopNs().getAsLong() : merges ? "," : "";
        length += line.putStringWithoutLengthAscii(length, hop);
        length += line.putStringWithoutLengthAscii(length, "\r\n");
        out.write(line.byteArray(), 0, length);
    }

    private static byte[] escape(byte[] text) throws IOException {
        StringBuilder cell = new StringBuilder();
        CSVFormat.RFC4180.print(Cells.encode(text), cell, true);
        return cell.toString().getBytes(UTF_8);
    }

    @Override
    public void close() throws IOException {
        out.flush();
    }
}
