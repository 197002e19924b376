package dev.millrace.samples.matching;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.TestStore;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.aeron.Stack;
import dev.millrace.cluster.internal.peers.Members;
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
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MatchingTest {
    private static final List<String> ROLES = List.of("london", "chicago", "risk", "matching", "matching", "drop copy");

    @Test
    void anOrderTradesAtTheBestPriceFirstAndThenWithTheOldest() {
        try (TestStore test = TestStore.at(Instant.parse("2026-03-02T14:30:00Z"));
                Stage stage = test.stream("fills").stage("matching", test.stream("checked"))) {
            Stream.of(
                            "a sell 10.5 5",
                            "b sell 10.25 5",
                            "c sell 10.25 5",
                            "d sell 11 5",
                            "e buy 10.25 2",
                            "f buy 10.75 20",
                            "g sell 9 1")
                    .map(order -> order.split(" ", -1))
                    .forEach(words -> test.stream("checked")
                            .append(Fields.of(
                                    "type", "new", "order", words[0], "side", words[1], "price", words[2], "qty",
                                    words[3])));

            stage.poll(new MatchingEngine(new OrderBook()), 100);

            assertThat(test.stream("fills").range(StreamId.MIN, StreamId.MAX, 100))
                    .map(fill -> String.join(" ", fill.fields().toMap().values()))
                    .containsExactly(
                            "1 e b 10.25 2", "2 f b 10.25 3", "3 f c 10.25 5", "4 f a 10.50 5", "5 g f 10.75 1");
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
                            && Exchange.isQuiet(store)
                            && broker.stream("fills")
                                    .lastId()
                                    .equals(store.stream("fills").lastId()));
            crew.killAll();

            runUndisturbed(store.stream("orders"), new RiskCheck(), store.stream("checked again"));
            runUndisturbed(
                    store.stream("checked again"), new MatchingEngine(new OrderBook()), store.stream("fills again"));
            assertThat(store.stream("orders").length()).isEqualTo(2 * ordersEach);
            assertThat(store.stream("fills").length()).isGreaterThan(ordersEach / 2);
            assertSame(store.stream("fills"), store.stream("fills again"), Entry::fields);
            assertSame(store.stream("fills"), broker.stream("fills"), entry -> entry);
            assertThat(directory.resolve("book")).exists();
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
                    Stage risk = store.stream("checked").stage("risk", store.stream("orders"));
                    ChildJvm gateway = new ChildJvm(Jvm.command(Member.class, here, "london", 12_000, 2_000))) {
                IntConsumer passOn = count -> Await.until("the orders are checked", () -> {
                    gateway.requireAlive();
                    risk.poll(new RiskCheck(), 64);
                    return store.stream("checked").length() >= count;
                });
                passOn.accept(7_000);
                StreamId beforeKill = store.stream("fills").lastId();
                follower.kill();
                passOn.accept(12_000);

                try (TestStore undisturbed = TestStore.at(Instant.EPOCH)) {
                    store.stream("checked")
                            .range(StreamId.MIN, StreamId.MAX, 12_000)
                            .forEach(order -> undisturbed.stream("checked").append(order.fields()));
                    runUndisturbed(
                            undisturbed.stream("checked"),
                            new MatchingEngine(new OrderBook()),
                            undisturbed.stream("fills"));
                    Await.until(
                            "every fill is there",
                            () -> store.stream("fills").length()
                                    >= undisturbed.stream("fills").length());
                    assertSame(store.stream("fills"), undisturbed.stream("fills"), Entry::fields);
                }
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

    private static void runUndisturbed(MappedStream input, StageHandler handler, MappedStream output) {
        try (Stage stage = output.stage("again", input)) {
            assertThat((long) stage.poll(handler, Integer.MAX_VALUE)).isEqualTo(input.length());
        }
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
                default -> Gateway.main(arguments);
            }
            Child.awaitGo("done");
        }
    }
}
