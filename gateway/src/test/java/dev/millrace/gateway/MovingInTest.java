package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RStream;
import org.redisson.api.RedissonClient;
import org.redisson.api.stream.StreamAddArgs;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;

/** What applications that come from Redis send, where a comparison with Redis 8.8 cannot say what is right. */
class MovingInTest extends GatewayFixture {
    private final AtomicLong clock = new AtomicLong(System.currentTimeMillis());

    @Override
    protected StoreOptions storeOptions() {
        return super.storeOptions().withClock(clock::get);
    }

    private static List<Integer> counts(Resp reply) {
        return reply.items().stream()
                .map(stream -> stream.get(1).items().size())
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"XREAD %s STREAMS a b 0 0", "XREADGROUP GROUP g c %s STREAMS a b > >"})
    void maxCountAndMaxSizeCapAllStreamsTogether(String read) throws IOException {
        Wire wire = connect();
        Map<String, List<Integer>> expected = Map.of(
                "MAXCOUNT 4",
                List.of(3, 1),
                "COUNT 2 MAXCOUNT 3",
                List.of(2, 1),
                "MAXCOUNT 3",
                List.of(3),
                "MAXSIZE 1",
                List.of(1),
                "MAXSIZE 3500",
                List.of(3, 1));
        for (Map.Entry<String, List<Integer>> each : expected.entrySet()) {
            wire.run("FLUSHALL", "XGROUP CREATE a g 0 MKSTREAM", "XGROUP CREATE b g 0 MKSTREAM");
            for (int i = 0; i < 6; i++) {
                wire.run("XADD %s * f %s".formatted(i < 3 ? "a" : "b", "x".repeat(1000)));
            }
            assertThat(counts(wire.send(read.formatted(each.getKey())).read()))
                    .as(each.getKey())
                    .isEqualTo(each.getValue());
            assertThat(wire.send("XPENDING a g").read().get(0).number()
                            + wire.send("XPENDING b g").read().get(0).number())
                    .isEqualTo(
                            read.contains("GROUP")
                                    ? each.getValue().stream()
                                            .mapToLong(Long::valueOf)
                                            .sum()
                                    : 0);
        }
        assertThat(List.of("MAXCOUNT 0", "MAXSIZE 0", "MAXSIZE -1", "MAXCOUNT 1 COUNT 2"))
                .allSatisfy(
                        options -> assertThat(wire.ask(read.formatted(options))).startsWith("-ERR MAX"));
    }

    @Test
    void whatExpiresIsGoneAndSpoilsAWatchButAProtectedStreamStays() throws IOException {
        Wire wire = connect();
        wire.run(
                "XADD s 5 f v",
                "XADD kept 5 f v",
                "SET v a EX 10",
                "EXPIRE s 10",
                "EXPIRE kept 10",
                "MR.CONFIG kept no-delete on",
                "WATCH s");
        assertThat(wire.send("EXPIRE kept 0").read().number()).isZero();
        assertThat(wire.ask("SET kept a")).startsWith("-WRONGTYPE");
        clock.addAndGet(10_000);

        assertThat(wire.send("KEYS *").read().items()).extracting(Resp::text).containsExactly("kept");
        wire.run("MULTI", "XADD lost 1 f v", "EXEC", "XADD s 1 f v", "MR.CONFIG kept no-delete off");
        assertThat(List.of(
                        wire.send("XLEN s").read().number(),
                        wire.send("TTL s").read().number(),
                        wire.send("EXISTS lost v kept").read().number()))
                .containsExactly(1L, -1L, 1L);
    }

    @Test
    void aConnectionThatAskedForAnotherDatabaseCannotWrite() throws IOException {
        Wire wire = connect();
        assertThat(wire.ask("SELECT 1")).startsWith("-ERR");
        assertThat(wire.ask("XADD s * f v")).contains("database other than 0");
        wire.run("XLEN s", "SELECT 0", "XADD s * f v");
    }

    @Test
    void redissonsExpireFailsOnceAndSaysWhy() {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://127.0.0.1:" + port).setConnectionMinimumIdleSize(1);
        RedissonClient redisson = Redisson.create(config);
        closing(() -> redisson.shutdown(0, 5, TimeUnit.SECONDS));
        RStream<String, String> stream = redisson.getStream("orders", StringCodec.INSTANCE);
        stream.add(StreamAddArgs.entry("f", "v"));

        assertThatThrownBy(() -> stream.expireAsync(Duration.ofMinutes(1)).get(30, TimeUnit.SECONDS))
                .hasMessageContaining("runs no scripts");
        assertThat(stream.size()).isOne();
    }

    @Test
    void anOperatorCanSeeAndKillClientsAndReadTheSlowLog() throws IOException {
        Wire operator = connect();
        Wire blocked = connect();
        long id = blocked.send("CLIENT ID").read().number();
        blocked.send("XREAD BLOCK 0 STREAMS s $");
        operator.awaitInfo("blocked_clients", 1);
        assertThat(operator.send("CLIENT KILL TYPE normal ID " + id).read().number())
                .isOne();
        assertThat(blocked.readToEnd()).isEmpty();

        operator.run("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 1", "XADD s 1 f " + "x".repeat(200));
        operator.ask("AUTH user password");
        assertThat(operator.send("SLOWLOG GET").read().items())
                .singleElement()
                .asString()
                .contains("XADD", "(72 more bytes)");
        assertThat(operator.ask("INFO memory")).containsPattern("used_memory:[1-9]");
        assertThat(operator.send("TIME").read().get(0).number())
                .isCloseTo(Instant.now().getEpochSecond(), within(60L));
        assertThat(operator.send("ROLE").read().get(0).text()).isEqualTo("master");
        assertThat(operator.ask("WAITAOF 1 0 0")).contains("SyncMode.NEVER");
    }

    @Test
    void aTransactionThatWaitsHoldsUpOnlyThoseWhoNameItsKeys() throws Exception {
        Wire other = connect();
        Wire reader = connect();
        try (StreamStore second = StreamStore.open(storeDirectory(), storeOptions());
                StreamWriter stalled = second.stream("held").writer()) {
            stalled.drainOnlyWhenAsked();
            Wire waiting = connect();
            other.run("XADD first 1 f v");
            reader.send("XREAD BLOCK 0 STREAMS first 1");
            other.awaitInfo("blocked_clients", 1);
            waiting.run("MULTI", "XADD first 2 f v", "XADD held 1 f v", "XADD first 3 f v");
            waiting.send("EXEC");
            // EXEC first makes sure that the writer answers.
            await().atMost(Wire.PATIENCE).pollInSameThread().until(() -> stalled.drain(1) > 0);
            await().atMost(Wire.PATIENCE).until(() -> second.stream("first").length() == 2);
            Wire parked = connect().send("XLEN first");

            other.run("PING", "XADD unrelated * f v", "SET v a", "DEL unrelated");
            assertThat(List.of(waiting.hasReply(), parked.hasReply(), reader.hasReply()))
                    .containsOnly(false);
            await().atMost(Wire.PATIENCE).pollInSameThread().until(() -> stalled.drain() > 0);
            assertThat(waiting.read().items()).extracting(Resp::text).containsExactly("2-0", "1-0", "3-0");
            assertThat(parked.read().number()).isEqualTo(3);
            assertThat(counts(reader.read())).containsExactly(2);
        }
    }

    @Test
    void flushAllWaitsForATransactionAndThatForTheAppendsAheadOfIt() throws Exception {
        try (StreamStore second = StreamStore.open(storeDirectory(), storeOptions());
                StreamWriter stalled = second.stream("held").writer()) {
            stalled.drainOnlyWhenAsked();
            Wire appending = connect().send("XADD held 1 f v");
            connect().run("PING");
            Wire waiting = connect();
            waiting.run("MULTI", "SET a 1", "XADD held 2 f v", "SET b 1");
            waiting.send("EXEC");
            await().atMost(Wire.PATIENCE).pollInSameThread().until(() -> stalled.drain(1) > 0);
            assertThat(appending.read().text()).isEqualTo("1-0");
            await().atMost(Wire.PATIENCE).pollInSameThread().until(() -> stalled.drain(1) > 0);
            await().atMost(Wire.PATIENCE).until(() -> second.values().count() == 1);

            Wire flushing = connect().send("FLUSHALL");
            connect().run("PING");
            await().atMost(Wire.PATIENCE).pollInSameThread().until(() -> stalled.drain() > 0);

            assertThat(waiting.read().items()).extracting(Resp::text).containsExactly("OK", "2-0", "OK");
            assertThat(flushing.read().text()).isEqualTo("OK");
            assertThat(second.values().keys()).isEmpty();
        }
    }
}
