package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.OtherProcess;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The gateway among embedded users of the same files. */
class OtherProcessesTest extends GatewayFixture {
    private OtherProcess other;

    @Override
    protected StoreOptions storeOptions() {
        return super.storeOptions().withLockTimeout(Wire.PATIENCE);
    }

    @BeforeEach
    void startOther() throws IOException {
        other = closing(new OtherProcess(storeDirectory()));
    }

    @Test
    void otherProcessCreatingAStreamOrDestroyingAGroupEndsAWait() throws IOException {
        Wire admin = connect();
        admin.run("XGROUP CREATE s g 0 MKSTREAM");
        Wire plain = connect().send("XREAD BLOCK 0 STREAMS fresh $");
        Wire grouped = connect().send("XREADGROUP GROUP g c BLOCK 0 STREAMS s >");
        admin.awaitInfo("blocked_clients", 2);

        other.tell("XADD fresh 1 f v");
        other.tell("XGROUP DESTROY s g");

        assertThat(plain.next()).isEqualTo("[[fresh [[1-0 [f v]]]]]");
        assertThat(grouped.next()).startsWith("-NOGROUP");
    }

    @Test
    void blockedReadsOfAStreamThatWakesSleepersWaitAtItsDoorbell() throws IOException {
        store.stream(Name.of("orders"), StreamSettings.defaults().withWakeSleepers(true))
                .createGroup("g", StreamId.MIN);
        Wire plain = connect().send("XREAD BLOCK 0 STREAMS orders 0");
        Wire grouped = connect().send("XREADGROUP GROUP g c BLOCK 0 STREAMS orders >");
        await().atMost(Wire.PATIENCE).until(() -> Files.exists(storeDirectory().resolve("bells/0")));
        assertThat(connect().ask("XREAD BLOCK 5 STREAMS orders $"))
                .isEqualTo(connect().ask("XREAD STREAMS orders $"));

        other.tell("XADD orders 1 f v");

        assertThat(List.of(plain.next(), grouped.next())).containsOnly("[[orders [[1-0 [f v]]]]]");
        grouped.send("XREADGROUP GROUP g c BLOCK 0 STREAMS orders >");
        plain.awaitInfo("blocked_clients", 1);
        other.tell("DEL orders");
        assertThat(grouped.next()).startsWith("-NOGROUP");
    }

    @Test
    void theGatewayLeavesTheDoorbellOnceNobodyWaits() throws IOException {
        store.stream(Name.of("orders"), StreamSettings.defaults().withWakeSleepers(true));
        Wire reader = connect().send("XREAD BLOCK 0 STREAMS orders 0");
        await().atMost(Wire.PATIENCE)
                .until(() -> sentryState() == Thread.State.RUNNABLE
                        && Files.exists(storeDirectory().resolve("bells/0")));

        other.tell("XADD orders 1 f v");

        assertThat(reader.next()).contains("1-0");
        await().atMost(Wire.PATIENCE).during(Duration.ofMillis(300)).until(() -> sentryState() == Thread.State.WAITING);
    }

    private static Thread.State sentryState() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().endsWith("-sentry"))
                .map(Thread::getState)
                .findFirst()
                .orElse(Thread.State.NEW);
    }

    @Test
    void appendWaitsForTheWritersDrainWithoutHoldingUpOtherClients() throws IOException {
        Wire bystander = connect();
        bystander.run("XADD orders 1 px 0");
        assertThat(other.tell("hold")).isEqualTo("holding");

        Wire appender = connect().write("XADD orders 2 px 1\r\nXADD orders 2 px 2\r\nXADD orders 3 px 3\r\n");
        awaitCommand(bystander, "xadd");
        Wire transaction = connect();
        transaction.run("MULTI", "XLEN orders", "XLEN orders");
        transaction.send("EXEC");
        awaitCommand(bystander, "exec");

        assertThat(bystander.ask("XADD quotes 1 f v")).isEqualTo("1-0");
        assertThat(appender.hasReply()).isFalse();
        other.tell("drain");
        assertThat(List.of(appender.next(), appender.next(), appender.next()))
                .containsExactly(
                        "2-0",
                        "-ERR The ID specified in XADD is equal or smaller than the target stream top item",
                        "3-0");
        assertThat(transaction.next()).isEqualTo("[:2 :2]");
    }

    @Test
    void writerThatNeverDrainsHoldsUpNoAppendOrTransaction() throws IOException {
        other.tell("open");
        other.tell("write 1");
        Wire client = connect();

        client.run("XADD orders * px 2", "MULTI", "XADD orders * px 3", "XADD orders * px 4", "EXEC");
        other.tell("write 5");

        assertThat(store.stream("orders").range(StreamId.MIN, StreamId.MAX, 9))
                .map(entry -> entry.fields().get("px").orElseThrow())
                .containsExactly("1", "2", "3", "4", "5");
    }

    @Test
    void appendThatNobodyDrainsNamesTheHolderAndNeverAppears() throws IOException {
        other.tell("hold");
        serveImpatiently();
        Wire client = connect();

        assertThat(client.ask("XADD orders 1 px lost")).startsWith("-ERR").contains("process " + other.pid());

        other.tell("drain");
        assertThat(store.stream("orders").append(Fields.of("px", "kept")))
                .isEqualTo(store.stream("orders").lastId());
        assertThat(client.ask("XRANGE orders - +")).contains("kept").doesNotContain("lost");
    }

    @Test
    void transactionIsRefusedWholeIfAWriterDoesNotDrain() throws IOException {
        other.tell("hold");
        serveImpatiently();
        Wire client = connect();
        client.run("MULTI", "XADD quotes 1 f v");
        // A time-out for each of these would outlast the connection's patience.
        for (int i = 0; i < 1000; i++) {
            client.run("XADD orders * f v");
        }

        assertThat(client.ask("EXEC")).startsWith("-EXECABORT").contains("process " + other.pid());
        assertThat(client.ask("EXISTS quotes")).isEqualTo(":0");
        assertThat(client.ask("XSETID orders 9")).contains("process " + other.pid());
    }

    @Test
    void manyClientsAppendThroughOneWritersDrain() throws IOException {
        other.tell("hold");
        List<Wire> clients = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            clients.add(connect().write("XADD orders * f v\r\n".repeat(5)));
        }

        other.tell("drain");

        for (Wire client : clients) {
            assertThat(Stream.of(client.next(), client.next(), client.next(), client.next(), client.next())
                            .map(StreamId::parse))
                    .isSorted();
        }
        assertThat(store.stream("orders").length()).isEqualTo(100);
    }

    private void serveImpatiently() {
        StoreOptions impatient = storeOptions().withLockTimeout(Duration.ofMillis(200));
        serve(closing(StreamStore.open(storeDirectory(), impatient)), GatewayOptions.defaults());
    }

    @Test
    void gatewayAndAnotherProcessTakeTurnsAppending() throws IOException {
        Wire client = connect();
        for (int i = 1; i <= 20; i += 2) {
            assertThat(client.ask("XADD orders " + i + " by gateway")).isEqualTo(i + "-0");
            assertThat(other.tell("XADD orders " + (i + 1) + " by other")).isEqualTo((i + 1) + "-0");
        }
        assertThat(client.ask("XLEN orders")).isEqualTo(":20");
    }

    private static void awaitCommand(Wire observer, String command) {
        await().atMost(Wire.PATIENCE).until(() -> observer.ask("CLIENT LIST").contains(" cmd=" + command + " "));
    }
}
