package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.AppendOptions;
import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LimitsTest extends GatewayFixture {
    private static final int KIB = 1 << 10;
    private static final GatewayOptions SMALL =
            GatewayOptions.defaults().withMaxRequestBytes(64 * KIB).withMaxReplyBytes(64 * KIB);

    private void fill(int entries) {
        for (int i = 1; i <= entries; i++) {
            store.stream("s")
                    .append(
                            Fields.of("f", "v".repeat(KIB)),
                            AppendOptions.defaults().withIdMillis(i));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '`',
            value = {
                "*1048577|;invalid multibulk length",
                "*99999999999999999999|;invalid multibulk length",
                "*1|$16777217|;invalid bulk length",
                "*1|$-1|;invalid bulk length",
                "*1|:1|;expected '$', got ':'",
                "ECHO \"open|;unbalanced quotes in request"
            })
    void badHeaderIsRefusedAtOnceAfterEarlierCommandsAreAnswered(String request, String fault) throws IOException {
        assertThat(connect().write("PING\r\n" + request.replace("|", "\r\n")).readToEnd())
                .isEqualTo("+PONG\r\n-ERR Protocol error: " + fault + "\r\n");
    }

    @Test
    void announcedSizesCostNothingAndStalledClientsHoldUpNobody() throws IOException {
        serve(GatewayOptions.defaults().withMaxBufferedBytes(1 << 20));
        for (int i = 0; i < 200; i++) {
            connect().write("*1048576\r\n$16777216\r\nx");
        }
        Wire client = connect();

        client.awaitInfo("connected_clients", 201);
        assertThat(client.ask("XADD s 1 f v")).isEqualTo("1-0");
        client.awaitInfo("evicted_clients", 0);
    }

    @Test
    void longNamesThatWouldBeKeptOnTheHeapAreRefused() throws IOException {
        Wire client = connect();
        String longest = "k".repeat(512);
        assertThat(client.ask("XADD s IDMP %s %s * f v".formatted(longest, longest)))
                .matches("[0-9]+-[0-9]+");
        assertThat(client.ask("XADD s IDMP p %sk * f v".formatted(longest))).contains("512 bytes");
        assertThat(client.ask("XADD s IDMPAUTO %sk * f v".formatted(longest))).contains("512 bytes");
        assertThat(store.stream("s").length()).isOne();

        for (int key = 10; key < 79; key++) {
            assertThat(client.ask("WATCH " + Integer.toString(key).repeat(30_000)))
                    .isEqualTo("+OK");
        }
        assertThat(client.ask("WATCH " + "x".repeat(60_000))).contains("4 MiB of names");
        client.run("UNWATCH");
        assertThat(client.ask("WATCH " + "x".repeat(60_000))).isEqualTo("+OK");
    }

    @Test
    void connectionsBeyondTheLimitAreRefusedUntilOneCloses() throws IOException {
        serve(GatewayOptions.defaults().withMaxConnections(2));
        Wire first = connect();
        Wire second = connect();
        first.awaitInfo("connected_clients", 2);

        assertThat(connect().readToEnd()).isEqualTo("-ERR max number of clients reached\r\n");
        assertThat(second.send("QUIT").readToEnd()).isEqualTo("+OK\r\n");
        assertThat(connect().ask("PING")).isEqualTo("+PONG");
    }

    @Test
    void oversizedCommandOrTransactionChangesNothing() throws IOException {
        serve(SMALL);
        String half = "v".repeat(40 * KIB);
        Wire client = connect();
        client.run("MULTI", "XADD s * f " + half);

        assertThat(client.ask("XADD s * f " + half))
                .startsWith("-ERR the transaction is over the limit of 65536 bytes");
        assertThat(client.ask("EXEC")).startsWith("-EXECABORT");
        assertThat(client.write("*9\r\n$40960\r\n" + half + "\r\n$40960\r\n").readToEnd())
                .contains("over the limit of 65536 bytes");
        assertThat(store.streamNames()).isEmpty();
    }

    @Test
    void oversizedRangeIsRefusedAndTheConnectionCarriesOn() throws IOException {
        serve(SMALL);
        fill(200);
        Wire client = connect();

        assertThat(client.ask("XRANGE s - +")).startsWith("-ERR the reply is over the gateway's limit");
        assertThat(client.ask("XINFO STREAM s FULL COUNT 0")).startsWith("-ERR the reply is over the gateway's limit");
        assertThat(client.send("XRANGE s - + COUNT 50").read().items()).hasSize(50);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "XREAD STREAMS s ID",
                "XREADGROUP GROUP g c NOACK STREAMS s >",
                "XREADGROUP GROUP g c CLAIM 9999999 STREAMS s >"
            })
    void oversizedReadComesInPartsAndLosesNothing(String read) throws IOException {
        serve(SMALL);
        fill(200);
        Wire client = connect();
        client.run("XGROUP CREATE s g 0");

        int seen = 0;
        while (seen < 200) {
            List<Resp> part =
                    client.send(read.replace("ID", "" + seen)).read().get(0, 1).items();
            assertThat(part).hasSizeBetween(1, 64);
            for (Resp entry : part) {
                assertThat(entry.get(0).text()).isEqualTo(++seen + "-0");
            }
        }
    }

    @Test
    void appendInAFullTransactionReplyStillGetsItsTrueAnswer() throws IOException {
        serve(SMALL);
        fill(200);
        Wire client = connect();
        client.run("MULTI", "XREAD STREAMS s 0", "XRANGE s - + COUNT 1", "XADD s 999 f v");

        Resp replies = client.send("EXEC").read();

        assertThat(replies.get(1).text()).startsWith("ERR the reply is over");
        assertThat(replies.get(2).text()).isEqualTo("999-0");
    }

    @Test
    void slowReaderIsPausedAndThenGetsEveryReply() throws IOException {
        serve(SMALL);
        fill(50);
        Wire slow = connect().write("XRANGE s - +\r\n".repeat(600));

        assertThat(connect().ask("XLEN s")).isEqualTo(":50");
        for (int i = 0; i < 600; i++) {
            assertThat(slow.read().items()).hasSize(50);
        }
    }

    @Test
    void clientThatWritesItsWholePipelineBeforeReadingIsServed() throws IOException {
        String word = "v".repeat(32 * KIB);
        Wire client = connect().write(Wire.encode(List.of("ECHO", word)).repeat(1000));

        for (int i = 0; i < 1000; i++) {
            assertThat(client.read().text()).isEqualTo(word);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"PING", "XREAD BLOCK 0 STREAMS s $"})
    void clientThatOnlyEverSendsIsDropped(String first) throws IOException {
        serve(SMALL);
        Wire flood = connect().send(first);
        String request = Wire.encode(List.of("ECHO", "v".repeat(32 * KIB)));

        assertThatThrownBy(() -> {
                    for (int i = 0; i < 10_000; i++) {
                        flood.write(request);
                    }
                })
                .isInstanceOf(SocketException.class);
        connect().awaitInfo("evicted_clients", 1);
    }

    @Test
    void largestClientGoesWhenAllTogetherHoldTooMuch() throws IOException {
        serve(GatewayOptions.defaults().withMaxBufferedBytes(1 << 20));
        Wire large = connect();
        Wire small = connect();
        large.run(
                "MULTI",
                "ECHO " + "v".repeat(300 * KIB),
                "ECHO " + "v".repeat(300 * KIB),
                "ECHO " + "v".repeat(150 * KIB));
        small.run("MULTI");

        for (int i = 0; i < 40; i++) {
            small.run("ECHO " + "v".repeat(10 * KIB));
        }

        assertThat(large.readToEnd()).isEmpty();
        assertThat(small.send("EXEC").read().items()).hasSize(40);
    }

    @Test
    void oneLargeEntryReachesThousandsOfBlockedReadersOfASmallGateway(@TempDir Path elsewhere) throws IOException {
        ChildJvm gateway = closing(new ChildJvm(Jvm.command(List.of("-Xmx256m"), SmallGateway.class, elsewhere)));
        port = Integer.parseInt(gateway.await("port"));
        List<Wire> readers = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            readers.add(connect().send("XREAD BLOCK 0 STREAMS s $"));
        }
        Wire writer = connect();
        writer.awaitInfo("blocked_clients", 2000);
        String value = "v".repeat(200_000);

        writer.call(List.of("XADD", "s", "1", "f", value));

        for (Wire reader : readers) {
            assertThat(reader.read().get(0, 1, 0, 1, 1).text()).isEqualTo(value);
        }
    }

    static final class SmallGateway {
        public static void main(String[] arguments) {
            Child.followParent();
            Child.awaitGo("port "
                    + Gateway.start(
                                    StreamStore.open(Path.of(arguments[0])),
                                    GatewayOptions.defaults().withPort(0))
                            .address()
                            .getPort());
        }
    }

    @Test
    void commandsSentBeforeAHalfCloseAllRun() throws IOException {
        Wire client = connect().write("XADD s * f v\n".repeat(5000) + "XLEN s\n");

        client.endOutput();

        assertThat(client.readToEnd()).endsWith(":5000\r\n");
    }

    @Test
    void overlongNamesAndPatternsAreRefused() throws IOException {
        Wire client = connect();
        String name = "n".repeat(Name.MAX_BYTES + 1);

        assertThat(client.ask("XADD " + name + " * f v"))
                .startsWith("-ERR")
                .contains("65")
                .doesNotContain("unexpected");
        assertThat(client.ask("XLEN " + name)).isEqualTo(":0");
        assertThat(client.ask("KEYS " + name)).startsWith("-ERR the pattern is over the limit");
    }
}
