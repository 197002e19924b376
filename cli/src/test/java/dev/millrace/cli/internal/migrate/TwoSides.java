package dev.millrace.cli.internal.migrate;

import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.gateway.CommandSession;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;

/** A store and a real Redis, of which either can be the source. */
abstract class TwoSides extends StoreTest {
    /** Trimmed, with a pending entry that is deleted, one that is released, and an idle consumer. */
    static final String[] ORDERS = {
        "XADD orders 1-0 px 1",
        "XADD orders 2-0 px 2",
        "XADD orders 3-0 px 3",
        "XADD orders 4-0 px 4",
        "XADD orders 5-0 px 5",
        "XTRIM orders MINID 2",
        "XGROUP CREATE orders risk 0",
        "XGROUP CREATECONSUMER orders risk idle",
        "XREADGROUP GROUP risk anna COUNT 3 STREAMS orders >",
        "XDEL orders 3-0",
        "XNACK orders risk FAIL IDS 1 4-0"
    };

    Server server;
    RedisSide redis;
    Side own;
    Side source;
    Side target;
    private String direction = "--from";

    @BeforeEach
    void startRedis() throws IOException {
        server = Server.redis(scratch);
        redis = connect(server);
        own = new StoreSide(store, CommandSession.on(store));
        go("--from");
    }

    @AfterEach
    void stopRedis() {
        CloseHelper.closeAll(redis, server);
    }

    static RedisSide connect(Server to) {
        return new RedisSide(
                new HostAndPort("127.0.0.1", to.port()),
                DefaultJedisClientConfig.builder().resp2().build());
    }

    void go(String option) {
        direction = option;
        source = option.equals("--from") ? redis : own;
        target = option.equals("--from") ? own : redis;
    }

    /** After the server has dropped this test's own connection. */
    void reconnect() {
        redis.close();
        redis = connect(server);
        go(direction);
    }

    Cli.Result migrate() {
        return cli().run("migrate", direction, server.address());
    }

    ChildJvm follow() {
        ChildJvm child = new ChildJvm(
                Jvm.command(Main.class, "migrate", "--dir", directory, direction, server.address(), "--follow"));
        child.await("millrace: Caught up");
        return child;
    }

    static int cutOver(ChildJvm follower) {
        Jvm.signal("TERM", follower.pid());
        return follower.awaitExit();
    }

    /** Returns the last reply, as text. */
    static String send(Side side, String... commands) {
        Answer last = new Answer(null);
        for (String command : commands) {
            last = side.run((Object[]) command.split(" "));
        }
        return text(last);
    }

    private static String text(Answer answer) {
        return answer.value() instanceof List<?>
                ? answer.items().stream().map(TwoSides::text).toList().toString()
                : String.valueOf(answer.value());
    }

    /** Every stream, read by other commands than those that the copy is made with. */
    static Map<String, List<String>> contentsOf(Side side) {
        Map<String, List<String>> streams = new TreeMap<>();
        for (Answer key : side.run("KEYS", "*").items()) {
            if (send(side, "TYPE " + key.name()).equals("stream")) {
                Answer info = side.run("XINFO", "STREAM", key.name(), "FULL", "COUNT", 0);
                List<String> facts =
                        new ArrayList<>(List.of(text(info.get("last-generated-id")), text(info.get("entries"))));
                for (Answer group : info.get("groups").items()) {
                    facts.add(text(group.get("name")) + " at " + text(group.get("last-delivered-id")));
                    group.get("consumers").items().forEach(consumer -> facts.add(text(consumer.get("name"))));
                    group.get("pending")
                            .items()
                            .forEach(record -> facts.add(
                                    text(record.get(0)) + " " + text(record.get(1)) + " " + text(record.get(3))));
                }
                streams.put(key.name().toString(), facts);
            }
        }
        return streams;
    }
}
