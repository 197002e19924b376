package dev.millrace.cli.internal.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.FreePorts;
import dev.millrace.support.Jvm;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.util.SafeEncoder;

@Timeout(value = 5, unit = TimeUnit.MINUTES)
class NodeTest {
    private static final List<String> FLAGS = List.of("--add-opens", "java.base/java.util.zip=ALL-UNNAMED");

    private final String members = FreePorts.memberList(3);
    private final List<ChildJvm> nodes = new ArrayList<>();

    @TempDir
    private Path scratch;

    @AfterEach
    void stopNodes() {
        // SIGTERM, so that each removes its shared memory.
        nodes.forEach(node -> Jvm.signal("TERM", node.pid()));
        nodes.forEach(ChildJvm::awaitExit);
    }

    private Cli cli(int member) {
        return new Cli(scratch.resolve("member-" + member));
    }

    private Jedis connect(int member) {
        return new Jedis(
                "127.0.0.1", Integer.parseInt(nodes.get(member).await("Serving").replaceFirst(".*:", "")), 60_000);
    }

    private static Object send(Jedis to, String command) {
        String[] words = command.split(" ", -1);
        return SafeEncoder.encodeObject(
                to.sendCommand(() -> words[0].getBytes(UTF_8), Arrays.copyOfRange(words, 1, words.length)));
    }

    private void awaitWhy(int member, String finding) {
        Await.until(
                "why finds " + finding,
                () -> cli(member).run("why", "--json", "--interval=50ms").out().contains(finding));
    }

    private void stop(int member) {
        Jvm.signal("TERM", nodes.get(member).pid());
        assertThat(nodes.get(member).awaitExit()).as(nodes.get(member).output()).isZero();
    }

    @Test
    void redisClientsAndOperatorsUseAnyMachine() throws Exception {
        IntStream.range(0, 3)
                .forEach(member -> nodes.add(new ChildJvm(Jvm.command(
                        FLAGS,
                        Main.class,
                        "node",
                        "--dir",
                        scratch.resolve("member-" + member),
                        "--id",
                        member,
                        "--members",
                        members,
                        "--port=0",
                        "--metrics-port=0"))));
        try (Jedis first = connect(0);
                Jedis second = connect(1)) {
            HttpRequest ready = HttpRequest.newBuilder(
                            URI.create(nodes.get(0).await("Metrics are at")).resolve("/readyz"))
                    .build();
            IntStream.range(0, 3)
                    .forEach(member -> Await.until(
                            "it has joined",
                            () -> cli(member).run("cluster", "status").code() == 0));

            assertThat(send(first, "XADD orders 1-1 px 1")).isEqualTo("1-1");
            assertThat(send(second, "XGROUP CREATE orders risk 0")).isEqualTo("OK");
            assertThat(send(second, "XREADGROUP GROUP risk worker BLOCK 50000 STREAMS orders >"))
                    .asString()
                    .contains("1-1");
            assertThat(send(second, "XACK orders risk 1-1")).isEqualTo(1L);
            assertThat((Long) send(second, "WAIT 1 50000")).isPositive();
            assertThat(send(first, "SET mark 1 NX EX 100")).isEqualTo("OK");
            assertThat(send(second, "SET mark 2 NX EX 100")).isNull();
            assertThat(send(first, "XPENDING orders risk")).asString().startsWith("[0,");
            assertThat(send(first, "XINFO SHARES orders risk")).asString().contains("home, 1");
            send(first, "XADD brief * px 1");
            assertThat(send(second, "PEXPIRE brief 1")).isEqualTo(1L);
            Await.until("it has expired", () -> send(first, "EXISTS brief").equals(0L));

            assertThat(cli(2).run("cluster", "verify").ok()).contains("All 3 members agree");
            assertThat(cli(2).run("cluster", "status", "--json").ok())
                    .contains("\"in_touch\":true", "\"role\":\"leader\"");
            assertThat(cli(2).run("ls", "orders").ok()).contains("risk");
            assertThat(cli(2).run("top", "--interval=100ms").ok()).contains("This is member 2 of 3", "risk (homes 1)");
            assertThat(cli(2).run("metrics").ok()).contains("millrace_cluster_in_touch 1.0");
            assertThat(cli(1).run("cluster", "drain").ok()).isEqualTo("Member 1 has no shares.\n");
            assertThat(cli(2).withInput("px\n1\n").run("import", "loaded").error())
                    .contains("cluster");
            cli(2).run("backup", scratch.resolve("copy").toString()).ok();
            assertThat(new Cli(scratch.resolve("copy")).run("GET", "mark").ok()).isEqualTo("1\n");
            assertThat(HttpClient.newHttpClient()
                            .send(ready, HttpResponse.BodyHandlers.discarding())
                            .statusCode())
                    .isEqualTo(200);

            try (StreamStore store = StreamStore.open(scratch.resolve("member-1"))) {
                MappedStream held =
                        store.stream(Name.of("held"), StreamSettings.defaults().withMaxBacklog(1));
                held.reader("audit").close();
                held.append(Fields.of("px", "1"));
                awaitWhy(0, "a named reader or stage on member 1");
                store.deleteStream(Name.of("held"));
            }

            stop(2);
            awaitWhy(2, "dead_node");
            assertThat(cli(2).run("ls", "orders").ok()).contains("risk");
            assertThat(cli(2).run("top", "--interval=100ms").ok()).contains("its node is not running");
            assertThat(cli(2).run("metrics").ok())
                    .contains("millrace_cluster_in_touch 0.0")
                    .contains("millrace_stream_scheduled_entries{stream=\"orders\"} 0.0");
            assertThat(cli(2).run("export", "orders").ok()).contains("1-1");
            cli(2).run("verify").ok();
            awaitWhy(0, "member_silent");
            assertThat(send(first, "PING")).isEqualTo("PONG");
            assertThat(send(first, "ROLE")).asString().startsWith("[master");
            stop(1);
            assertThatThrownBy(() -> send(first, "XREAD BLOCK 0 STREAMS orders $"))
                    .hasMessageStartingWith("MASTERDOWN");
            assertThatThrownBy(() -> send(first, "PING")).hasMessageStartingWith("MASTERDOWN");
            assertThat(send(first, "ROLE")).asString().startsWith("[slave");
            assertThat(send(first, "HELLO")).asString().contains("role, replica");
            assertThat(send(first, "INFO replication")).asString().contains("role:slave", "master_link_status:down");
            awaitWhy(0, "no_majority");
            assertThat(HttpClient.newHttpClient()
                            .send(ready, HttpResponse.BodyHandlers.discarding())
                            .statusCode())
                    .isEqualTo(503);
            assertThatThrownBy(() -> send(first, "XADD orders * px 2")).hasMessageStartingWith("NOREPLICAS");
            assertThat(send(first, "XLEN orders")).isEqualTo(1L);
            assertThat(send(first, "XINFO STREAM orders FULL")).asString().contains("risk");
        }
    }
}
