package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.StoreFixture;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RecordsTest extends StoreFixture {
    private static final Field PRICE = Field.of("price");
    private static final Field SIDE = Field.of("side");

    enum Side {
        BUY,
        SELL {
            @Override
            public String toString() {
                return "not its name";
            }
        },
        SELL_SHORT_EXEMPT
    }

    record Order(
            long id,
            String symbol,
            Side side,
            @Decimal(4) long price,
            int quantity,
            @Nanos long time) {}

    private record Cancel(long id) {}

    record Primitives(
            boolean flag,
            byte tiny,
            short small,
            char code,
            int count,
            long big,
            float ratio,
            double rate,
            @Decimal(2) int cents,
            @Nanos long time) {}

    record Objects(String text, Side side, BigDecimal amount, Instant at) {}

    @SuppressWarnings("ArrayRecordComponent")
    record Blob(byte[] body) {}

    record Heartbeat() {}

    interface Venue {
        record Cancel(String reference) {}
    }

    private static final Order ORDER = new Order(7, "ESZ6", Side.SELL, 60_122_500, 3, 1_772_461_800_123_456_789L);

    private StreamStore store;
    private MappedStream stream;

    @BeforeEach
    void openStream() {
        store = openDriven();
        stream = store.stream("orders");
    }

    @Test
    void aRecordIsAnOrdinaryEntryByEveryWayIn() {
        Fields text = Fields.of(
                "@type Order id 7 symbol ESZ6 side SELL price 6012.2500 quantity 3 time 2026-03-02T14:30:00.123456789Z"
                        .split(" "));
        stream.append(ORDER);
        stream.append(text);
        try (StreamWriter writer = stream.writer();
                StreamProducer producer = stream.producer("gateway");
                StreamScheduler scheduler = stream.scheduler()) {
            assertThat(writer.append(ORDER)).isEqualTo(3);
            assertThat(producer.append(ORDER)).isEqualTo(1);
            scheduler.begin(START_MILLIS).putAll(ORDER).commit();
            keepHouseUntil(store, "all are in", () -> writer.drain() == 0 && stream.length() == 5);
        }

        assertThat(readAll(entry -> entry.toEntry().fields())).hasSize(5).containsOnly(text);
        assertThat(readAll(entry -> entry.as(Order.class))).containsOnly(ORDER);
    }

    @Test
    void everyValueComesBackFromItsTypeAndFromItsText() {
        long seed = System.nanoTime();
        Random random = new Random(seed);
        List<Record> records = new ArrayList<>(List.of(
                new Heartbeat(),
                new Objects(null, null, null, null),
                new Objects("", Side.BUY, new BigDecimal("1E+3"), Instant.ofEpochSecond(0, Long.MIN_VALUE)),
                new Objects("007", Side.BUY, new BigDecimal("0.000"), Instant.ofEpochSecond(0, Long.MAX_VALUE)),
                new Objects("€😀", Side.BUY, new BigDecimal("-123456789012345678901234.5"), Instant.EPOCH),
                new Primitives(true, (byte) -128, (short) -32768, '\0', 1 << 31, 1L << 63, -0f, -0d, 1 << 31, 1L << 63),
                new Primitives(false, (byte) 127, (short) 1, '\uffff', 0, ~(1L << 63), Float.NaN, Double.NaN, 0, -1),
                new Primitives(false, (byte) 0, (short) 0, '7', 0, 0, Float.MIN_VALUE, Double.MIN_VALUE, 0, 0),
                new Primitives(false, (byte) 0, (short) 0, '\ufffd', 0, 0, 1 / 0f, -1 / 0d, 0, 0)));
        for (int i = 0; i < 1000; i++) {
            records.add(new Primitives(
                    random.nextBoolean(),
                    (byte) anyLong(random),
                    (short) anyLong(random),
                    (char) random.nextInt(Character.MIN_SURROGATE >> random.nextInt(12)),
                    (int) anyLong(random),
                    anyLong(random),
                    Float.intBitsToFloat(random.nextInt()),
                    Double.longBitsToDouble(random.nextLong()),
                    (int) anyLong(random),
                    anyLong(random)));
            records.add(new Objects(
                    random.nextBoolean() ? null : "é7".repeat(random.nextInt(40)),
                    random.nextBoolean() ? null : Side.values()[random.nextInt(3)],
                    BigDecimal.valueOf(anyLong(random), random.nextInt(-2, 22)),
                    random.nextBoolean() ? null : Instant.ofEpochSecond(0, anyLong(random))));
        }
        try (StreamWriter writer = stream.writer()) {
            records.forEach(writer::append);
        }
        records.forEach(record -> stream.append(Fields.of(record)));

        List<Record> read = new ArrayList<>();
        Messages messages = Messages.on(Heartbeat.class, read::add)
                .on(Primitives.class, read::add)
                .on(Objects.class, read::add);
        stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, messages);
        assertThat(read)
                .as("seed %d", seed)
                .isEqualTo(Stream.concat(records.stream(), records.stream()).toList());
        List<Fields> texts = readAll(entry -> entry.toEntry().fields());
        assertThat(texts.subList(0, records.size()))
                .as("seed %d", seed)
                .isEqualTo(texts.subList(records.size(), texts.size()));
    }

    private static long anyLong(Random random) {
        return random.nextLong() >> random.nextInt(64);
    }

    @Test
    void shortStringsAreNotMistakenForEachOther() {
        List<Objects> records = new Random(1)
                .ints(5000, 0, 500)
                .mapToObj(i -> new Objects(i % 50 == 0 ? "" : "S" + i * i * 7, Side.values()[i % 2], null, null))
                .toList();
        try (StreamWriter writer = stream.writer()) {
            records.forEach(writer::append);
        }

        assertThat(readAll(entry -> entry.as(Objects.class))).isEqualTo(records);
    }

    @Test
    void aNullIsAbsentAndAnEmptyValueIsNot() {
        try (StreamWriter writer = stream.writer()) {
            writer.append(new Blob(null));
            writer.append(new Blob(new byte[0]));
            writer.append(new Blob(new byte[] {0, -1}));
        }

        assertThat(readAll(EntryView::fieldCount)).containsExactly(1, 2, 2);
        assertThat(readAll(entry -> entry.as(Blob.class).body()))
                .containsExactly(null, new byte[0], new byte[] {0, -1});
    }

    @Test
    void aLaterReleaseMayAddDropReorderAndWiden() {
        @TypeName("Order")
        record Later(Instant time, @Decimal(2) long quantity, BigDecimal price, String side, double id, int venue) {}
        try (StreamWriter writer = stream.writer()) {
            writer.append(ORDER);
        }
        stream.append(Fields.of("unrelated", "1"));

        assertThat(readAll(entry -> entry.as(Later.class)))
                .containsExactly(
                        new Later(
                                Instant.ofEpochSecond(0, ORDER.time()), 300, new BigDecimal("6012.2500"), "SELL", 7, 0),
                        new Later(null, 0, null, null, 0, 0));
        assertThat(last(entry -> entry.as(Primitives.class)))
                .isEqualTo(new Primitives(false, (byte) 0, (short) 0, '\0', 0, 0, 0, 0, 0, 0));
    }

    @Test
    void aValueThatDoesNotFitNamesItsField() {
        String primitives = """
                flag=1 flag=TRUE flag= tiny=128 tiny=-129 small=32768 count=2147483648 count=1.5 count= big=9223372036854775808
                code=ab code= code=😀 ratio=1e39 ratio=1e-46 rate=x cents=0.001 cents=21474836.48 time=noon""";
        for (String pair : primitives.split("\\s", -1)) {
            assertMisfit(Primitives.class, pair.split("=", -1));
        }
        for (String pair : "side=HOLD side=buy side=SEL amount=1,5 at=2263-01-01T00:00:00Z".split(" ", -1)) {
            assertMisfit(Objects.class, pair.split("=", -1));
        }
    }

    private void assertMisfit(Class<? extends Record> type, String... pair) {
        StreamId id = stream.append(Fields.of(pair));
        assertThatIllegalArgumentException()
                .as(List.of(pair).toString())
                .isThrownBy(() -> last(entry -> entry.as(type)))
                .withMessageContaining("Field '%s' of entry %s", pair[0], id);
    }

    @Test
    void aRecordThatCannotBeWrittenLeavesNothingAndSpoilsItsBatch() {
        record Listed(long id, List<String> legs) {}
        record Coded(long id, char code) {}
        try (StreamWriter writer = stream.writer()) {
            for (Record bad :
                    List.of(new Listed(1, null), new Coded(1, '\ud83d'), new Objects("a", null, null, Instant.MAX))) {
                writer.beginBatch();
                writer.append(ORDER);
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> writer.append(bad))
                        .withMessageMatching(".*omponent '(legs|code|at)'.*");
                assertThatIllegalStateException().isThrownBy(writer::commitBatch);
            }
            writer.append(new Cancel(1));
        }

        assertThat(readAll(entry -> entry.as(Cancel.class))).containsExactly(new Cancel(1));
    }

    @Test
    void aClassThatCannotBeStoredIsRefusedByItsComponent() {
        record Boxed(Long bad) {}
        record Nested(Cancel bad) {}
        record Generic<T>(T bad) {}
        record AnyEnum<E extends Enum<E>>(E bad) {}
        record Scaled(@Decimal(19) long bad) {}
        record Inexact(@Decimal(2) double bad) {}
        record Brief(@Nanos int bad) {}
        record Both(@Nanos @Decimal(2) long bad) {}
        @TypeName("")
        record Nameless() {}

        for (Class<? extends Record> type : List.of(
                Boxed.class,
                Nested.class,
                Generic.class,
                AnyEnum.class,
                Scaled.class,
                Inexact.class,
                Brief.class,
                Both.class)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Messages.on(type, record -> {}))
                    .withMessageContainingAll(type.getName(), "component 'bad'");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stream.append(new Nameless()))
                .withMessageContaining("@TypeName is empty");
    }

    @Test
    void aRecordsOwnChecksApplyAsItIsRead() {
        record Positive(long quantity) {
            Positive {
                if (quantity <= 0) {
                    throw new ArithmeticException("not positive");
                }
            }
        }
        stream.append(new Positive(1));
        stream.append(Fields.of("quantity", "-1"));

        assertThatThrownBy(() -> last(entry -> entry.as(Positive.class)))
                .isInstanceOf(ArithmeticException.class)
                .hasMessage("not positive");
    }

    @Test
    void anEntryIsNotReadAsAnotherType() {
        stream.append(new Cancel(7));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> last(entry -> entry.as(Order.class)))
                .withMessageContaining("is of the type 'Cancel', not 'Order'");
    }

    @Test
    void messagesStopAtAnUnknownTypeUnlessToldWhatToDo() {
        stream.append(ORDER);
        stream.append(Fields.of("@type", "Halt\u001b[2J" + "x".repeat(1000)));
        stream.append(Fields.of("id", "7"));
        stream.append(new Cancel(7));
        List<Object> seen = new ArrayList<>();
        Messages.Router known = Messages.on(Order.class, seen::add).on(Cancel.class, seen::add);
        Messages lenient = known.otherwise(entry -> seen.add(entry.ordinal()));

        try (StreamReader reader = stream.readerAfter(StreamId.MIN)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> reader.poll(known, 64))
                    .withMessageContainingAll("'Halt\\x1b[2Jxx", "x...'", "otherwise");
            reader.poll(lenient, 1);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> reader.poll(known, 64))
                    .withMessageContaining("has no @type");
            reader.poll(lenient, 64);
        }
        assertThat(seen).containsExactly(ORDER, 2L, 3L, new Cancel(7));
    }

    @Test
    void aGapThrowsUnlessTheOtherHandlerTakesIt() {
        Messages.Router known = Messages.on(Order.class, order -> {});
        List<Long> gaps = new ArrayList<>();
        Messages lenient = known.otherwise(new EntryHandler() {
            @Override
            public void onEntry(EntryView entry) {}

            @Override
            public void onGap(long missed) {
                gaps.add(missed);
            }
        });

        assertThatThrownBy(() -> known.onGap(3)).isInstanceOf(GapException.class);
        assertThatThrownBy(() -> known.onTrimmed(1, 1)).isInstanceOf(GapException.class);
        lenient.onGap(3);
        lenient.onTrimmed(1, 1);
        assertThat(gaps).containsExactly(3L, 1L);
    }

    @Test
    void twoClassesOfOneNameAreRefusedTogether() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Messages.on(Cancel.class, cancel -> {}).on(Venue.Cancel.class, cancel -> {}))
                .withMessageContainingAll(Venue.Cancel.class.getName(), Cancel.class.getName(), "@TypeName");
    }

    @Test
    void aStageTakesRecordsWithItsOutput() {
        MappedStream orders = store.stream("input");
        orders.append(ORDER);
        orders.append(new Heartbeat());
        try (Stage stage = stream.stage("cancel", orders)) {
            stage.poll(
                    Messages.forStage()
                            .on(
                                    Order.class,
                                    (order, out) -> out.begin()
                                            .putAll(new Cancel(order.id()))
                                            .commit())
                            .otherwise((input, out) -> out.begin().putAll(input).commit()),
                    64);
        }

        assertThat(readAll(entry -> entry.toEntry().fields()))
                .containsExactly(Fields.of(new Cancel(7)), Fields.of("@type", "Heartbeat"));
    }

    @Test
    void aCopyWithOneFieldChangedIsStillTheRecord() {
        MappedStream orders = store.stream("input");
        try (StreamWriter input = orders.writer();
                StreamWriter writer = stream.writer()) {
            input.begin().putAll(ORDER).put(PRICE, 1).commit();
            orders.range(StreamId.MIN, StreamId.MAX, 1, order -> {
                writer.begin()
                        .putAllExcept(order, PRICE)
                        .putDecimal(PRICE, 5, 4)
                        .commit();
                writer.begin().putAllExcept(order, SIDE, PRICE, NUMBER).commit();
            });
        }

        assertThat(readAll(entry -> entry.as(Order.class)))
                .containsExactly(
                        new Order(7, "ESZ6", Side.SELL, 5, 3, ORDER.time()),
                        new Order(7, "ESZ6", null, 0, 3, ORDER.time()));
    }

    @Test
    void aCopyCountsOnlyWhatItKeepsTowardsTheSizeLimit() {
        stream.append(Fields.of("price", "1", "side", "x".repeat(2000)));
        MappedStream small =
                store.stream(Name.of("small"), StreamSettings.defaults().withMaxEntryBytes(1024));
        try (StreamWriter writer = small.writer()) {
            assertRefused(
                    MillraceException.Reason.TOO_LARGE,
                    () -> last(
                            entry -> writer.begin().putAllExcept(entry, PRICE).commit()),
                    "1024");
            last(entry -> writer.begin().putAllExcept(entry, SIDE).commit());
        }

        assertThat(small.range(StreamId.MIN, StreamId.MAX, 2))
                .map(Entry::fields)
                .containsExactly(Fields.of("price", "1"));
    }

    @Test
    void booleansCharactersAndEnumsHaveTheirOwnCalls() {
        Field flag = Field.of("flag");
        Field code = Field.of("code");
        try (StreamWriter writer = stream.writer()) {
            writer.begin().put(flag, true).put(code, 'é').put(SIDE, Side.SELL).commit();
        }

        assertThat(readAll(entry -> entry.toEntry().fields()))
                .containsExactly(Fields.of("flag", "true", "code", "é", "side", "SELL"));
        assertThat(readAll(
                        entry -> List.of(entry.getBoolean(flag), entry.getChar(code), entry.getEnum(SIDE, Side.class))))
                .containsExactly(List.of(true, 'é', Side.SELL));
        assertThatIllegalArgumentException().isThrownBy(() -> last(entry -> entry.getEnum(flag, Side.class)));
        assertThatIllegalArgumentException().isThrownBy(() -> last(entry -> entry.getEnum(SIDE, SyncMode.class)));
        assertThatThrownBy(() -> last(entry -> entry.getBoolean(PRICE))).isInstanceOf(NoSuchElementException.class);
        assertThatThrownBy(() -> last(entry -> entry.getChar(PRICE))).isInstanceOf(NoSuchElementException.class);
        assertThatThrownBy(() -> last(entry -> entry.getEnum(PRICE, Side.class)))
                .isInstanceOf(NoSuchElementException.class);
    }

    private <T> List<T> readAll(Function<EntryView, T> read) {
        List<T> all = new ArrayList<>();
        stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, entry -> all.add(read.apply(entry)));
        return all;
    }

    private Object last(Function<EntryView, ?> read) {
        List<Object> one = new ArrayList<>();
        stream.reverseRange(StreamId.MAX, StreamId.MIN, 1, entry -> one.add(read.apply(entry)));
        return one.get(0);
    }
}
