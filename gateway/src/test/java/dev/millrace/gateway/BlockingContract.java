package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How blocked reads behave. It runs against the gateway and, to prove the expectations, against Redis. */
abstract class BlockingContract extends GatewayFixture {
    private static final String READ_GROUP = "XREADGROUP GROUP g c BLOCK 0 STREAMS s >";
    private static final String NO_GROUP =
            "-NOGROUP No such key 's' or consumer group 'g' in XREADGROUP with GROUP option";

    private Wire admin;
    private int blocked;

    abstract void chooseServer() throws IOException;

    @BeforeEach
    void createGroup() throws IOException {
        chooseServer();
        admin = connect();
        admin.run("XGROUP CREATE s g 0 MKSTREAM");
    }

    private Wire block(String command) throws IOException {
        return block(connect(), command);
    }

    private Wire block(Wire client, String command) throws IOException {
        client.send(command);
        admin.awaitInfo("blocked_clients", ++blocked);
        return client;
    }

    @Test
    void longestWaiterOfAGroupGoesFirstAndEveryPlainReaderIsServed() throws IOException {
        Wire first = block("XREADGROUP GROUP g first COUNT 1 BLOCK 0 STREAMS s >");
        Wire second = block("XREADGROUP GROUP g second COUNT 1 BLOCK 0 STREAMS s >");
        Wire plain = block("XREAD BLOCK 0 STREAMS other s $ $");
        admin.awaitInfo("total_blocking_keys", 2);
        admin.awaitInfo("total_blocking_keys_on_nokey", 1);

        admin.run("XADD s 1 f v", "XADD s 2 f w");

        assertThat(first.next()).isEqualTo("[[s [[1-0 [f v]]]]]");
        assertThat(second.next()).isEqualTo("[[s [[2-0 [f w]]]]]");
        assertThat(plain.next()).isEqualTo("[[s [[1-0 [f v]]]]]");
        admin.awaitInfo("total_blocking_keys", 0);
    }

    @Test
    void commandsPipelinedBehindABlockedReadWaitForIt() throws IOException {
        Wire client = block("XREAD BLOCK 0 STREAMS s $").send("XLEN s");

        admin.run("XADD s 1 f v");

        assertThat(List.of(client.next(), client.next())).containsExactly("[[s [[1-0 [f v]]]]]", ":1");
    }

    @Test
    void waitersSeeOnlyTheEndOfATransaction() throws IOException {
        Wire all = block("XREAD BLOCK 0 STREAMS s $");
        Wire newest = block("XREAD BLOCK 0 STREAMS s +");

        admin.run("MULTI", "XADD s 1 f v", "XDEL s 1", "EXEC");
        admin.run("MULTI", "XADD s 2 f v", "XADD s 3 f v", "EXEC");

        assertThat(all.next()).isEqualTo("[[s [[2-0 [f v]] [3-0 [f v]]]]]");
        assertThat(newest.next()).isEqualTo("[[s [[3-0 [f v]]]]]");
    }

    @Test
    void nothingBlocksInsideATransactionAndTimeOutsGiveNil() throws IOException {
        admin.run("MULTI", READ_GROUP);

        assertThat(admin.ask("EXEC")).isEqualTo("[*-1]");
        assertThat(admin.ask("XREADGROUP GROUP g c BLOCK 20 STREAMS s >")).isEqualTo("*-1");
    }

    @Test
    void clockStandsStillInsideATransaction() throws IOException {
        admin.write("MULTI\r\n" + "XADD s * f v\r\n".repeat(3000) + "EXEC\r\n");
        for (int i = 0; i <= 3000; i++) {
            admin.read();
        }

        assertThat(admin.read().get(2999).text()).endsWith("-2999");
    }

