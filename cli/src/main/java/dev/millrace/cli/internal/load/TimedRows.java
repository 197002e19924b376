package dev.millrace.cli.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives each row its own time as its ID. Rows in one millisecond count up from 0. */
final class TimedRows implements RowReader {
    private final RowReader rows;
    private final Name column;
    private final byte[] columnBytes;
    private final RowTimes times;
    private final boolean allowsLate;
    private Instant latest = Instant.EPOCH;
    private StreamId lastId = StreamId.MIN;
    private long late;

    TimedRows(RowReader rows, Name column, RowTimes times, boolean allowsLate) {
        this.rows = rows;
        this.column = column;
        this.columnBytes = column.toBytes();
        this.times = times;
        this.allowsLate = allowsLate;
    }

    @Override
    public @Nullable Row next() throws IOException {
        Row row = rows.next();
        if (row == null) {
            return null;
        }
        String text = textIn(row);
        Instant time;
        try {
            time = times.parse(text);
        } catch (IllegalArgumentException e) {
            throw new BadLine(row.line(), "%s %s.".formatted(BadLine.quote(text), e.getMessage()));
        }
        if (time.isBefore(latest) && !allowsLate) {
            throw new BadLine(
                    row.line(),
                    "the time goes backwards, from %s to %s. Sort the file, or pass --allow-late to give such a row the next ID."
                            .formatted(latest, time));
        }
        late += time.isBefore(latest) ? 1 : 0;
        latest = time.isAfter(latest) ? time : latest;
        lastId = time.toEpochMilli() > lastId.millis() ? new StreamId(time.toEpochMilli(), 0) : lastId.next();
        return new Row(row.line(), lastId, row.items());
    }

    private String textIn(Row row) {
        String found = null;
        for (int index = 0; index < row.items().size(); index += 2) {
            if (Arrays.equals(row.items().get(index), columnBytes)) {
                if (found != null) {
                    throw new BadLine(row.line(), "the row has two columns '%s'. Rename one.".formatted(column));
                }
                found = new String(row.items().get(index + 1), UTF_8).strip();
            }
        }
        if (found == null) {
            String names = IntStream.range(0, row.items().size() / 2)
                    .mapToObj(index -> Name.of(row.items().get(2 * index)).toString())
                    .collect(Collectors.joining(", "));
            throw new BadLine(
                    row.line(),
                    "the row has no '%s', only %s. Give it a time, or correct --id-from."
                            .formatted(column, BadLine.quote(names)));
        }
        return found;
    }

    @Override
    public Optional<String> remark() {
        return Stream.concat(
                        rows.remark().stream(),
                        Stream.of("Late rows, whose IDs are after their times: %s.".formatted(Units.count(late)))
                                .filter(remark -> late > 0))
                .reduce((first, second) -> first + " " + second);
    }
}
