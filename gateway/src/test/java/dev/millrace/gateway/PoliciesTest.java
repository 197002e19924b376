package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.concurrent.SystemEpochNanoClock;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Settings that Redis does not have, as its clients meet them. */
class PoliciesTest extends GatewayFixture {
    private static final String READ = "XREADGROUP GROUP g c BLOCK 0 STREAMS s >";

    private Wire client;

    @BeforeEach
    void fill() throws IOException {
        client = connect();
        client.run("XADD plain 1 f v", "XADD s 1 f v", "XADD s 2 f v", "XGROUP CREATE s g 0");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "XDEL s 1",
                "XTRIM s MAXLEN 0",
                "XADD s MAXLEN 0 3 f v",
                "DEL plain s",
                "FLUSHALL",
                "RENAME plain s"
            })
    void protectedStreamRefusesAndNothingChanges(String command) throws IOException {
        store.stream("s").configure(settings -> settings.withNoDelete(true));

        assertThat(client.ask(command)).startsWith("-ERR").contains("no-delete");

        assertThat(List.of(client.ask("XLEN s"), client.ask("XLEN plain"))).containsExactly(":2", ":1");
    }

    @Test
    void appendAtTheBacklogLimitIsRefusedUntilTheGroupCatchesUp() throws IOException {
        store.stream("s").configure(settings -> settings.withMaxBacklog(2));

        assertThat(client.ask("XADD s 3 f v")).startsWith("-ERR").contains("'g'");
        client.run(READ, "XACK s g 1 2");
        await().atMost(Wire.PATIENCE).until(() -> client.ask("XADD s 3 f v").equals("3-0"));
    }

    @Test
    void blockedReadGetsWhatAnAcknowledgementLetsThrough() throws IOException {
        store.stream("s").group("g").configure(settings -> settings.withMaxInFlight(1));
        assertThat(client.ask(READ)).isEqualTo("[[s [[1-0 [f v]]]]]");
        client.send(READ);
        connect().awaitInfo("blocked_clients", 1);

        store.stream("s").group("g").ack(new StreamId(1, 0));

        assertThat(client.next()).isEqualTo("[[s [[2-0 [f v]]]]]");
    }

    @Test
    void blockedReadGetsWhatJavaReleasesButNotWhatWasNacked() throws IOException {
        client.run("XREADGROUP GROUP g gone STREAMS s >", "XNACK s g FAIL IDS 1 1");
        client.send(READ);
        connect().awaitInfo("blocked_clients", 1);

        store.stream("s").group("g").removeConsumer(Name.of("gone"));

        assertThat(client.next()).isEqualTo("[[s [[2-0 [f v]]]]]");
        assertThat(store.stream("s").group("g").pendingSummary().released()).isEqualTo(1);
    }

    @Test
    void nackWaitsForTheBackoff() throws IOException {
        client.run(
                "MR.CONFIG s GROUP g backoff 1h max-deliveries 2 dead-letter-stream dead",
                READ,
                "XNACK s g FAIL IDS 2 1 2");

        assertThat(store.stream("s").group("g").read(Name.of("other"), ReadOptions.defaults()))
                .isEmpty();
        assertThat(client.ask("XAUTOCLAIM s g other 0 0")).isEqualTo("[0-0 [] []]");
    }

    @Test
    void blockedReadGetsEntriesThatTimedOut() throws IOException {
        store.stream("s").group("g").configure(settings -> settings.withIdleTimeout(Duration.ofMillis(50)));
        client.run("XREADGROUP GROUP g stuck STREAMS s >");

        assertThat(client.ask(READ)).startsWith("[[s [[1-0 [f v]]");
    }

    @Test
    void anAutomaticIdIsTheNanosecondOfItsXadd() throws IOException {
        Wire client = connect();
        SystemEpochNanoClock wall = new SystemEpochNanoClock();

        for (int i = 0; i < 200; i++) {
            long before = wall.nanoTime();
            StreamId id = StreamId.parse(
                    client.send("XADD s" + i % 2 + " * f v").read().text());
            assertThat(id.timeNanos()).isBetween(before, wall.nanoTime());
        }
    }

    @Test
    void theGatewaysClockIsGuardedAndStillStandsInATransaction() throws IOException {
        assertThat(storeOptions().clockGuard()).isTrue();
        AtomicLong readings = new AtomicLong(1_700_000_000_000L);
        serve(
                closing(StreamStore.open(
                        directory.resolve("guarded"),
                        StoreOptions.defaults()
                                .withClock(TransactionClock.over(readings::incrementAndGet))
                                .withClockGuard(true))),
                GatewayOptions.defaults());
        Wire client = connect();
        client.run("MULTI", "XADD s * f v", "XADD s * f v");
        readings.addAndGet(Duration.ofDays(365).toMillis());

        List<StreamId> ids = client.send("EXEC").read().items().stream()
                .map(id -> StreamId.parse(id.text()))
                .toList();

        assertThat(ids.get(1)).isEqualTo(ids.get(0).next()).isLessThan(new StreamId(1_700_001_000_000L, 0));
    }
}
