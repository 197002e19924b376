package dev.millrace.cli.internal.export;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.Entry;
import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.internal.text.ByteArrays;
import dev.millrace.internal.text.StoredValues;
import dev.millrace.internal.text.StoredValues.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * An entry as it is shown: the fields that the command adds, and then its own. It is valid as long as its view is.
 *
 * @param hopNs in a merge, the time since the entry before
 */
record Row(EntryView entry, @Nullable Name stream, @Nullable Name producer, OptionalLong hopNs) {
    private static final int STREAM = -1;
    private static final int PRODUCER = -2;
    private static final int NUMBER = -3;

    /** A field, as every row of one {@link #layout} has it. */
    record Cell(Name name, int index, Kind kind, int scale) {}

    long layout() {
        return 2 * ((StoredValues) entry).shapeId() + (producer == null ? 0 : 1);
    }

    List<Cell> cells() {
        List<Cell> cells = new ArrayList<>();
        if (stream != null) {
            cells.add(new Cell(Name.of("@stream"), STREAM, Kind.TEXT, 0));
        }
        if (producer != null) {
            cells.add(new Cell(Name.of("@producer"), PRODUCER, Kind.TEXT, 0));
            cells.add(new Cell(Name.of("@number"), NUMBER, Kind.NUMBER, 0));
        }
        StoredValues values = (StoredValues) entry;
        for (int index = 0; index < entry.fieldCount(); index++) {
            cells.add(new Cell(
                    Name.of(ByteArrays.copyOf(entry.name(index))), index, values.kindOf(index), values.scaleOf(index)));
        }
        return cells;
    }

    byte[] textOf(Cell cell) {
        return switch (cell.index) {
            case STREAM -> Objects.requireNonNull(stream).toBytes();
            case PRODUCER -> Objects.requireNonNull(producer).toBytes();
            case NUMBER -> Long.toString(bitsOf(cell)).getBytes(US_ASCII);
            default -> ByteArrays.copyOf(entry.value(cell.index));
        };
    }

    long bitsOf(Cell cell) {
        return cell.index == NUMBER ? entry.producerNumber() : ((StoredValues) entry).bitsOf(cell.index);
    }

    Entry toEntry() {
        if (stream == null && producer == null) {
            return entry.toEntry();
        }
        List<byte[]> items = new ArrayList<>();
        cells().forEach(cell -> items.addAll(List.of(cell.name.toBytes(), textOf(cell))));
        return new Entry(entry.id(), Fields.ofBytes(items));
    }
}
