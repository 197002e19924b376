package dev.millrace.samples.matching;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.TestStore;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.aeron.Stack;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.samples.matching.Trading.Fill;
import dev.millrace.samples.matching.Trading.Order;
import dev.millrace.samples.matching.Trading.Price;
import dev.millrace.samples.matching.Trading.Reject;
import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Crew;
import dev.millrace.support.Effort;
import dev.millrace.support.FreePorts;
import dev.millrace.support.Jvm;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MatchingTest {
    private static final List<String> ROLES =
            List.of("london", "chicago", "prices", "risk", "matching", "matching", "drop copy");
    private static final Instant OPEN = Instant.parse("2026-03-02T14:30:00Z");
    private static final Field TYPE = Field.of("@type");

    @Test
    void anOrderTradesAtTheBestPriceFirstAndThenWithTheOldest() {
        try (TestStore test = TestStore.at(OPEN)) {
            Stream.of(
                            new Order("a", false, 10_50, 5, 0),
                            new Order("b", false, 10_25, 5, 0),
                            new Order("c", false, 10_25, 5, 0),
                            new Order("d", false, 11_00, 5, 0),
                            new Order("e", true, 10_25, 2, 0),
                            new Order("f", true, 10_75, 20, 0),
                            new Order("g", false, 9_00, 1, 0))
                    .forEach(test.stream("checked")::append);

            match(test.store());

            assertThat(all(test.stream("fills"), Fill.class))
                    .containsExactly(
                            new Fill(1, "e", "b", 10_25, 2),
                            new Fill(2, "f", "b", 10_25, 3),
                            new Fill(3, "f", "c", 10_25, 5),
                            new Fill(4, "f", "a", 10_50, 5),
                            new Fill(5, "g", "f", 10_75, 1));
        }
    }

    @Test
    void anOrderTradesUntilItsTimeAndKeepsItsPlaceAcrossASnapshot() {
        try (TestStore test = TestStore.at(OPEN)) {
            long inOneMinute = OPEN.plusSeconds(60).getEpochSecond() * 1_000_000_000;
            test.stream("checked").append(new Order("timed", false, 10_00, 5, inOneMinute));
            test.stream("checked").append(new Order("lasting", false, 10_00, 5, 0));
            match(test.store());
            test.restart();

            test.advance(Duration.ofMillis(59_999));
            test.stream("checked").append(new Order("before", true, 10_00, 1, 0));
            test.advance(Duration.ofMillis(1));
            test.stream("checked").append(new Order("after", true, 10_00, 1, 0));
            match(test.store());

            assertThat(all(test.stream("fills"), Fill.class))
                    .containsExactly(
                            new Fill(1, "before", "timed", 10_00, 1), new Fill(2, "after", "lasting", 10_00, 1));
        }
    }

    @Test
    void anOrderIsCheckedAgainstThePriceBeforeIt() {
        try (TestStore test = TestStore.at(OPEN)) {
            Order near = new Order("near", true, 5000_00, 100, 0);
            test.stream("orders").append(new Order("early", true, 5000_00, 1, 0));
            test.stream("prices").append(new Price(5003_00));
            test.stream("orders").append(near);
            test.stream("orders").append(new Order("large", true, 5000_00, 101, 0));
            test.stream("prices").append(new Price(5003_01));
            test.stream("orders").append(new Order("late", true, 5000_00, 1, 0));

            check(test.store());

            assertThat(all(test.stream("checked"), Order.class)).containsExactly(near);
            assertThat(all(test.stream("rejected"), Reject.class))
                    .containsExactly(
                            new Reject("early", "too far from 601200"),
                            new Reject("large", "too large"),
                            new Reject("late", "too far from 500301"));
        }
    }

    @Test
    void killsChangeNoFill(@TempDir Path directory) {
        int kills = Effort.of(6, 12, 300);
        long ordersEach = Effort.of(12_000, 20_000, 500_000);
        List<ChildJvm> started = new ArrayList<>();
        try (StreamStore store = Exchange.open(directory.toString());
                StreamStore broker = StreamStore.open(directory.resolve("broker"))) {
            Crew crew = new Crew(ROLES.size(), index -> {
                started.add(new ChildJvm(Jvm.command(Member.class, directory, ROLES.get(index), ordersEach, 5000)));
                return started.get(started.size() - 1);
            });
            Random random = new Random(16);
            for (int kill = 1; kill <= kills; kill++) {
                long due = 2 * ordersEach * kill / (kills + 1);
                await(crew, () -> store.stream("orders").lastOrdinal() >= due);
                crew.killOne(random);
            }
            long ordersAtLastKill = store.stream("orders").lastOrdinal();
            await(
                    crew,
                    () -> store.stream("orders").lastOrdinal() >= 2 * ordersEach
                            && store.stream("prices").lastOrdinal() >= ordersEach
                            && Exchange.isQuiet(store)
                            && broker.stream("fills")
                                    .lastId()
                                    .equals(store.stream("fills").lastId()));
            crew.killAll();

            assertCheckedAsIfUndisturbed(store);
            assertMatchedAsIfUndisturbed(store);
            assertThat(store.stream("orders").length()).isEqualTo(2 * ordersEach);
            assertThat(store.stream("fills").length()).isGreaterThan(ordersEach / 2);
            assertSame(store.stream("fills"), broker.stream("fills"), entry -> entry);
            assertThat(store.stream("stage:matching:snapshots").lastOrdinal()).isPositive();
            assertThat(StreamStore.verify(store.directory()).problems()).isEmpty();
            System.out.printf(
                    "%d kills, the last at order %d; %d fills%n",
                    kills, ordersAtLastKill, store.stream("fills").length());
        } finally {
            started.forEach(ChildJvm::close);
        }
    }

    @Test
    @Thorough
    void hotOnTwoMachinesTheLossOfOneLeavesNoGapInTheFills(@TempDir Path directory) {
        String members = FreePorts.memberList(3);
        List<ChildJvm> machines = IntStream.range(0, 3)
                .mapToObj(member -> new ChildJvm(Jvm.command(
                        List.of("--add-opens", "java.base/java.util.zip=ALL-UNNAMED"),
                        Machine.class,
                        directory.resolve("machine-" + member),
                        members,
                        member)))
                .toList();
        try {
            int leader = Integer.parseInt(machines.get(0).await("led by"));
            ChildJvm follower = machines.get((leader + 1) % 3);
            for (ChildJvm hot : List.of(machines.get(leader), follower)) {
                hot.go();
                hot.await("running: matching");
            }
            String here = directory.resolve("machine-" + leader).toString();
            try (StreamStore store = Exchange.open(here);
                    ChildJvm gateway = new ChildJvm(Jvm.command(Member.class, here, "london", 12_000, 2_000))) {
                RiskCheck check = new RiskCheck(store.stream("rejected"));
                Stage risk = check.open(store);
                IntConsumer passOn = count -> Await.until("the orders are checked", () -> {
                    gateway.requireAlive();
                    risk.poll(check.handler, 64);
                    return store.stream("orders").readers().get(0).lag() == 0
                            && store.stream("orders").length() >= count;
                });
                passOn.accept(7_000);
                StreamId beforeKill = store.stream("fills").lastId();
                follower.kill();
                passOn.accept(12_000);

                Await.until("every order is matched or has expired", () -> isMatched(store));
                assertMatchedAsIfUndisturbed(store);
                long[] times = store.stream("fills").range(beforeKill, StreamId.MAX, 12_000).stream()
                        .mapToLong(fill -> fill.id().millis())
                        .toArray();
                System.out.printf(
                        "%d fills; the longest pause from the kill on was %d ms%n",
                        store.stream("fills").length(),
                        IntStream.range(1, times.length)
                                .mapToLong(i -> times[i] - times[i - 1])
                                .max()
                                .orElseThrow());
            }
        } finally {
            machines.forEach(ChildJvm::close);
            IntStream.range(0, 3)
                    .forEach(member -> IoUtil.delete(
                            Stack.sharedMemoryOf(
                                    directory.resolve("machine-" + member).resolve("exchange/cluster")),
                            true));
        }
    }

    /** A node, and on request a matching engine. */
    static final class Machine {
        public static void main(String[] arguments) throws IOException {
            Child.followParent();
            Node node = Node.start(
                    new NodeSettings(
                            Path.of(arguments[0], "exchange"),
                            Members.parse(arguments[1]),
                            Integer.parseInt(arguments[2]),
                            false,
                            false,
                            NodeSettings.SNAPSHOT_BYTES,
                            NodeSettings.KEPT_LOG_BYTES),
                    StoreOptions.defaults(),
                    Node.News.of(Child::say, error -> Child.say(error.toString())));
            Await.until(
                    "there is a leader",
                    () -> node.store().cluster().orElseThrow().leader() >= 0);
            Child.awaitGo("led by " + node.store().cluster().orElseThrow().leader());
            MatchingEngine.main(arguments);
        }
    }

    private static void await(Crew crew, BooleanSupplier condition) {
        Await.until("the orders have gone on", () -> {
            crew.requireAlive();
            return condition.getAsBoolean();
        });
    }

    private static boolean isMatched(StreamStore store) {
        MappedStream checked = store.stream("checked");
        return checked.scheduledCount() == 0 && checked.readers().stream().allMatch(stage -> stage.lag() == 0);
    }

    /** Each order has one output, which bears its step. The steps between were prices, so the run can be repeated. */
    private static void assertCheckedAsIfUndisturbed(StreamStore store) {
        try (TestStore calm = TestStore.at(Instant.EPOCH);
                StreamWriter passed = calm.stream("passed").writer();
                StreamWriter inputs = calm.stream("orders").writer();
                StreamReader orders = store.stream("orders").readerAfter(StreamId.MIN);
                StreamReader prices = store.stream("prices").readerAfter(StreamId.MIN)) {
            LongStream.Builder steps = LongStream.builder();
            forEach(store.stream("rejected"), entry -> steps.add(entry.producerNumber()));
            forEach(store.stream("checked"), entry -> {
                if (!entry.textEquals(TYPE, "Expiry")) {
                    steps.add(entry.producerNumber());
                    passed.begin().putAll(entry).commit();
                }
            });
            EntryHandler copy = entry -> inputs.begin().putAll(entry).commit();
            long last = 0;
            for (long step : steps.build().sorted().toArray()) {
                assertThat(step).isGreaterThan(last);
                int between = (int) (step - last - 1);
                assertThat(prices.poll(copy, between) + orders.poll(copy, 1)).isEqualTo(between + 1);
                last = step;
            }
            assertThat(orders.poll(copy, 1)).as("orders with no output").isZero();

            check(calm.store());

            assertSame(calm.stream("passed"), calm.stream("checked"), Entry::fields);
            assertSame(store.stream("rejected"), calm.stream("rejected"), Entry::fields);
        }
    }

    /** The calm store's clock stands still, so its timers wait there, to be compared with those that fired. */
    private static void assertMatchedAsIfUndisturbed(StreamStore store) {
        try (TestStore calm = TestStore.at(Instant.EPOCH)) {
            Map<Fields, Instant> fired = new HashMap<>();
            try (StreamWriter checked = calm.stream("checked").writer()) {
                forEach(store.stream("checked"), entry -> {
                    checked.begin().putAll(entry).commit();
                    if (entry.textEquals(TYPE, "Expiry")) {
                        assertThat(fired.put(entry.toEntry().fields(), Instant.ofEpochMilli(entry.idMillis())))
                                .as("an earlier expiry of the order")
                                .isNull();
                    }
                });
            }

            match(calm.store());

            assertSame(store.stream("fills"), calm.stream("fills"), Entry::fields);
            assertThat(calm.stream("checked").scheduled(Integer.MAX_VALUE))
                    .isNotEmpty()
                    .hasSize(fired.size())
                    .allSatisfy(timer -> assertThat(fired.get(timer.fields())).isAfterOrEqualTo(timer.due()));
        }
    }

    private static void check(StreamStore store) {
        RiskCheck risk = new RiskCheck(store.stream("rejected"));
        try (Stage stage = risk.open(store)) {
            drain(stage, risk.handler);
        }
    }

    private static void match(StreamStore store) {
        MatchingEngine engine = new MatchingEngine();
        try (Stage stage = store.stage("matching")
                .from(store.stream("checked"))
                .to(store.stream("fills"))
                .state(engine.book)
                .open()) {
            drain(stage, engine.handler);
            stage.snapshot();
        }
    }

    private static void drain(Stage stage, StageHandler handler) {
        Await.until("the stage is idle", () -> stage.poll(handler, Integer.MAX_VALUE) == 0 && stage.isCaughtUp());
    }

    private static void forEach(MappedStream stream, EntryHandler handler) {
        stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, handler);
    }

    private static <T extends Record> List<T> all(MappedStream stream, Class<T> type) {
        List<T> records = new ArrayList<>();
        forEach(stream, entry -> records.add(entry.as(type)));
        return records;
    }

    private static void assertSame(MappedStream one, MappedStream other, Function<Entry, Object> part) {
        assertThat(one.length()).isEqualTo(other.length());
        try (StreamReader first = one.readerAfter(StreamId.MIN);
                StreamReader second = other.readerAfter(StreamId.MIN)) {
            first.poll(
                    entry -> second.poll(
                            twin -> assertThat(part.apply(entry.toEntry())).isEqualTo(part.apply(twin.toEntry())), 1),
                    Integer.MAX_VALUE);
        }
    }

    static final class Member {
        public static void main(String[] arguments) {
            Child.followParent();
            switch (arguments[1]) {
                case "risk" -> RiskCheck.main(arguments);
                case "matching" -> MatchingEngine.main(arguments);
                case "drop copy" -> DropCopy.main(arguments);
                default -> Feed.main(arguments);
            }
            Child.awaitGo("done");
        }
    }
}
