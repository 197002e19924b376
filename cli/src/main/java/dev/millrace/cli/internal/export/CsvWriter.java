package dev.millrace.cli.internal.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.text.Cells;
import dev.millrace.cli.internal.text.FileFormat;
import dev.millrace.internal.text.Units;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;

/** A row for each entry: its ID, then a column for each field name. A name that repeats in an entry repeats as a column. */
final class CsvWriter implements EntryWriter {
    /** What a spreadsheet can open, less the ID's column. */
    private static final int MAX_COLUMNS = 16_383;

    private record Column(Name name, int occurrence) {}

    private final Map<Column, Integer> positions = new LinkedHashMap<>();
    private final CSVPrinter csv;
    private final boolean merges;

    /** Walks the entries once to find the columns, and writes the header. */
    CsvWriter(Function<Walk.Visitor, Walk> walks, boolean merges, OutputStream out) throws IOException {
        this.merges = merges;
        try (Walk walk = walks.apply((entry, hopNs) -> columnsOf(entry.fields()).forEach(this::addColumn))) {
            walk.run();
        }
        Writer text = new BufferedWriter(new OutputStreamWriter(out, UTF_8));
        // Import knows an export by these needless quotes, which any other reader of CSV drops.
        String header = CSVFormat.RFC4180.format(Stream.concat(
                        Stream.of("id"), positions.keySet().stream().map(column -> Cells.encode(column.name.toBytes())))
                .toArray());
        text.write(header.replaceFirst("id", "\"id\"") + (merges ? "," + FileFormat.HOP_COLUMN : "") + "\r\n");
        csv = new CSVPrinter(text, CSVFormat.RFC4180);
    }

    @Override
    public void write(Entry entry, OptionalLong hopNs) throws IOException {
        List<String> row = new ArrayList<>(Collections.nCopies(1 + positions.size(), ""));
        row.set(0, entry.id().toString());
        int index = 0;
        for (Column column : columnsOf(entry.fields())) {
            row.set(
                    Objects.requireNonNull(positions.get(column)),
                    Cells.encode(entry.fields().value(index++)));
        }
        if (merges) {
            row.add(hopNs.isPresent() ? Long.toString(hopNs.getAsLong()) : "");
        }
        csv.printRecord(row);
    }

    @Override
    public void flush() throws IOException {
        csv.flush();
    }

    private void addColumn(Column column) {
        positions.putIfAbsent(column, positions.size() + 1);
        if (positions.size() > MAX_COLUMNS) {
            throw new Failure("These entries need more than %s columns. Export them as JSON Lines."
                    .formatted(Units.count(MAX_COLUMNS)));
        }
    }

    private static List<Column> columnsOf(Fields fields) {
        Map<Name, Integer> seen = new HashMap<>();
        List<Column> columns = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
            Name name = Name.of(fields.name(i));
            columns.add(new Column(name, seen.merge(name, 1, Integer::sum)));
        }
        return columns;
    }
}
