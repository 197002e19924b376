package dev.millrace.samples.matching;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.TestStore;
import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Crew;
import dev.millrace.support.Jvm;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MatchingTest {
    private static final boolean LONG_RUN = Boolean.getBoolean("millrace.long");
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
        int kills = LONG_RUN ? 300 : 12;
        long ordersEach = LONG_RUN ? 500_000 : 20_000;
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
