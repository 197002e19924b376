package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import dev.millrace.support.Await;
import dev.millrace.support.FreePorts;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** Redis clients on three members get the answers that one server would give, though one member's clock is a day ahead. */
@Thorough
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ClusterWritesTest {
    private static final Deque<AutoCloseable> PARTS = new ArrayDeque<>();
    private static final List<Wire> CLIENTS = new ArrayList<>();
    private static final List<Node> NODES = new ArrayList<>();
    private static final long DAY = Duration.ofDays(1).toMillis();

    @TempDir
    static Path root;

    @BeforeAll
    static void start() throws IOException {
        Members members = Members.parse(FreePorts.memberList(3));
        StoreOptions options =
                StoreOptions.defaults().withClock(TransactionClock.system()).withLockTimeout(Duration.ofSeconds(30));
        List<StreamStore> stores = new ArrayList<>();
        for (int id = 0; id < members.count(); id++) {
            NodeSettings settings = new NodeSettings(
                    root.resolve("member-" + id),
                    members,
                    id,
                    false,
                    false,
                    NodeSettings.SNAPSHOT_BYTES,
                    NodeSettings.KEPT_LOG_BYTES);
            StoreOptions own = id == 1
                    ? options.withClock(TransactionClock.over(() -> System.currentTimeMillis() + DAY))
                    : options;
            NODES.add(closing(Node.start(settings, own, Node.News.of(line -> {}, Throwable::printStackTrace))));
            StreamStore store = NODES.get(id).store();
            stores.add(store);
            Gateway gateway =
                    closing(Gateway.start(store, GatewayOptions.defaults().withPort(0)));
            CLIENTS.add(closing(new Wire(gateway.address().getPort())));
        }
        Await.until(
                "all are in touch",
                () -> stores.stream()
                        .allMatch(store -> store.cluster().orElseThrow().inTouch()));
    }

    private static <T extends AutoCloseable> T closing(T part) {
        PARTS.push(part);
        return part;
    }

    @AfterAll
    static void stop() {
        CloseHelper.closeAll(PARTS);
    }

    private static Wire on(int member) {
        return CLIENTS.get(member % CLIENTS.size());
    }

    /** Sends them all before it reads a reply. */
    private static List<Resp> pipeline(Wire client, List<String> lines) throws IOException {
        client.write(lines.stream().map(Wire::split).map(Wire::encode).collect(Collectors.joining()));
        List<Resp> replies = new ArrayList<>();
        while (replies.size() < lines.size()) {
            replies.add(client.read());
        }
        return replies;
    }

    private static String ask(Wire client, String... lines) throws IOException {
        return pipeline(client, List.of(lines)).stream().map(Resp::toString).collect(Collectors.joining(" "));
    }

    private interface Work {
        void run(int member) throws IOException;
    }

    private static void onAllAtOnce(Work work) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(CLIENTS.size());
        try {
            for (Future<Boolean> done : threads.invokeAll(IntStream.range(0, CLIENTS.size())
                    .<Callable<Boolean>>mapToObj(member -> () -> {
                        work.run(member);
                        return true;
                    })
                    .toList())) {
                done.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }

    @Test
    void eachWriteSeesWhatAnotherMemberHasJustConfirmed() throws IOException {
        String script = """
                XADD s 1-1 n 1 => 1-1
                XDEL s 1-1 => :1
                XADD s NOMKSTREAM 2-1 n 2 => 2-1
                XTRIM s MAXLEN 0 => :1
                XADD s 3-1 n 3 => 3-1
                XDELEX s DELREF IDS 1 3-1 => [:1]
                XGROUP CREATE s g $ => +OK
                XCLAIM s g c 0 1-1 => []
                XGROUP SETID s g 0 => +OK
                XGROUP DESTROY s g => :1
                XSETID s 4-1 => +OK
                EXPIRE s 1000 NX => :1
                EXPIRE s 1000 NX => :0
                PERSIST s => :1
                RENAME s t => +OK
                XADD s 1-1 n 1 => 1-1
                RENAMENX t s => :0
                DEL s => :1
                SET s v NX => +OK
                XADD s 1-1 n 1 => -WRONGTYPE
                RENAME s u => +OK
                DEL t u => :2
                XADD t NOMKSTREAM 5-1 n 5 => $-1
                """;
        int member = 0;
        for (int round = 0; round < 6; round++) {
            for (String line : script.lines().toList()) {
                String[] parts = line.split(" => ", 2);
                assertThat(on(member++).ask(parts[0])).as(line).startsWith(parts[1]);
            }
        }
    }

    @Test
    void aChangeThatWasConfirmedBeforeAWatchDoesNotAbortItsTransaction() throws IOException {
        for (int round = 1; round <= 30; round++) {
            assertThat(ask(on(round), "XADD w %d-1 n 1".formatted(round))).isEqualTo(round + "-1");
            assertThat(ask(on(round + 1), "WATCH w", "MULTI", "XADD w %d-2 n 2".formatted(round), "EXEC"))
                    .isEqualTo("+OK +OK +QUEUED [%d-2]".formatted(round));
        }
    }

    @Test
    void aPipelineIsAnsweredInOrderAsItsCommandsWouldBeOneAtATime() throws IOException {
        assertThat(ask(
                        on(1),
                        "XADD p 1-1 n 1",
                        "XADD p 1-1 n 1",
                        "XADD q MAXLEN 1 1-1 n 1",
                        "XADD q MAXLEN 1 2-1 n 2",
                        "XADD q 3-1 n 3",
                        "XADD r NOMKSTREAM 1-1 n 1",
                        "XADD p nonsense n 1",
                        "XADD p 2-1 n 2",
                        "XLEN q",
                        "XADD p 3-1 n 3",
                        "XLEN p"))
                .matches("1-1 -ERR The ID .* 1-1 2-1 3-1 .-1 -ERR Invalid .* 2-1 :2 3-1 :3");
    }

    @Test
    void aPipelineStopsAtTheBacklogLimitAndATransactionThatWouldPassItIsRefused() throws IOException {
        on(0).run("XGROUP CREATE limited g $ MKSTREAM", "MR.CONFIG limited max-backlog 5");

        assertThat(ask(on(1), ("MULTI," + "XADD limited * n 1,".repeat(6) + "EXEC").split(",")))
                .contains("-EXECABORT", "max-backlog");
        assertThat(pipeline(on(2), Collections.nCopies(8, "XADD limited * n 1")))
                .map(reply -> reply.toString().startsWith("-"))
                .containsExactly(false, false, false, false, false, true, true, true);
    }

    @Test
    void nothingComesBetweenTheCommandsOfATransaction() throws Exception {
        onAllAtOnce(member -> {
            for (int round = 0; round < 10; round++) {
                String add = "XADD whole * from " + member;
                assertThat(ask(on(member), ("MULTI," + (add + ",").repeat(20) + "EXEC").split(",")))
                        .doesNotContain(" -");
                assertThat(ask(
                                on(member),
                                "MULTI",
                                "DEL mixed",
                                "XADD mixed 1-1 n 1",
                                "XLEN mixed",
                                "XADD mixed 2-1 n 2",
                                "XDEL mixed 1-1",
                                "XLEN mixed",
                                "EXEC"))
                        .endsWith(" 1-1 :1 2-1 :1 :1]");
            }
        });

        on(0).run("DEL nothing");
        assertThat(on(0).ask("XRANGE whole - +").replaceAll("[0-9]+-[0-9]+|[^0-9]", ""))
                .hasSize(600)
                .matches("(0{20}|1{20}|2{20})+");
    }

    @Test
    void watchLosesNoUpdateBetweenMembers() throws Exception {
        onAllAtOnce(member -> {
            Wire client = on(member);
            for (int added = 0; added < 10; ) {
                client.run("WATCH count");
                String count = client.ask("GET count");
                int next = count.equals("$-1") ? 1 : Integer.parseInt(count) + 1;
                added += ask(client, "MULTI", "SET count " + next, "EXEC").endsWith("[+OK]") ? 1 : 0;
            }
        });

        assertThat(on(0).ask("SET count 0 GET")).isEqualTo("30");
    }

    @Test
    void aTransactionsAcknowledgementIsInTheLogOnceItIsAnswered() throws IOException {
        on(0).run("XGROUP CREATE in g $ MKSTREAM", "XADD in 1-1 n 1");
        assertThat(on(1).ask("XREADGROUP GROUP g c BLOCK 0 STREAMS in >")).contains("1-1");

        assertThat(ask(on(1), "MULTI", "XADD out 1-1 n 1", "XACK in g 1-1", "EXEC"))
                .endsWith("[1-1 :1]");

        assertThat(on(2).ask("XDELEX in ACKED IDS 1 1-1")).isEqualTo("[:1]");
    }

    @Test
    void oneClientWinsALockWhoseExpiryIsTheSameEverywhere() throws IOException {
        for (int winner = 0; winner < CLIENTS.size(); winner++) {
            String set = "SET lock-%d held NX EX 60".formatted(winner);
            assertThat(on(winner).ask(set)).isEqualTo("+OK");
            for (Wire client : CLIENTS) {
                assertThat(client.ask(set)).isEqualTo("$-1");
                assertThat(client.ask("TTL lock-" + winner)).matches(":([345][0-9]|6[01])");
            }
        }
    }

    @Test
    @Order(Integer.MAX_VALUE) // It ends the cluster.
    void aMemberThatIsCutOffRefusesEveryChangeAndMakesNone() throws IOException {
        on(0).run("XGROUP CREATE cut g $ MKSTREAM", "XADD cut 1-1 n 1", "SET word v");
        assertThat(on(0).ask("XREADGROUP GROUP g c BLOCK 0 STREAMS cut >")).contains("1-1");
        CloseHelper.closeAll(NODES.get(1), NODES.get(2));
        Await.until(
                "it is out of touch",
                () -> !NODES.get(0).store().cluster().orElseThrow().inTouch());

        StoreOptions impatient = StoreOptions.defaults().withLockTimeout(Duration.ofMillis(50));
        try (StreamStore store = StreamStore.open(root.resolve("member-0"), impatient);
                Gateway gateway = Gateway.start(store, GatewayOptions.defaults().withPort(0));
                Wire client = new Wire(gateway.address().getPort())) {
            String changes = """
                    XDEL cut 2-1
                    XTRIM cut MAXLEN 1
                    XDELEX cut DELREF IDS 1 1-1
                    XACKDEL cut g IDS 1 1-1
                    XADD absent NOMKSTREAM * n 1
                    XGROUP DESTROY cut absent
                    XGROUP CREATE cut g $
                    XSETID absent 1-1
                    DEL absent
                    RENAME absent other
                    EXPIRE absent 1
                    PERSIST word
                    SET word other NX
                    """;
            for (String change : changes.lines().toList()) {
                assertThat(client.ask(change)).as(change).startsWith("-NOREPLICAS");
            }
            assertThat(pipeline(client, Collections.nCopies(3, "XADD cut * n 1")))
                    .allMatch(reply -> reply.toString().startsWith("-NOREPLICAS"));
            assertThat(ask(client, "MULTI", "XDEL cut 2-1", "EXEC")).contains("-EXECABORT");
            assertThat(client.ask("XLEN cut")).isEqualTo(":1");
            assertThat(client.ask("XINFO CONSUMERS cut g")).contains("pending :1");
        }
    }
}
