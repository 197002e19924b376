package dev.millrace.cli.growth;

import static dev.millrace.cli.growth.Measure.medianUs;
import static dev.millrace.cli.growth.Measure.require;

import dev.millrace.ConsumerGroup;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.PendingQuery;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntConsumer;

/** The everyday calls of the Java API, on one stream of six-field orders. */
final class CallCosts {
    static final List<Measure> ALL = List.of(
            new Measure("calls", 400_000, CallCosts::calls), new Measure("attaching", 20_000, CallCosts::attaching));

    private static final Name ORDERS = Name.of("orders");
    private static final Name WORKER = Name.of("worker");
    private static final Field ID = Field.of("id");
    private static final Field SYMBOL = Field.of("symbol");
    private static final Field SIDE = Field.of("side");
    private static final Field PRICE = Field.of("price");
    private static final Field QUANTITY = Field.of("quantity");
    private static final Field ACCOUNT = Field.of("account");
    private static final int CALLS_PER_SAMPLE = 50;
    private static final double A_THIRD_NS = 167;

    private CallCosts() {}

    private static void calls(int entries, Path directory, Figures figures) {
        try (StreamStore store = StreamStore.open(directory)) {
            MappedStream stream = store.stream(ORDERS);
            StreamId[] ids = fill(stream, entries);
            figures.flat(
                            "finding a stream, ns",
                            ns(
                                    2_000_000,
                                    call -> require(store.findStream(ORDERS).isPresent())))
                    .bar(A_THIRD_NS);
            figures.flat("length, ns", ns(2_000_000, call -> require(stream.length() == entries)))
                    .bar(A_THIRD_NS);
            figures.flat(
                    "lastId, ns", ns(500_000, call -> require(stream.lastId().equals(ids[entries - 1]))));
            figures.flat("info, ns", ns(100_000, call -> require(stream.info().length() == entries)));
            figures.flat(
                            "range of 100, ns each",
                            ns(
                                            20_000,
                                            call -> require(stream.range(
                                                                    ids[anyOf(call, entries - 100)], StreamId.MAX, 100)
                                                            .size()
                                                    == 100))
                                    / 100)
                    .bar(223);
            groupCalls(stream, ids, figures);
            figures.flat(
                    "a trim by one entry, ns",
                    ns(100_000, call -> require(stream.trim(Trim.toLength(entries - 1L - call)) == 1)));
            long length = stream.length();
            figures.flat(
                    "a delete, then info, ns",
                    ns(
                            2_000,
                            call -> require(stream.delete(ids[100_001 + anyOf(call, entries - 100_001)])
                                    && stream.info().length() == length - 1 - call)));
            long left = stream.length();
            figures.flat(
                    "a trim by one entry, among deleted ones, ns",
                    ns(50_000, call -> require(stream.trim(Trim.toLength(left - 1 - call)) == 1)));
            Fields one = Fields.of("id", "1234567");
            Fields six = stream.range(StreamId.MIN, StreamId.MAX, 1).get(0).fields();
            figures.flat("append(Fields) of one field, ns", ns(1_000_000, call -> stream.append(one)))
                    .bar(A_THIRD_NS);
            figures.flat("append(Fields) of six, ns", ns(500_000, call -> stream.append(six)));
        }
    }

    private static void groupCalls(MappedStream stream, StreamId[] ids, Figures figures) {
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        ReadOptions one = ReadOptions.defaults().withCount(1);
        int half = ids.length / 2;
        figures.flat(
                "a group's read of one, ns",
                ns(100_000, call -> require(group.read(WORKER, one).size() == 1)));
        try (GroupConsumer consumer = group.consumer("other")) {
            consumer.poll(entry -> {}, ids.length);
        }
        PendingQuery ten = PendingQuery.all().withCount(10);
        figures.flat(
                "the first ten pending, ns",
                ns(50_000, call -> require(group.pending(ten).size() == 10)));
        int quarter = half / 2;
        figures.flat("ack(id), in order, ns", ns(quarter, call -> require(group.ack(ids[call]))))
                .bar(A_THIRD_NS);
        figures.flat(
                        "ack(id), in no order within 1,000, ns",
                        ns(quarter, call -> require(group.ack(ids[quarter + call / 1000 * 1000 + call * 377 % 1000]))))
                .bar(A_THIRD_NS);
        figures.flat(
                "ack(id), of any that is pending, ns",
                ns(100_000, call -> require(group.ack(ids[half + anyOf(call, half)]))));
    }

    private static void attaching(int entries, Path directory, Figures figures) {
        try (StreamStore store = StreamStore.open(directory)) {
            MappedStream stream = store.stream(ORDERS);
            fill(stream, entries);
            ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
            for (String which : List.of("a new name", "a known name")) {
                figures.flat(
                                "attaching a consumer under " + which + ", us",
                                medianUs(
                                        200, pod -> group.consumer("pod-" + pod).close()))
                        .bar(333);
                figures.flat(
                                "opening a producer under " + which + ", us",
                                medianUs(
                                        200,
                                        pod -> stream.producer("pod-" + pod).close()))
                        .bar(1167);
            }
        }
    }

    private static StreamId[] fill(MappedStream stream, int entries) {
        StreamId[] ids = new StreamId[entries];
        try (StreamWriter writer = stream.writer()) {
            for (int i = 0; i < entries; i++) {
                writer.begin()
                        .put(ID, 1_000_000L + i)
                        .put(SYMBOL, "MSFT")
                        .put(SIDE, i % 2 == 0 ? "BUY" : "SELL")
                        .putDecimal(PRICE, 4_125_000 + i % 1000, 4)
                        .put(QUANTITY, 100 + i % 900)
                        .put(ACCOUNT, "ACCOUNT-00042")
                        .commit();
                ids[i] = writer.lastId();
            }
        }
        return ids;
    }

    /** Each call gets another number below {@code bound}, in no order. */
    private static int anyOf(int call, int bound) {
        return (int) (call * 2_000_000_011L % bound);
    }

    /** Reading the clock would be a large part of one call, so each sample is of several. */
    private static double ns(int calls, IntConsumer work) {
        return medianUs(calls / CALLS_PER_SAMPLE, sample -> {
                    for (int i = 0; i < CALLS_PER_SAMPLE; i++) {
                        work.accept(sample * CALLS_PER_SAMPLE + i);
                    }
                })
                * 1000
                / CALLS_PER_SAMPLE;
    }
}
