package dev.millrace.cli.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.StreamId;
import dev.millrace.cli.internal.shell.ArgumentBytes;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gives each row its own time as its ID. Rows that share a time count up from it. */
final class TimedRows implements RowReader {
    /** What becomes of a row whose time goes backwards. */
    enum Late {
        REFUSED,
        ALLOWED,
        SORTED
    }

    private record Timed(Row row, Instant time) {}

    private static final Duration OVERNIGHT = Duration.ofHours(6);
    private static final int NANOS_PER_MILLI = 1_000_000;
    private static final int HEAP_PER_ROW = 160;
    private static final int HEAP_PER_ITEM = 32;

    private final RowReader rows;
    private final String columns;
    private final Map<String, byte[]> nameBytes = new HashMap<>();
    private final RowTimes times;
    private final Late policy;
    private final Consumer<String> remarks;
    private @Nullable Iterator<Timed> sorted;
    private @Nullable BadLine doubt;
    private boolean certain;
    private Instant latest = Instant.EPOCH;
    private StreamId lastId = StreamId.MIN;

    TimedRows(RowReader rows, String columns, RowTimes times, Late policy, Consumer<String> remarks) {
        this.remarks = remarks;
        this.rows = rows;
        this.columns = columns;
        this.times = times;
        this.policy = policy;
    }

    @Override
    public @Nullable Row next() throws IOException {
        if (policy == Late.SORTED && sorted == null) {
            sorted = sortAll().iterator();
        }
        Timed next = sorted == null ? read() : sorted.hasNext() ? sorted.next() : null;
        if (next == null) {
            return null;
        }
        if (!next.time.isBefore(latest)) {
            latest = next.time;
        } else if (policy == Late.ALLOWED) {
            remarks.accept("Gave a late row an ID after its time");
        } else {
            // Sorting would put the hours after midnight on the day before.
            boolean overnight =
                    times.date() != null && next.time.plus(OVERNIGHT).isBefore(latest);
            throw new BadLine(
                    next.row.line(),
                    "the time goes backwards, from %s to %s. %s."
                            .formatted(
                                    latest,
                                    next.time,
                                    overnight
                                            ? "If a new day starts here, split the file, and import each day with its own date"
                                            : "If both are right, pass --sort"));
        }
        StreamId id =
                new StreamId(next.time.toEpochMilli(), next.time.get(ChronoField.NANO_OF_SECOND) % NANOS_PER_MILLI);
        lastId = id.compareTo(lastId) > 0 ? id : lastId.next();
        return new Row(next.row.line(), lastId, next.row.items());
    }

    private @Nullable Timed read() throws IOException {
        Row row = rows.next();
        if (row == null) {
            if (doubt != null && !certain) {
                throw doubt;
            }
            return null;
        }
        String text = textIn(row);
        try {
            Instant time = times.parse(text);
            String other = certain ? null : times.doubt(text, time).orElse(null);
            certain = other == null;
            if (other != null && doubt == null) {
                doubt = new BadLine(row.line(), "%s %s.".formatted(BadLine.quote(text), other));
            }
            return new Timed(row, time);
        } catch (IllegalArgumentException e) {
            throw new BadLine(row.line(), "%s %s.".formatted(BadLine.quote(text), e.getMessage()));
        }
    }

    private List<Timed> sortAll() throws IOException {
        long limitBytes = Runtime.getRuntime().maxMemory() / 2;
        List<Timed> all = new ArrayList<>();
        long bytes = 0;
        boolean rises = false;
        for (Timed next = read(); next != null; next = read()) {
            rises |= !all.isEmpty() && next.time.isAfter(all.get(all.size() - 1).time);
            all.add(next);
            bytes += HEAP_PER_ROW
                    + next.row.items().stream()
                            .mapToLong(item -> HEAP_PER_ITEM + item.length)
                            .sum();
            if (bytes > limitBytes) {
                throw new BadLine(
                        next.row.line(),
                        "the rows up to here fill the %s that --sort may use, which is half the heap. Sort the file first, or raise -Xmx in MILLRACE_JAVA_OPTS."
                                .formatted(Units.size(limitBytes)));
            }
        }
        // In a file that has the newest first, so have the rows that share a time.
        if (!rises && !all.isEmpty() && all.get(0).time.isAfter(all.get(all.size() - 1).time)) {
            Collections.reverse(all);
        }
        all.sort(Comparator.comparing(Timed::time));
        return all;
    }

    /** A comma separates two columns' names, unless one column has it in its own. */
    private String textIn(Row row) {
        String whole = find(row, columns);
        if (whole != null) {
            return whole;
        }
        List<String> parts = new ArrayList<>();
        for (String column : columns.split(",", 2)) {
            String part = find(row, column.strip());
            if (part == null) {
                String names = IntStream.range(0, row.items().size() / 2)
                        .mapToObj(index -> new String(row.items().get(2 * index), UTF_8))
                        .collect(Collectors.joining(", "));
                throw new BadLine(
                        row.line(),
                        "the row has no %s, only %s. Give it a time, or correct --id-from."
                                .formatted(BadLine.quote(column), BadLine.quote(names)));
            }
            parts.add(part);
        }
        return String.join(" ", parts);
    }

    private @Nullable String find(Row row, String column) {
        byte[] name = nameBytes.computeIfAbsent(column, ArgumentBytes::of);
        String found = null;
        for (int index = 0; index < row.items().size(); index += 2) {
            if (Arrays.equals(row.items().get(index), name)) {
                if (found != null) {
                    throw new BadLine(row.line(), "the row has two columns '%s'. Rename one.".formatted(column));
                }
                found = new String(row.items().get(index + 1), UTF_8).strip();
            }
        }
        return found;
    }
}
