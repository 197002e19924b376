package dev.millrace.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.Value;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.OtherProcess;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandSessionTest extends GatewayFixture {
    private static Reply.Bulk bulk(String text) {
        return new Reply.Bulk(text.getBytes(UTF_8));
    }

    private static List<byte[]> words(String line) {
        return CommandSession.split(line.getBytes(UTF_8));
    }

    @Test
    void repliesComeAsATreeAndTransactionsBelongToTheirSession() {
        CommandSession session = CommandSession.on(store);

        assertThat(session.execute("MULTI")).isEqualTo(new Reply.Status("OK"));
        assertThat(session.execute("XADD", "s", "1", "f", "v")).isEqualTo(new Reply.Status("QUEUED"));
        assertThat(CommandSession.on(store).execute("XLEN", "s")).isEqualTo(new Reply.Int(0));
        assertThat(session.execute("EXEC")).isEqualTo(new Reply.Array(List.of(bulk("1-0"))));
        assertThat(session.execute(words("XDELEX s IDS 1 9"))).isEqualTo(new Reply.Array(List.of(new Reply.Int(-1))));
        assertThat(session.execute(words("XREAD BLOCK 5 STREAMS s $"))).isEqualTo(new Reply.Nil());
        assertThat(session.execute("EXEC")).isEqualTo(new Reply.Failure(bulk("ERR EXEC without MULTI")));
        assertThat(session.execute("INFO", "cluster"))
                .isEqualTo(new Reply.Verbatim("# Cluster\r\ncluster_enabled:0\r\n"));
        assertThat(session.execute("HELLO", "3")).isInstanceOf(Reply.Pairs.class);
    }

    @Test
    void blockingReadHoldsTheCallerUntilAnEntryComes() {
        CommandSession.on(store).execute(words("XGROUP CREATE s g 0 MKSTREAM"));
        CompletableFuture<Reply> read = CompletableFuture.supplyAsync(
                () -> CommandSession.on(store).execute(words("XREADGROUP GROUP g c BLOCK 0 STREAMS s >")));
        await().atMost(Wire.PATIENCE)
                .until(() -> store.stream("s").group("g").consumers().size() == 1);

        StreamId id = store.stream("s").append(Fields.of("f", "v"));

        assertThat(read).succeedsWithin(Wire.PATIENCE).asString().contains(id.toString());
    }

    @Test
    void interruptEndsABlockingReadAndLeavesTheSessionUsable() {
        CommandSession session = CommandSession.on(store);

        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> session.execute(words("XREAD BLOCK 0 STREAMS s $")))
                .hasMessageContaining("interrupted");

        assertThat(Thread.interrupted()).isTrue();
        assertThat(session.execute("PING")).isEqualTo(new Reply.Status("PONG"));
    }

    @Test
    void readOnlyStoreAnswersReadsAndRefusesWrites() {
        CommandSession.on(store).execute(words("XGROUP CREATE s g 0 MKSTREAM"));
        CommandSession session = CommandSession.on(closing(StreamStore.openReadOnly(storeDirectory())));

        for (String read :
                List.of("XLEN s", "XRANGE s - +", "XINFO STREAM s FULL", "XPENDING s g", "MEMORY USAGE s", "INFO")) {
            assertThat(CommandSession.mayWrite(words(read))).isFalse();
            assertThat(session.execute(words(read))).isNotInstanceOf(Reply.Failure.class);
        }
        for (String write :
                List.of("XADD s * f v", "xgroup destroy s g", "DEL s", "CONFIG SET stream-node-max-bytes 1")) {
            assertThat(CommandSession.mayWrite(words(write))).isTrue();
            assertThat(session.execute(words(write))).asString().contains("READONLY");
        }
    }

    @Test
    void scanReturnsEveryKeyThatStaysWhileOthersAreDeleted() throws IOException {
        // "Aa" and "BB" share a hash, and so a cursor.
        List<String> names = Stream.concat(
                        Stream.of("Aa", "BB"), IntStream.range(0, 20).mapToObj(i -> "k" + i))
                .toList();
        names.forEach(store::stream);
        Wire client = connect();
        List<String> seen = new ArrayList<>();

        String cursor = "0";
        do {
            Resp step = client.send("SCAN " + cursor + " COUNT 1").read();
            cursor = step.get(0).text();
            for (Resp key : step.get(1).items()) {
                seen.add(key.text());
                client.run("DEL " + key.text());
            }
        } while (!cursor.equals("0"));

        assertThat(seen).containsExactlyInAnyOrderElementsOf(names);
    }

    @ParameterizedTest
    @CsvSource({"'', 300, 41", "TYPE string, 300, 0", "TYPE stream, 0, 40", "MATCH *-1?, 10, 11", "TYPE hash, 0, 0"})
    void scanGoesThroughValuesAndStreamsInSmallSteps(String filter, int values, int streams) throws IOException {
        IntStream.range(0, 40).forEach(i -> store.stream("stream-" + i));
        IntStream.range(0, 300).forEach(i -> store.values().setIfAbsent(Name.of("value-" + i), Value.of(new byte[1])));
        store.values().setIfAbsent(Name.of("stream-10"), Value.of(new byte[1]));
        Wire client = connect();
        List<String> seen = new ArrayList<>();

        String cursor = "0";
        do {
            Resp step = client.send("SCAN " + cursor + " " + filter).read();
            cursor = step.get(0).text();
            assertThat(step.get(1).items()).hasSizeLessThan(30).allSatisfy(key -> seen.add(key.text()));
        } while (!cursor.equals("0"));

        assertThat(seen)
                .filteredOn(key -> key.startsWith("value"))
                .doesNotHaveDuplicates()
                .hasSize(values);
        assertThat(seen).filteredOn(key -> key.startsWith("stream")).hasSize(streams);
    }

    @Test
    void linesSplitAsInRedisCli() {
        assertThat(Wire.split(" a\t\"b \\x41\\n\\\"\" 'c\\n\\'' \"\" d\"e f\""))
                .containsExactly("a", "b A\n\"", "c\\n'", "", "de f");
        assertThatThrownBy(() -> words("\"a\"b")).isInstanceOf(IllegalArgumentException.class);
        assertThat(Stream.of("xAdd", "XGROUP", "serve", "HGET").map(CommandSession::isCommand))
                .containsExactly(true, true, false, false);
    }

    @Test
    void sessionRunsWithoutNettyOnTheClassPath() throws IOException {
        OtherProcess withoutNetty = closing(new OtherProcess(storeDirectory()));

        assertThat(withoutNetty.tell("XADD s 1 f v")).isEqualTo("1-0");
    }
}
