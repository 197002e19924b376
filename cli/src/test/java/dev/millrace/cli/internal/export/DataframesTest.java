package dev.millrace.cli.internal.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Decimal;
import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Nanos;
import dev.millrace.StreamId;
import dev.millrace.StreamWriter;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Needs;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Other people's readers of Parquet get what was appended. */
@Thorough
class DataframesTest extends StoreTest {
    private static final String PYTHON = Objects.requireNonNullElse(System.getenv("MILLRACE_PYTHON"), "python3");
    private static final Path PAGE = Path.of("../docs/dataframes.md");
    // More than a page of a column holds.
    private static final int ENTRIES = 25_000;
    private static final long[] EDGES = {0, -1, 1, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE};
    private static final double[] ODD_DOUBLES = {0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, Double.MIN_VALUE};
    private static final List<String> WORDS = List.of("", "ESZ6", "0071", "=A1", "é😀\n\0", "a \"b\", c", "null");

    record NewOrder(
            long id,
            String symbol,
            @Decimal(4) long price,
            int quantity,
            @Nanos long sent) {}

    record Cancel(long id, String price) {}

    private final Random random = new Random(30);
    // By column, its values as print_columns.py shows them.
    private final Map<String, String[]> expected = new HashMap<>();
    private int row;

    @BeforeAll
    static void needLibraries() {
        Needs.command(
                "a Python with pyarrow, duckdb, pandas and polars, as python3 or in MILLRACE_PYTHON",
                List.of(PYTHON, "-c", "import pyarrow, duckdb, pandas, polars"));
    }

    @Test
    void everyValueOfAnAwkwardArchiveIsExact() throws Exception {
        try (StreamWriter writer = store.stream("orders").writer()) {
            StreamId id = new StreamId(1_772_461_800_000L, 0);
            for (row = 0; row < ENTRIES; row++) {
                id = row == ENTRIES - 1 ? StreamId.MAX : new StreamId(id.millis() + 1, random.nextInt(1_000_000));
                expect("@id", text(id.toString()));
                expect("@time", row == ENTRIES - 1 ? "null" : "time:" + id.timeNanos());
                EntryBuilder entry = writer.begin(id.millis(), id.sequence());
                putNumbers(entry);
                putOthers(entry);
                putThoseThatChangeEncoding(entry);
                entry.commit();
            }
        }
        Path file = scratch.resolve("orders.parquet");
        cli().run("export", "orders", "--dir", archive(), "--output", file.toString())
                .ok();

        List<String> lines = python(
                Path.of(getClass().getResource("print_columns.py").toURI()).toString(), file.toString());

        assertThat(ParquetTest.footerOf(file).getRow_groups()).hasSizeGreaterThan(1);
        assertThat(lines).hasSize(3 * expected.size());
        for (String line : lines) {
            String[] words = line.split(" ", -1);
            assertThat(words).hasSize(2 + ENTRIES);
            for (int index = 0; index < ENTRIES; index++) {
                assertThat(words[2 + index])
                        .as("%s, column %s, row %d", words[0], words[1], index)
                        .isEqualTo(Objects.requireNonNullElse(expected.get(words[1])[index], "null"));
            }
        }
    }

    private void putNumbers(EntryBuilder entry) {
        long any =
                random.nextInt(10) == 0 ? EDGES[random.nextInt(EDGES.length)] : random.nextLong() >> random.nextInt(64);
        entry.put(Field.of("id"), any);
        expect("id", Long.toString(any));
        putDecimal(entry, "price", random.nextInt(2_000_000) - 1_000_000, 4, 4);
        putDecimal(entry, "scales", random.nextInt(), random.nextInt(7), 6);
        putDecimal(entry, "wide", any, random.nextInt(19), 18);
        putDecimal(entry, "full", random.nextBoolean() ? 999_999_999_999_999_999L : -999_999_999_999_999_999L, 18, 18);
        if (random.nextBoolean()) {
            entry.put(Field.of("lots"), any);
            expect("lots", "decimal:" + any + ".00");
        } else {
            putDecimal(entry, "lots", any, 2, 2);
        }
        double real = random.nextInt(10) == 0 ? ODD_DOUBLES[random.nextInt(ODD_DOUBLES.length)] : random.nextGaussian();
        entry.putDouble(Field.of("real"), real);
        expect("real", "double:" + Double.doubleToLongBits(real));
        entry.putTime(Field.of("sent"), any);
        expect("sent", "time:" + any);
    }

    private void putDecimal(EntryBuilder entry, String name, long unscaled, int scale, int finest) {
        if (random.nextInt(20) > 0) {
            entry.putDecimal(Field.of(name), unscaled, scale);
            expect(
                    name,
                    "decimal:"
                            + BigDecimal.valueOf(unscaled, scale)
                                    .setScale(finest)
                                    .toPlainString());
        }
    }