    @ParameterizedTest
    @ValueSource(strings = {"DEL s", "FLUSHALL", "RENAME s t", "XGROUP DESTROY s g"})
    void groupReadEndsWhenItsGroupGoes(String removal) throws IOException {
        Wire client = block(READ_GROUP);

        admin.run(removal);

        assertThat(client.next()).isEqualTo(NO_GROUP);
    }

    @Test
    void groupReadOutlivesRecreationInOneTransactionAndIsServedByARename() throws IOException {
        Wire client = block(READ_GROUP);

        admin.run("MULTI", "DEL s", "XGROUP CREATE s g 0 MKSTREAM", "EXEC");
        admin.run("XADD t 7 f v", "XGROUP CREATE t g 0", "RENAME t s");

        assertThat(client.next()).isEqualTo("[[s [[7-0 [f v]]]]]");
    }

    @Test
    void plainReadKeepsItsIdThroughADelete() throws IOException {
        admin.run("XADD s 5 f v");
        Wire client = block("XREAD BLOCK 0 STREAMS s $");

        admin.run("DEL s", "XADD s 1 f v", "XADD s 6 f v");

        assertThat(client.next()).isEqualTo("[[s [[6-0 [f v]]]]]");
    }

    @Test
    void rewindingWakesNobodyUntilTheNextAppend() throws IOException {
        admin.run("XADD s 1 f v", "XGROUP SETID s g $");
        Wire client = block(READ_GROUP);

        admin.run("XGROUP SETID s g 0", "XADD s 2 f v");

        assertThat(client.next()).isEqualTo("[[s [[1-0 [f v]] [2-0 [f v]]]]]");
    }

    @Test
    void claimingReadWakesOnAReleaseAndWhenAnEntryGrowsOld() throws IOException {
        admin.run("XADD s 1 f v", READ_GROUP);
        Wire client = block("XREADGROUP GROUP g d BLOCK 0 CLAIM 1000000 STREAMS s >");

        admin.run("XNACK s g FAIL IDS 1 1");
        assertThat(client.next()).matches("\\Q[[s [[1-0 [f v] :\\E\\d{13} :1]]]]");

        Resp aged = client.send("XREADGROUP GROUP g e BLOCK 0 CLAIM 100 STREAMS s >")
                .read()
                .get(0, 1, 0);
        assertThat(aged.get(2).number()).isGreaterThanOrEqualTo(100);
        assertThat(aged.get(3).number()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"TIMEOUT,*-1", "ERROR,-UNBLOCKED client unblocked via CLIENT UNBLOCK"})
    void clientUnblockEndsAWait(String reason, String reply) throws IOException {
        Wire client = connect();
        long id = client.send("CLIENT ID").read().number();
        block(client, READ_GROUP);
        assertThat(admin.ask("CLIENT LIST ID " + id)).contains(" flags=b ", " cmd=xreadgroup ");

        assertThat(admin.ask("CLIENT UNBLOCK " + id + " " + reason)).isEqualTo(":1");

        assertThat(client.next()).isEqualTo(reply);
        assertThat(admin.ask("CLIENT UNBLOCK " + id)).isEqualTo(":0");
    }

    @Test
    void waiterThatDisconnectedLeavesNothingPending() throws IOException {
        block(READ_GROUP).close();
        admin.awaitInfo("blocked_clients", 0);

        admin.run("XADD s 1 f v");

        assertThat(admin.ask("XPENDING s g")).isEqualTo("[:0 $-1 $-1 *-1]");
    }

    @Test
    void statisticsCountABlockedCommandOnce() throws IOException {
        Wire client = block(READ_GROUP);
        admin.run("DEL s");
        client.read();
        admin.ask("XREADGROUP");

        assertThat(admin.ask("INFO all"))
                .containsPattern("cmdstat_xreadgroup:calls=1,.*,rejected_calls=1,failed_calls=1\r")
                .contains(
                        "errorstat_NOGROUP:count=1\r", "total_error_replies:2\r", "redis_version:8.", "arch_bits:64\r");
    }
}
