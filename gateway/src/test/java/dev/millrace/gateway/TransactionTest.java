package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.StoreTransaction;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Value;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Wire;
import dev.millrace.support.Children;
import dev.millrace.support.Effort;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** MULTI is whole or absent. The simulator has the power losses. */
class TransactionTest extends GatewayFixture {
    private static final List<String> BOOKS = List.of("buys", "sells");

    @RegisterExtension
    final Children children = new Children();

    static final class Serving {
        public static void main(String[] arguments) throws IOException {
            try (StreamStore store = StreamStore.open(Path.of(arguments[0]));
                    Gateway gateway =
                            Gateway.start(store, GatewayOptions.defaults().withPort(0))) {
                System.out.println(gateway.address().getPort());
                System.in.readAllBytes();
            }
        }
    }

    private static String order(int number, String padding) {
        // The mark is in the middle, so that a death can come before it as well as after.
        return "MULTI\r\nXADD buys * n %1$d%2$s\r\nSET seen:%1$d 1 NX\r\nXADD sells * n %1$d%2$s\r\nEXEC\r\n"
                .formatted(number, padding);
    }

    private static String outcome(Wire client) throws IOException {
        for (int reply = 0; reply < 4; reply++) {
            client.next();
        }
        return client.next();
    }

    @Test
    @Thorough
    void killedGatewayLeavesEachOrderWholeOrAbsent() throws Exception {
        MappedStream sells = store.stream("sells");
        int sent = 0;
        for (int kill = 0; kill < Effort.of(2, 10, 60); kill++) {
            Process gateway = children.start(Serving.class, storeDirectory());
            Wire client = closing(new Wire(
                    Integer.parseInt(gateway.inputReader(StandardCharsets.UTF_8).readLine())));
            int first = sent;
            client.write(IntStream.range(first, first + 500)
                    .mapToObj(number -> order(number, ""))
                    .collect(Collectors.joining()));
            // Not by the replies, which come only once the gateway has nothing left to do.
            long target = first + 20 + 7L * kill;
            long deadlineNs = System.nanoTime() + Wire.PATIENCE.toNanos();
            while (sells.lastOrdinal() < target) {
                assertThat(System.nanoTime() - deadlineNs).isNegative();
                LockSupport.parkNanos(50_000);
            }
            Children.kill(gateway);

            // As a retry would: it must be answered from whole transactions alone.
            int made = first;
            while (!store.values().setIfAbsent(Name.of("seen:" + made), Value.of(new byte[0]))) {
                made++;
            }
            store.values().remove(Name.of("seen:" + made));
            for (String book : BOOKS) {
                assertThat(numbersIn(store.findStream(book).orElseThrow()))
                        .isEqualTo(IntStream.range(0, made).boxed().toList());
            }
            sent = made;
        }
    }