    private void putOthers(EntryBuilder entry) {
        String word = WORDS.get(random.nextInt(WORDS.size()));
        String note = row % 600 == 0 ? "long".repeat(225_000) : word + row;
        entry.put(Field.of("a.b"), word).put(Field.of("a.b"), note.getBytes(UTF_8));
        expect("a.b", text(word));
        expect("a.b#2", text(note));
        if (random.nextBoolean()) {
            boolean flag = random.nextBoolean();
            byte[] raw = new byte[random.nextInt(6)];
            random.nextBytes(raw);
            entry.put(Field.of("flag"), flag).put(Field.of("raw"), raw);
            expect("flag", Boolean.toString(flag));
            expect("raw", "bytes:" + checksumOf(raw));
        }
        Field mixed = Field.of("mixed");
        int way = row % 6;
        switch (way) {
            case 0 -> entry.putDecimal(mixed, 150, 2);
            case 1 -> entry.put(mixed, Long.MIN_VALUE);
            case 2 -> entry.putDouble(mixed, 0.1);
            case 3 -> entry.putTime(mixed, 1);
            case 4 -> entry.put(mixed, true);
            default -> entry.put(mixed, "market");
        }
        expect(
                "mixed",
                text(List.of("1.50", "-9223372036854775808", "0.1", "1970-01-01T00:00:00.000000001Z", "true", "market")
                        .get(way)));
    }

    private void putThoseThatChangeEncoding(EntryBuilder entry) {
        // Its dictionary overflows after some pages have used it.
        String late = "pad".repeat(100) + Math.max(row, 8_000);
        entry.put(Field.of("late"), late);
        expect("late", text(late));
        // They leave whole pages and row groups empty.
        if (row == 1) {
            entry.put(Field.of("one-integer"), 7).put(Field.of("one-text"), "x").put(Field.of("one-flag"), true);
            entry.putDecimal(Field.of("one-wide"), Long.MAX_VALUE, 1).putDouble(Field.of("one-double"), 0);
            expect("one-integer", "7");
            expect("one-text", text("x"));
            expect("one-flag", "true");
            expect("one-wide", "decimal:922337203685477580.7");
            expect("one-double", "double:0");
        }
    }

    private void expect(String column, String value) {
        expected.computeIfAbsent(column, absent -> new String[ENTRIES])[row] = value;
    }

    private static String text(String text) {
        return "text:" + checksumOf(text.getBytes(UTF_8));
    }

    private static long checksumOf(byte[] bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes);
        return crc.getValue();
    }

    @Test
    void theManualsExamplesPrintWhatTheirCommentsSay() throws Exception {
        long open = Instant.parse("2026-03-02T14:30:00Z").toEpochMilli();
        long nanos = open * 1_000_000;
        try (StreamWriter writer = store.stream("orders").writer()) {
            writer.begin(1, 0).putAll(new NewOrder(1, "ESZ6", 99_000_000, 1, 0)).commit();
            writer.begin(open, 1_257)
                    .putAll(new NewOrder(2, "ESZ6", 60_122_500, 5, nanos + 7))
                    .commit();
            writer.begin(open, 2_000).putAll(new Cancel(2, "any")).commit();
            writer.begin(open, 3_000)
                    .putAll(new NewOrder(3, "CLF7", 712_300, 2, nanos + 2_100))
                    .commit();
            writer.begin(open, 4_000)
                    .putAll(new NewOrder(4, "ESZ6", 60_120_000, 7, nanos + 3_100))
                    .commit();
        }
        String page = Files.readString(PAGE);
        List<String> commands = find("(?s)```sh\n(?:millrace )?(.*?)\n```", page);
        assertThat(commands).hasSize(1);
        String command = commands.get(0)
                .replace("/mnt/history", archive())
                .replace("orders.parquet", scratch.resolve("orders.parquet").toString());
        String program = String.join("\n", find("(?s)```python\n(.*?)```", page));

        cli().run(command.split("[\\s\\\\]+", -1)).ok();

        assertThat(python("-c", program)).hasSize(4).isEqualTo(find("# (.*)", program));
    }

    private static List<String> find(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private String archive() {
        String archive = scratch.resolve("history").toString();
        cli().run("archive", "orders", "--to", archive).ok();
        return archive;
    }

    private List<String> python(String... arguments) throws IOException, InterruptedException {
        Path errors = scratch.resolve("errors");
        Process python = children.start(new ProcessBuilder(
                        Stream.concat(Stream.of(PYTHON), Stream.of(arguments)).toList())
                .directory(scratch.toFile())
                .redirectError(errors.toFile()));
        List<String> lines = python.inputReader(UTF_8).lines().toList();
        assertThat(python.waitFor()).as(Files.readString(errors)).isZero();
        return lines;
    }
}
