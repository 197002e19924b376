package dev.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.store.Stores;
import dev.millrace.support.Effort;
import dev.millrace.testing.StoreFixture;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random appends, deletes, trims, housekeeping and restarts, against a list of every entry that was ever appended. */
class KeyModelTest extends StoreFixture {
    private static final Field SYMBOL = Field.of("symbol");
    private static final Field ORDER = Field.of("order");
    private static final int SYMBOLS = 60;

    private static final class Row {
        long ordinal;
        StreamId id;
        String symbol;
        String order;
        boolean deleted;
    }

    private final List<Row> rows = new ArrayList<>();
    private final Map<String, Long> delivered = new HashMap<>();
    private Random random;
    private StreamStore store;
    private MappedStream stream;
    private StreamReader reader;
    private long trimmedBelow = 1;

    static LongStream fewSeeds() {
        return LongStream.rangeClosed(1, Effort.of(1, 6, 200));
    }

    @ParameterizedTest
    @MethodSource("fewSeeds")
    void everyAnswerIsTheModels(long seed) {
        random = new Random(seed);
        restart();
        stream.configure(settings -> settings.withKeepLatest(SYMBOL));
        for (int step = 0; step < 120; step++) {
            switch (random.nextInt(12)) {
                case 0, 1, 2, 3 -> append(random.nextBoolean() ? random.nextInt(20) : random.nextInt(3000));
                case 4, 5 -> deleteLatest();
                case 6 -> delete(rows.isEmpty() ? null : rows.get(random.nextInt(rows.size())));
                case 7 -> trim();
                case 8 ->
                    stream.configure(settings ->
                            settings.withIndex(random.nextInt(4) == 0 ? new Field[0] : new Field[] {ORDER}));
                case 9 -> {
                    if (random.nextInt(3) == 0) {
                        restart();
                    }
                }
                default -> Stores.catchUp(store);
            }
            checkLookUps();
            read(random.nextInt(40));
        }
        checkReaders();
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    private void restart() {
        if (store != null) {
            checkReaders();
            store.close();
        }
        store = openDriven();
        stream = store.stream(Name.of("quotes"), SMALL_SEGMENTS);
        reader = stream.latestReader(SYMBOL);
        delivered.clear();
    }

    /** Low symbols are busy and high ones are quiet. Some are numbers, some are long, and one is empty. */
    private String anySymbol() {
        int number = (int) (SYMBOLS * Math.pow(random.nextDouble(), 12));
        return symbolOf(random.nextInt(2000) == 0 ? random.nextInt(SYMBOLS) : number / 2);
    }

    private static String symbolOf(int number) {
        return number == 7
                ? ""
                : number % 3 == 0 ? String.valueOf(number) : "S".repeat(number % 3 * 40 - 39) + "x".repeat(number);
    }

    private void append(int count) {
        try (StreamWriter writer = stream.writer()) {
            for (int i = 0; i < count; i++) {
                Row row = new Row();
                row.ordinal = rows.size() + 1L;
                row.id = new StreamId(row.ordinal, 0);
                row.symbol = random.nextInt(50) == 0 ? null : anySymbol();
                row.order = String.valueOf(row.ordinal / 3 + random.nextInt(500));
                EntryBuilder entry = writer.begin(row.ordinal, 0).put(NUMBER, row.ordinal);
                if (row.symbol != null) {
                    put(entry, SYMBOL, row.symbol);
                }
                put(entry, ORDER, row.order).commit();
                rows.add(row);
            }
        }
    }

    private EntryBuilder put(EntryBuilder entry, Field field, String text) {
        return text.matches("\\d+") && random.nextBoolean()
                ? entry.put(field, Long.parseLong(text))
                : entry.put(field, text);
    }

    private void deleteLatest() {
        delete(latest(symbolOf(random.nextInt(SYMBOLS)), rows.size()).orElse(null));
    }

    private void delete(Row row) {
        if (row == null) {
            return;
        }
        boolean isTrimmed = row.ordinal < trimmedBelow;
        boolean isThere = isTrimmed
                ? row.symbol != null && latest(row.symbol, trimmedBelow - 1).equals(Optional.of(row))
                : !row.deleted;
        assertThat(stream.delete(row.id)).as("deleting %d", row.ordinal).isEqualTo(isThere);
        row.deleted |= isThere;
        if (isThere && isTrimmed) {
            rows.subList(0, (int) row.ordinal).forEach(older -> older.deleted |= row.symbol.equals(older.symbol));
        }
    }

    private void trim() {
        long below = trimmedBelow + random.nextInt((int) (rows.size() + 2 - trimmedBelow));
        if (stream.trim(Trim.before(new StreamId(below, 0))) > 0) {
            trimmedBelow = below;
        }
    }

    private Optional<Row> latest(String symbol, long upTo) {
        for (int i = (int) upTo - 1; i >= 0; i--) {
            if (!rows.get(i).deleted && symbol.equals(rows.get(i).symbol)) {
                return Optional.of(rows.get(i));
            }
        }
        return Optional.empty();
    }

    private void checkLookUps() {
        for (int i = 0; i < 4; i++) {
            String symbol = symbolOf(random.nextInt(SYMBOLS));
            assertThat(stream.latest(SYMBOL, symbol).map(Entry::id))
                    .as("the latest of '%s'", symbol)
                    .isEqualTo(latest(symbol, rows.size()).map(row -> row.id));
            checkFind(SYMBOL, symbol);
            checkFind(ORDER, String.valueOf(random.nextInt(rows.size() / 3 + 500)));
        }
    }

    private void checkFind(Field field, String value) {
        boolean isWhole = random.nextBoolean();
        StreamId low = isWhole ? StreamId.MIN : new StreamId(random.nextInt(rows.size() + 2), 0);
        StreamId high = isWhole ? StreamId.MAX : new StreamId(random.nextInt(rows.size() + 2), 0);
        boolean reverse = random.nextBoolean();
        int count = random.nextInt(30);
        Comparator<Long> order = reverse ? Comparator.reverseOrder() : Comparator.naturalOrder();
        List<Long> expected = rows.subList((int) trimmedBelow - 1, rows.size()).stream()
                .filter(row -> !row.deleted && value.equals(field.equals(SYMBOL) ? row.symbol : row.order))
                .filter(row -> row.id.compareTo(low) >= 0 && row.id.compareTo(high) <= 0)
                .map(row -> row.ordinal)
                .sorted(order)
                .limit(count)
                .toList();
        List<Long> found = new ArrayList<>();
        EntryHandler handler = entry -> found.add(entry.getLong(NUMBER));
        int returned = reverse
                ? stream.reverseFind(field, value.getBytes(UTF_8), high, low, count, handler)
                : stream.find(field, value.getBytes(UTF_8), low, high, count, handler);
        assertThat(found)
                .as("%s=%s from %s to %s", field, value, low, high)
                .isEqualTo(expected)
                .hasSize(returned);
    }

    private int read(int limit) {
        return reader.poll(
                entry -> {
                    Row row = rows.get((int) entry.ordinal() - 1);
                    assertThat(entry.id()).isEqualTo(row.id);
                    assertThat(entry.getLong(NUMBER)).isEqualTo(row.ordinal);
                    assertThat(entry.getString(SYMBOL)).isEqualTo(row.symbol);
                    assertThat(row.deleted).isFalse();
                    assertThat(delivered.getOrDefault(row.symbol, 0L)).isLessThan(row.ordinal);
                    delivered.put(row.symbol, row.ordinal);
                },
                limit);
    }

    private void checkReaders() {
        while (read(7) > 0) {
            assertThat(delivered).isNotEmpty();
        }
        List<Long> expected = new ArrayList<>();
        for (int number = 0; number < SYMBOLS; number++) {
            latest(symbolOf(number), rows.size()).ifPresent(row -> {
                expected.add(row.ordinal);
                // It may have been given a later one, which has since been deleted.
                assertThat(delivered.getOrDefault(row.symbol, 0L)).isGreaterThanOrEqualTo(row.ordinal);
            });
        }
        try (StreamStore readOnly = StreamStore.openReadOnly(directory);
                StreamReader joiner = readOnly.stream("quotes").latestReader(SYMBOL)) {
            List<Long> snapshot = new ArrayList<>();
            joiner.poll(entry -> snapshot.add(entry.getLong(NUMBER)), Integer.MAX_VALUE);
            assertThat(snapshot).isEqualTo(expected.stream().sorted().toList());
        }
    }
}
