package dev.millrace.gateway.internal.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.access.Users;
import dev.millrace.gateway.internal.dispatch.Client;
import dev.millrace.gateway.internal.dispatch.Dispatcher;
import dev.millrace.gateway.internal.resp.ProtocolException;
import dev.millrace.gateway.internal.resp.RequestDecoder;
import dev.millrace.gateway.support.Resp;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.provider.MethodSource;

/** Whole commands against a real store: any input gets one well-formed reply each, and no unexpected failure. */
class CommandFuzzTest {
    private static final String PRELUDE =
            "FLUSHALL\nXADD s 1 f v\nXADD s 2 f v\nXGROUP CREATE s g 0\nXREADGROUP GROUP g c STREAMS s >\n";

    private static StreamStore store;

    @BeforeAll
    static void openStore(@TempDir Path directory) {
        store = StreamStore.open(directory, StoreOptions.defaults().withSyncMode(SyncMode.NEVER));
    }

    @AfterAll
    static void closeStore() {
        store.close();
    }

    static Stream<byte[]> sessions() throws IOException {
        try (InputStream in =
                CommandFuzzTest.class.getResourceAsStream("/dev/millrace/gateway/differential/script.txt")) {
            Stream<String> extremes = Stream.of(
                    "XCLAIM s g d 9223372036854775807 1 IDLE -9223372036854775808 RETRYCOUNT 9223372036854775807 FORCE",
                    "XAUTOCLAIM s g d 0 - COUNT 576460752303423487",
                    "XREADGROUP GROUP g d CLAIM 9223372036854775807 BLOCK 9000000000000000000 STREAMS s >",
                    "XPENDING s g IDLE 9223372036854775807 - + 9223372036854775807 c",
                    "XTRIM s MAXLEN ~ 9223372036854775807 LIMIT 9223372036854775807 ACKED",
                    "XSETID s 9 ENTRIESADDED 9223372036854775807\nXADD s * f v\nXINFO GROUPS s",
                    "XGROUP SETID s g +\nXINFO STREAM s FULL\nXACKDEL s g DELREF IDS 1 1",
                    "XINFO HELP\nCLIENT LIST\nCOMMAND\nINFO all");
            // A few lines each, as short inputs run faster and mutate better.
            Stream<String> script = Pattern.compile("(?:.*\n){1,3}")
                    .matcher(new String(in.readAllBytes(), ISO_8859_1))
                    .results()
                    .map(lines -> lines.group().strip());
            return Stream.concat(extremes, script).map(text -> (text + "\n").getBytes(ISO_8859_1));
        }
    }

    @MethodSource("sessions")
    @FuzzTest(maxDuration = "2m")
    void everyCommandGetsOneReply(byte[] input) throws IOException {
        GatewayOptions options = GatewayOptions.defaults();
        Dispatcher dispatcher = CommandTable.dispatcher(store, options, Users.of(options, CommandTable.COMMANDS), null);
        Client client = dispatcher.shared.connect("fuzz:0", "fuzz:0", () -> {});
        dispatcher.shared.admit(client, null);
        RequestDecoder decoder = new RequestDecoder(options);
        decoder.feed(ByteBuffer.wrap(PRELUDE.getBytes(ISO_8859_1)));
        decoder.feed(ByteBuffer.wrap(input));
        for (List<byte[]> words = next(decoder); words != null; words = next(decoder)) {
            dispatcher.dispatch(client, words);
            if (client.isClosing()) {
                return;
            }
            if (client.isWaiting()) {
                dispatcher.shared.waiters.poll();
            }
            InputStream reply = new ByteArrayInputStream(client.out().take());
            if (!client.isWaiting()) {
                assertThat(Resp.read(reply).encode()).doesNotContain("-ERR unexpected failure:");
            }
            assertThat(reply.available()).isZero();
            dispatcher.shared.waiters.remove(client);
        }
    }

    private static List<byte[]> next(RequestDecoder decoder) {
        try {
            return decoder.next(true);
        } catch (ProtocolException malformed) {
            return null;
        }
    }
}