    private static List<Integer> numbersIn(MappedStream stream) {
        return stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE).stream()
                .map(entry ->
                        Integer.valueOf(new String(entry.fields().value(0), StandardCharsets.UTF_8).replace("x", "")))
                .toList();
    }

    @Test
    @Thorough
    void fullDiskRefusesTheWholeTransaction() throws Exception {
        Sandbox.onTmpfs(directory, 16, List.of(), Filling.class);
    }

    static final class Filling {
        public static void main(String[] arguments) throws IOException {
            try (StreamStore store = StreamStore.open(Path.of(arguments[0], "store"));
                    Gateway gateway =
                            Gateway.start(store, GatewayOptions.defaults().withPort(0));
                    Wire client = new Wire(gateway.address().getPort())) {
                int made = 0;
                for (int round = 0; round < 3; round++) {
                    int first = made;
                    String padding = "x".repeat(20_000);
                    String reply = outcome(client.write(order(made, padding)));
                    while (reply.startsWith("[")) {
                        assertThat(reply).matches("\\[[\\d-]+ .?OK [\\d-]+]");
                        reply = outcome(client.write(order(++made, padding)));
                    }
                    assertThat(reply).startsWith("-EXECABORT").contains("OOM");
                    assertThat(made).isGreaterThan(first);
                    assertThat(store.values().count()).isEqualTo(made);
                    for (String book : BOOKS) {
                        assertThat(numbersIn(store.stream(book)))
                                .isEqualTo(IntStream.range(first, made).boxed().toList());
                    }
                    // One that frees space goes on.
                    client.run("MULTI", "DEL buys", "DEL sells");
                    assertThat(client.ask("EXEC")).isEqualTo("[:1 :1]");
                    await().atMost(Wire.PATIENCE).until(() -> store.freeBytes() > 8 << 20);
                }
            }
        }
    }

    /** The real store, but its transactions meet a full disk at this step, before or after it is made. */
    private StreamStore failingAt(int step, boolean after) {
        return (StreamStore) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {StreamStore.class}, (proxy, method, args) -> {
                    Object result = invoke(method, store, args);
                    return !(result instanceof StoreTransaction real)
                            ? result
                            : Proxy.newProxyInstance(
                                    getClass().getClassLoader(),
                                    new Class<?>[] {StoreTransaction.class},
                                    (same, call, its) -> {
                                        if (call.getName().equals("apply") && its[0].equals(step)) {
                                            BooleanSupplier work = (BooleanSupplier) its[1];
                                            its[1] = (BooleanSupplier) () -> {
                                                if (after) {
                                                    assertThat(work.getAsBoolean())
                                                            .isTrue();
                                                }
                                                throw new MillraceException(
                                                        MillraceException.Reason.FULL, "The test's disk is full.");
                                            };
                                        }
                                        return invoke(call, real, its);
                                    });
                });
    }

    private static Object invoke(Method method, Object target, Object[] args) throws Throwable {
        try {
            return method.invoke(target, args);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    private static final List<String> SET_UP = List.of(
            "XGROUP CREATE in g 0 MKSTREAM",
            "XADD in 1 f v",
            "XADD in 2 f v",
            "XADD in 3 f v",
            "XADD in 4 f v",
            "XADD in 5 f v",
            "XREADGROUP GROUP g c COUNT 4 STREAMS in >",
            "SET old 1 PXAT 99999999999999",
            "SET doomed 1",
            "XADD gone 1 f v");

    private static final List<String> EVERY_KIND = List.of(
            "SET seen 1 NX",
            "SET seen 2 NX",
            "SET old 2 XX KEEPTTL",
            "XADD out 7 f v",
            "XADD out 7 f refused",
            "XADD out MAXLEN 2 8-* f v",
            "XADD out 9 f v",
            "XADD seen 1 f wrongtype",
            "XADD never NOMKSTREAM 1 f v",
            "XLEN out",
            "XACK in g 1",
            "XACKDEL in g IDS 2 2 5",
            "XDEL in 3",
            "XTRIM out MINID 8",
            "PEXPIREAT out 88888888888888",
            "PEXPIREAT out 99999999999999 LT",
            "PEXPIREAT seen 77777777777777 NX",
            "SET bad 1 NX XX",
            "DEL doomed gone",
            "XADD gone 1 f again",
            "RENAME out moved",
            "RENAMENX old new",
            "XGROUP CREATE moved h $",
            "XGROUP SETID moved h 8",
            "XGROUP CREATECONSUMER moved h c",
            "XGROUP CREATE in spare 0",
            "XGROUP DESTROY in spare",
            "MR.SCHEDULE moved AT 55555555555555 f v",
            "XADD moved 10 f v");

    private static List<String> contentOf(StreamStore store) {
        CommandSession session = CommandSession.on(store);
        Stream<String> values = store.values().keys().stream()
                .sorted()
                .map(key -> key + " "
                        + store.values().get(key).map(value -> Arrays.toString(value.bytes()) + value.expiresAt()));
        Stream<String> streams = store.streamNames().stream()
                .map(store::stream)
                .map(stream -> List.of(
                                stream.name(),
                                stream.expiresAt(),
                                stream.scheduled(9).stream()
                                        .map(ScheduledEntry::due)
                                        .toList(),
                                stream.range(StreamId.MIN, StreamId.MAX, 99),
                                session.execute("XINFO", "GROUPS", stream.name().toString()))
                        .toString());
        return Stream.concat(values, streams).toList();
    }

    private static void run(StreamStore on, Stream<String> lines) {
        CommandSession session = CommandSession.on(on);
        lines.forEach(line -> session.execute(line.split(" ", -1)));
    }

    @Test
    void survivorFinishesEveryKindOfCommandFromAnyStep() {
        run(store, Stream.concat(SET_UP.stream(), EVERY_KIND.stream()));
        List<String> expected = contentOf(store);
        assertThat(expected).hasSize(5);

        for (int point = 0; point < 2 * EVERY_KIND.size(); point += Effort.of(5, 1, 1)) {
            run(store, Stream.concat(Stream.of("FLUSHALL"), SET_UP.stream()));
            StreamStore failing = failingAt(point / 2, point % 2 == 1);
            try {
                run(
                        failing,
                        Stream.of(List.of("MULTI"), EVERY_KIND, List.of("EXEC")).flatMap(List::stream));
                assertThat(point % 2)
                        .as("only a command's own error comes before the failure")
                        .isOne();
            } catch (MillraceException e) {
                assertThat(e.reason()).isEqualTo(MillraceException.Reason.OUTCOME_UNKNOWN);
            }

            assertThat(store.values().setIfAbsent(Name.of("seen"), Value.of(new byte[0])))
                    .isFalse();
            assertThat(contentOf(store))
                    .as("stopped at %s", EVERY_KIND.get(point / 2))
                    .isEqualTo(expected);
        }
    }

    @Test
    void housekeeperAndBackupFinishATransactionThatNobodyAsksAbout() {
        MappedStream out = store.stream("out");
        assertThatThrownBy(() -> run(failingAt(1, false), Stream.of("MULTI", "SET a 1", "XADD out * f v", "EXEC")))
                .hasMessageContaining("Do not send it again");
        await().atMost(Wire.PATIENCE).until(() -> out.length() == 1);

        assertThatThrownBy(() -> run(failingAt(1, false), Stream.of("MULTI", "SET b 1", "XADD out * f v", "EXEC")))
                .hasMessageContaining("Do not send it again");
        assertThat(StreamStore.verify(storeDirectory()).problems()).isEmpty();
        StreamStore.backup(storeDirectory(), directory.resolve("copy"));

        StreamStore copy = closing(StreamStore.open(directory.resolve("copy")));
        assertThat(copy.stream("out").length()).isEqualTo(copy.values().count()).isEqualTo(2);
        run(copy, Stream.of("MULTI", "SET c 1", "XADD out * f v", "EXEC"));
        assertThat(copy.stream("out").length()).isEqualTo(copy.values().count()).isEqualTo(3);
    }

    @Test
    void salvageFinishesATransactionThatWasLeftOpen() {
        run(store, Stream.of("XADD out * f v"));
        assertThatThrownBy(() -> run(failingAt(1, false), Stream.of("MULTI", "SET a 1", "XADD out * f v", "EXEC")))
                .hasMessageContaining("Do not send it again");
        store.close();

        assertThat(StreamStore.verify(storeDirectory()).problems()).isEmpty();
        assertThat(StreamStore.salvage(storeDirectory(), directory.resolve("copy"))
                        .problems())
                .isEmpty();

        StreamStore copy = closing(StreamStore.open(directory.resolve("copy")));
        assertThat(copy.values().count()).isOne();
        assertThat(copy.stream("out").length()).isEqualTo(2);
    }

    @Test
    void backlogRefusesATransactionWholeOrAdmitsItWhole() throws IOException {
        store.stream(Name.of("s"), StreamSettings.defaults().withMaxBacklog(1)).createGroup("g", StreamId.MIN);
        Wire client = connect();

        client.run("MULTI", "XADD s 1 f v", "XADD s 2 f v");
        assertThat(client.ask("EXEC")).isEqualTo("[1-0 2-0]");
        client.run("MULTI", "SET seen 1", "XADD s 3 f v");
        assertThat(client.ask("EXEC")).startsWith("-EXECABORT").contains("'g'");
        assertThat(client.ask("EXISTS seen")).isEqualTo(":0");
    }

    @Test
    void scheduledEntryWaitsForATransactionToEnd() {
        MappedStream stream = store.stream("s");
        try (StoreTransaction steps = store.transaction()) {
            steps.reserve(List.of(Name.of("s")));
            stream.schedule(Fields.of("f", "due"), Instant.EPOCH);
            try (StreamWriter writer = stream.writer()) {
                assertThat(writer.drain()).isZero();
            }
        }

        await().atMost(Wire.PATIENCE).until(() -> stream.length() == 1);
    }

    @Test
    void entryThatIsScheduledInATransactionLandsAfterIt() throws IOException {
        Wire client = connect();
        client.run("MULTI", "MR.SCHEDULE s AT 0 f due");
        for (int i = 0; i < 200; i++) {
            client.run("SET slow " + i);
        }
        client.run("XLEN s");

        assertThat(client.ask("EXEC")).endsWith(" :0]");
        await().atMost(Wire.PATIENCE).until(() -> store.stream("s").length() == 1);
    }

    @Test
    void scheduledEntryFailsAWatch() throws IOException {
        Wire client = connect();
        client.run("XADD s 1 f v", "WATCH s");
        store.stream("s").schedule(Fields.of("f", "due"), Instant.EPOCH);
        await().atMost(Wire.PATIENCE).until(() -> store.stream("s").length() == 2);

        client.run("MULTI", "SET seen 1", "XADD s * f v");
        client.ask("EXEC");

        assertThat(client.ask("EXISTS seen")).isEqualTo(":0");
        assertThat(store.stream("s").length()).isEqualTo(2);
    }
}
