package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.StoreFixture;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ValuesTest extends StoreFixture {
    private static final Field VALUE = Field.of("v");

    private MappedStream stream;
    private StreamWriter writer;
    private StreamReader reader;

    @BeforeEach
    void openStream() {
        stream = openDriven().stream("values");
        writer = stream.writer();
        reader = stream.readerAfter(StreamId.MIN);
    }

    private <T> T read(EntryBuilder entry, Function<EntryView, T> reading) {
        reader.seekToEnd();
        entry.commit();
        List<T> result = new ArrayList<>();
        reader.poll(view -> result.add(reading.apply(view)), 1);
        return result.get(0);
    }

    private <T> T read(String text, Function<EntryView, T> reading) {
        return read(writer.begin().put(VALUE, text), reading);
    }

    @ParameterizedTest
    @CsvSource({
        "6012.25, 4, 60122500",
        "-0.5, 1, -5",
        "+7, 0, 7",
        "1.2500000000000000000000000, 2, 125",
        ".5, 2, 50",
        "1e-8, 8, 1",
        "12E2, 0, 1200",
        "-9223372036854775808, 0, -9223372036854775808",
        "9.223372036854775807, 18, 9223372036854775807",
        "0.000, 0, 0",
        "0e9999, 0, 0"
    })
    void aDecimalIsReadAtAnyScaleThatLosesNothing(String text, int scale, long expected) {
        assertThat(this.<Long>read(text, entry -> entry.getDecimal(VALUE, scale)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "6012.25, 1",
        "9223372036854775808, 0",
        "18446744073709551617, 0",
        "10, 18",
        "1e30, 0",
        "'', 0",
        "-, 0",
        "., 0",
        "1.2.3, 4",
        "1e, 0",
        "1 000, 0",
        "NaN, 0"
    })
    void aDecimalThatWouldChangeIsRefused(String text, int scale) {
        assertThatThrownBy(() -> read(text, entry -> entry.getDecimal(VALUE, scale)))
                .isInstanceOf(NumberFormatException.class)
                .hasMessageContaining("Field 'v'");
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void valuesAgreeWithTheJdk(long seed) {
        Random random = new Random(seed);
        for (int i = 0; i < 5000; i++) {
            long number = i < 2 ? Long.MAX_VALUE + i : random.nextLong() >> random.nextInt(64);
            int scale = random.nextInt(19);
            assertThat(this.<List<Object>>read(
                            writer.begin().putDecimal(VALUE, number, scale),
                            entry -> List.of(entry.getString(VALUE), entry.getDecimal(VALUE, scale))))
                    .containsExactly(BigDecimal.valueOf(number, scale).toPlainString(), number);
            assertThat(this.<List<Object>>read(
                            writer.begin().putTime(VALUE, number),
                            entry -> List.of(Instant.parse(entry.getString(VALUE)), entry.getTime(VALUE))))
                    .containsExactly(Instant.EPOCH.plusNanos(number), number);
            double any = Double.longBitsToDouble(random.nextLong());
            assertThat(this.<Object>read(writer.begin().putDouble(VALUE, any), entry -> entry.getDouble(VALUE)))
                    .isEqualTo(any);
            // Small powers meet the values that lie exactly between two doubles.
            String text = number + "e" + (i % 2 == 0 ? random.nextInt(-3, 4) : random.nextInt(-345, 320));
            assertThat(this.<Object>read(text, entry -> entry.getDouble(VALUE)))
                    .as(text)
                    .isEqualTo(Double.parseDouble(text));
        }
    }

    @Test
    void aTimeNeedsItsZoneAndMustExist() {
        long expected =
                TimeUnit.SECONDS.toNanos(Instant.parse("2024-02-29T14:30:00Z").getEpochSecond()) + 250_000_000;
        for (String text :
                List.of("2024-02-29T14:30:00.25Z", "2024-02-29T09:30:00.250-05:00", Long.toString(expected))) {
            assertThat(this.<Long>read(text, entry -> entry.getTime(VALUE))).isEqualTo(expected);
        }
        for (String text : List.of(
                "2024-02-29T14:30:00",
                "2023-02-29T14:30:00Z",
                "2024-00-01T14:30:00Z",
                "2024-01-00T14:30:00Z",
                "2024-01-01T24:00:00Z",
                "2024-01-01T14:30:00.1234567891Z",
                "2300-01-01T00:00:00Z",
                "noon")) {
            assertThatThrownBy(() -> read(text, entry -> entry.getTime(VALUE)))
                    .as(text)
                    .hasMessageContaining("is not a time");
        }
    }

    @Test
    void absentFieldsHaveDefaultsAndReadingLeavesAHeldValueAlone() {
        Field absent = Field.of("absent");
        List<Object> found =
                read(writer.begin().put(NUMBER, 1234).put(VALUE, 56).put(Field.of("city"), "Zürich 🏦"), entry -> {
                    DirectBuffer held = entry.value(NUMBER);
                    return List.of(
                            entry.getDecimal(VALUE, 1, 0),
                            entry.textEquals(VALUE, "56"),
                            entry.textEquals(VALUE, "5"),
                            entry.textEquals(VALUE, "567"),
                            entry.textEquals(Field.of("city"), "Zürich 🏦"),
                            entry.textEquals(absent, ""),
                            entry.getLong(absent, 1),
                            entry.getDecimal(absent, 2, 2),
                            entry.getDouble(absent, 3),
                            entry.getTime(absent, 4),
                            entry.getString(absent, "5"),
                            held.getStringWithoutLengthAscii(0, 4));
                });

        assertThat(found).containsExactly(560L, true, false, false, true, false, 1L, 2L, 3.0, 4L, "5", "1234");
    }

    @Test
    void anEntrysFieldsCanBeCopiedAmongOthersAndABadScaleSpoilsTheBatch() {
        StreamWriter other = openDriven().stream("copies").writer();
        for (String text : List.of("a", "b", "x".repeat(5000))) {
            read(
                    text,
                    entry -> other.begin()
                            .put(NUMBER, 1)
                            .putAll(entry)
                            .put(NUMBER, 2)
                            .putAll(entry)
                            .commit());
            assertThat(openDriven().stream("copies")
                            .reverseRange(StreamId.MAX, StreamId.MIN, 1)
                            .get(0)
                            .fields())
                    .isEqualTo(Fields.of("n", "1", "v", text, "n", "2", "v", text));
        }

        writer.beginBatch();
        assertThatThrownBy(() -> writer.begin().putDecimal(VALUE, 1, 19)).hasMessageContaining("from 0 to 18");
        assertThatThrownBy(writer::commitBatch).hasMessageContaining("Nothing of the batch");
    }
}
