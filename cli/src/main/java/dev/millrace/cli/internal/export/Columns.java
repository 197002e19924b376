package dev.millrace.cli.internal.export;

import dev.millrace.Name;
import dev.millrace.cli.internal.export.Row.Cell;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.internal.text.Units;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A table's columns, which a first walk finds: one for each field name, and another each time that a name repeats in an entry. */
final class Columns {
    private static final int MOST_LAYOUTS = 256;

    private record Column(Name name, int occurrence) {}

    private final Map<Column, Integer> positions = new LinkedHashMap<>();
    private final Long2ObjectHashMap<@Nullable Cell[]> layouts = new Long2ObjectHashMap<>();
    private final int most;
    private boolean isFixed;

    Columns(int most) {
        this.most = most;
    }

    /** For the second walk, which meets an entry that the first did not if a stream is replaced meanwhile. */
    static void requireSurveyed(boolean fits) {
        if (!fits) {
            throw new Failure("The entries changed while they were being exported. Export them again.");
        }
    }

    /** Ends the first walk, and returns the columns' names. */
    List<Name> fix() {
        isFixed = true;
        layouts.clear();
        return positions.keySet().stream().map(Column::name).toList();
    }

    /** What the row has for each column, or null. */
    @Nullable
    Cell[] cellsOf(Row row) {
        @Nullable Cell[] cells = layouts.get(row.layout());
        if (cells == null) {
            if (layouts.size() == MOST_LAYOUTS) {
                layouts.clear();
            }
            cells = place(row.cells());
            layouts.put(row.layout(), cells);
        }
        return cells;
    }

    private @Nullable Cell[] place(List<Cell> cells) {
        Map<Name, Integer> seen = new HashMap<>();
        Map<Integer, Cell> placed = new HashMap<>();
        for (Cell cell : cells) {
            Column column = new Column(cell.name(), seen.merge(cell.name(), 1, Integer::sum));
            placed.put(positions.computeIfAbsent(column, absent -> nextPosition()), cell);
        }
        @Nullable Cell[] row = new Cell[positions.size()];
        placed.forEach((position, cell) -> row[position] = cell);
        return row;
    }

    private int nextPosition() {
        requireSurveyed(!isFixed);
        if (positions.size() == most) {
            throw new Failure("These entries need more than %s columns. Choose a --type, or export them as JSON Lines."
                    .formatted(Units.count(most)));
        }
        return positions.size();
    }
}
