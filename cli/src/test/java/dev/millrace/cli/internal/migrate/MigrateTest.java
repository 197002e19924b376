package dev.millrace.cli.internal.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MappedStream;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.gateway.Gateway;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Effort;
import dev.millrace.support.Jvm;
import dev.millrace.support.RealRedis;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.params.XPendingParams;
import redis.clients.jedis.params.XReadGroupParams;
import redis.clients.jedis.resps.StreamEntry;
import redis.clients.jedis.util.SafeEncoder;

@Timeout(value = 15, unit = TimeUnit.MINUTES)
class MigrateTest extends StoreTest {
    private static final int ENTRIES = Effort.of(12_000, 40_000, 1_000_000);
    private static final String KEY = "orders";

    private RealRedis server;
    private Jedis redis;

    @BeforeEach
    void startRedis() throws IOException {
        server = new RealRedis(scratch);
        redis = new Jedis("127.0.0.1", server.port());
    }

    @AfterEach
    void stopRedis() {
        CloseHelper.closeAll(redis, server);
    }

    private String address(int database) {
        return "redis://127.0.0.1:%d/%d".formatted(server.port(), database);
    }

    private static Object send(Jedis to, String command) {
        String[] words = command.split(" ", -1);
        return SafeEncoder.encodeObject(
                to.sendCommand(() -> words[0].getBytes(UTF_8), Arrays.copyOfRange(words, 1, words.length)));
    }

    /** A hundred entries, of which one stays pending in each group, and one of those is then deleted. */
    private static void trade(Jedis source, int round) {
        try (Pipeline pipeline = source.pipelined()) {
            IntStream.range(0, 100)
                    .forEach(n -> pipeline.xadd(
                            KEY, StreamEntryID.NEW_ENTRY, Map.of("order", round + "-" + n, "qty", "0" + n)));
        }
        for (String group : List.of("risk", "audit")) {
            List<StreamEntryID> ids = source
                    .xreadGroup(
                            group,
                            "worker-" + round % 3,
                            XReadGroupParams.xReadGroupParams().count(group.equals("risk") ? 100 : 60),
                            Map.of(KEY, StreamEntryID.XREADGROUP_UNDELIVERED_ENTRY))
                    .get(0)
                    .getValue()
                    .stream()
                    .map(StreamEntry::getID)
                    .toList();
            source.xack(KEY, group, ids.stream().skip(1).toArray(StreamEntryID[]::new));
            if (round % 7 == 0) {
                send(source, "XCLAIM orders %s rescuer 0 %s RETRYCOUNT 5".formatted(group, ids.get(0)));
            } else if (round % 11 == 0 && group.equals("risk")) {
                source.xdel(KEY, ids.get(0));
            }
        }
    }

    private static List<Object> contentsOf(Jedis side) {
        List<Object> contents = new ArrayList<>();
        String after = "-";
        while (true) {
            List<?> page = (List<?>) send(side, "XRANGE orders %s + COUNT 10000".formatted(after));
            if (page.isEmpty()) {
                break;
            }
            after = "(" + ((List<?>) page.get(page.size() - 1)).get(0);
            contents.add(after + " " + page.toString().hashCode());
        }
        for (String group : List.of("risk", "audit")) {
            side.xpending(KEY, group, XPendingParams.xPendingParams().count(ENTRIES))
                    .forEach(record -> contents.add(
                            List.of(record.getID(), record.getConsumerName(), record.getDeliveredTimes())));
        }
        side.xinfoGroups(KEY)
                .forEach(group ->
                        contents.add(List.of(group.getName(), group.getConsumers(), group.getLastDeliveredId())));
        return contents;
    }

    private ChildJvm follow() {
        return new ChildJvm(Jvm.command(Main.class, "migrate", "--dir", directory, "--from", address(0), "--follow"));
    }

    @Test
    void streamsGoInUnderLiveWritesAndAKillAndComeBackTheSame() throws Exception {
        send(redis, "XGROUP CREATE orders risk 0 MKSTREAM");
        send(redis, "XGROUP CREATE orders audit 0");
        send(redis, "XGROUP CREATECONSUMER orders risk idle");
        IntStream.range(0, ENTRIES / 100).forEach(round -> trade(redis, round));
        AtomicBoolean cutOver = new AtomicBoolean();
        CompletableFuture<Void> clients = CompletableFuture.runAsync(() -> {
            try (Jedis client = new Jedis("127.0.0.1", server.port())) {
                for (int round = 0; !cutOver.get(); round++) {
                    trade(client, round);
                    LockSupport.parkNanos(50_000_000);
                }
            }
        });
        try (ChildJvm first = follow()) {
            Await.until("a quarter is copied", () -> {
                first.requireAlive();
                return store.findStream(KEY).map(MappedStream::length).orElse(0L) > ENTRIES / 4;
            });
            first.kill();
        }
        assertThat(store.stream(KEY).length()).isLessThan(redis.xlen(KEY));
        try (ChildJvm second = follow()) {
            second.await("millrace: Caught up");
            cutOver.set(true);
            clients.join();
            Jvm.signal("TERM", second.pid());
            assertThat(second.awaitExit()).as(second.output()).isZero();
        } finally {
            cutOver.set(true);
        }

        List<Object> original = contentsOf(redis);
        assertThat(original).hasSizeGreaterThan(ENTRIES / 50);
        try (Gateway gateway = Gateway.start(store, GatewayOptions.defaults().withPort(0));
                Jedis copy = new Jedis("127.0.0.1", gateway.address().getPort())) {
            assertThat(contentsOf(copy)).isEqualTo(original);
        }
        assertThat(cli().run("migrate", "--to", address(1)).ok()).contains("Both sides have the same");
        redis.select(1);
        assertThat(contentsOf(redis)).isEqualTo(original);
    }

    @Test
    void patternsThatMatchNothingAreAnError() {
        send(redis, "XADD orders 1-0 px 1");

        assertThat(cli().run("migrate", "nothing*", "--from", address(0)).error())
                .contains("no such stream");
    }
}
