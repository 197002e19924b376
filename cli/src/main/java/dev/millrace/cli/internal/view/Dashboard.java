package dev.millrace.cli.internal.view;

import dev.millrace.ConsumerInfo;
import dev.millrace.Name;
import dev.millrace.RoleHolder;
import dev.millrace.cli.internal.snapshot.Change;
import dev.millrace.cli.internal.snapshot.ClusterSnapshot;
import dev.millrace.cli.internal.snapshot.GroupSnapshot;
import dev.millrace.cli.internal.snapshot.ReaderSnapshot;
import dev.millrace.cli.internal.snapshot.StoreSnapshot;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.cli.internal.text.Table;
import dev.millrace.internal.text.Units;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** What {@code top} shows: a row for each stream, with a row for each of its groups beneath. */
final class Dashboard {
    private static final int NARROW_SCREEN = 80;
    private static final int SHORTEST_TREND = 8;

    /** Streams trace their rate of appends, and groups their lag. */
    private static final int ENTRIES_COLUMN = 1;

    private static final int LAG_COLUMN = 4;

    private record Row(List<Name> key, long traced, List<String> cells) {}

    private final LongFunction<String> counts;
    private Map<List<Name>, Sparkline> trends = Map.of();
    private List<Row> rows = List.of();
    private String summary = "";
    private String cluster = "";

    Dashboard(LongFunction<String> counts) {
        this.counts = counts;
    }

    void update(Change<StoreSnapshot> store) {
        rows = new ArrayList<>();
        for (Change<StreamSnapshot> stream : Change.streams(store)) {
            rows.add(streamRow(stream));
            addNote(
                    List.of(stream.now().name()),
                    "  (scheduled)",
                    ENTRIES_COLUMN,
                    stream.now().scheduled().orElse(0));
            Change.groups(stream).forEach(group -> {
                rows.add(groupRow(stream.now().name(), group));
                addNote(
                        List.of(stream.now().name(), group.now().name()),
                        "    (behind a key)",
                        LAG_COLUMN,
                        group.now().waiting());
            });
            stream.now()
                    .readers()
                    .forEach(reader -> rows.add(readerRow(stream.now().name(), reader)));
        }
        Map<List<Name>, Sparkline> kept = new HashMap<>();
        for (Row row : rows) {
            Sparkline trend = trends.getOrDefault(row.key, new Sparkline());
            trend.add(row.traced);
            kept.put(row.key, trend);
        }
        trends = kept;
        StoreSnapshot now = store.now();
        cluster = now.cluster().map(ClusterSnapshot::summary).orElse("");
        summary = "%s used, %s free in %s"
                .formatted(
                        Units.size(now.diskBytes()),
                        Units.size(now.freeBytes()),
                        SafeText.line(now.directory().toString()));
    }

    /** The table alone, with whole names. */
    List<String> plain() {
        Table table = new Table("<>>>>>>>").row(headings().toArray(String[]::new));
        rows.forEach(row -> table.row(row.cells.toArray(String[]::new)));
        return Stream.concat(Stream.of(cluster).filter(line -> !line.isEmpty()), table.lines().stream())
                .toList();
    }

    /** A screenful, of which the third line holds the headings, starting at row {@code firstRow}. */
    List<String> screen(int width, int height, int firstRow) {
        int trendWidth = Math.min(Sparkline.LONGEST, SHORTEST_TREND + Math.max(0, width - NARROW_SCREEN) / 2);
        Table table =
                new Table("<>>>>>>><").row(withLast(headings(), "TREND" + " ".repeat(trendWidth - "TREND".length())));
        List<Row> shown =
                rows.stream().skip(firstRow).limit(rowsThatFit(height)).toList();
        for (Row row : shown) {
            table.row(withLast(
                    row.cells, Objects.requireNonNull(trends.get(row.key)).draw(trendWidth)));
        }
        List<String> lines = new ArrayList<>(List.of(Table.fit(summary, width), Table.fit(cluster, width)));
        lines.addAll(table.lines(width));
        String scrolling = shown.size() == rows.size()
                ? ""
                : "j/k scroll (%d-%d of %d). ".formatted(firstRow + 1, firstRow + shown.size(), rows.size());
        lines.add("");
        lines.add(Table.fit("q quits. " + scrolling + "Trend: a stream's rate, a group's lag.", width));
        return lines;
    }

    /** The highest {@code firstRow} that still fills the screen. */
    int lastFirstRow(int height) {
        return Math.max(0, rows.size() - rowsThatFit(height));
    }

    private static int rowsThatFit(int height) {
        return Math.max(1, height - 5);
    }

    private static List<String> headings() {
        return List.of("STREAM/GROUP", "ENTRIES", "RATE/S", "DISK", "LAG", "PENDING", "OLDEST", "STATE");
    }

    /** A row with one count, unless that is zero. */
    private void addNote(List<Name> owner, String label, int column, long count) {
        if (count > 0) {
            List<String> cells = new ArrayList<>(Collections.nCopies(headings().size(), "-"));
            cells.set(0, label);
            cells.set(column, counts.apply(count));
            // Longer than any stream's or group's key.
            rows.add(new Row(
                    Stream.concat(owner.stream(), Stream.of(Name.of(""), Name.of("")))
                            .toList(),
                    count,
                    cells));
        }
    }

    private Row streamRow(Change<StreamSnapshot> change) {
        StreamSnapshot stream = change.now();
        long rate = change.perSecond(each -> each.stats().appends());
        List<String> cells = List.of(
                stream.name().toString(),
                counts.apply(stream.length()),
                counts.apply(rate),
                Units.size(stream.stats().diskBytes()),
                "-",
                "-",
                "-",
                stream.stats().writer() == null ? "-" : stream.writerState());
        return new Row(List.of(stream.name()), rate, cells);
    }

    private Row groupRow(Name stream, Change<GroupSnapshot> change) {
        GroupSnapshot group = change.now();
        List<RoleHolder> holders = group.consumers().stream()
                .map(ConsumerInfo::holder)
                .filter(Objects::nonNull)
                .toList();
        List<String> cells = List.of(
                "  " + group.name() + (group.shares().isEmpty() ? "" : " (homes " + group.homes() + ")"),
                "-",
                counts.apply(change.perSecond(each -> each.info().entriesRead())),
                "-",
                counts.apply(group.info().lag()),
                counts.apply(group.info().pending()),
                group.oldestPending() == null ? "-" : Units.time(group.oldestPendingMillis()),
                holders.isEmpty() ? "-" : holders.stream().allMatch(RoleHolder::alive) ? "live" : "dead");
        return new Row(List.of(stream, group.name()), group.info().lag(), cells);
    }

    private Row readerRow(Name stream, ReaderSnapshot reader) {
        long lag = reader.info().lag();
        List<String> cells = List.of(
                "  %s (%s)".formatted(reader.name(), reader.kind()),
                "-",
                "-",
                "-",
                counts.apply(lag),
                "-",
                lag == 0 || reader.lagMillis().isEmpty()
                        ? "-"
                        : Units.time(reader.lagMillis().getAsLong()),
                reader.info().holder() == null ? "-" : reader.isAlive() ? "live" : "dead");
        return new Row(List.of(stream, reader.name(), Name.of(reader.kind())), lag, cells);
    }

    private static String[] withLast(List<String> cells, String last) {
        return Stream.concat(cells.stream(), Stream.of(last)).toArray(String[]::new);
    }
}
