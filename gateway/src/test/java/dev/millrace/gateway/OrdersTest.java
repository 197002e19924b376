package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.ScheduledEntry;
import dev.millrace.StreamId;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Order per key, filters and scheduled entries, as a Redis client meets them. */
class OrdersTest extends GatewayFixture {
    private static final String READ = "XREADGROUP GROUP g c STREAMS s >";

    private Wire client;

    @BeforeEach
    void createGroup() throws IOException {
        client = connect();
        client.run("XGROUP CREATE s g 0 MKSTREAM");
    }

    @Test
    void aReadHasOneEntryOfEachKeyAndAnAcknowledgementWakesTheNext() throws IOException {
        client.run(
                "MR.CONFIG s GROUP g order-by k filter k=a,b",
                "XADD s 1 k a",
                "XADD s 2 k a",
                "XADD s 3 k b",
                "XADD s 4 k c");

        assertThat(client.ask(READ)).contains("1-0", "3-0").doesNotContain("2-0", "4-0");
        Wire blocked = connect().send("XREADGROUP GROUP g other BLOCK 0 STREAMS s >");
        client.awaitInfo("blocked_clients", 1);
        client.run("XACK s g 1-0");
        assertThat(blocked.next()).contains("2-0");
    }

    @Test
    void anAcknowledgementByAnotherWayWakesItToo() throws IOException {
        client.run("MR.CONFIG s GROUP g order-by k", "XADD s 1 k a", "XADD s 2 k a", READ);
        client.send("XREADGROUP GROUP g c BLOCK 0 STREAMS s >");
        connect().awaitInfo("blocked_clients", 1);

        store.stream("s").group("g").ack(new StreamId(1, 0));

        assertThat(client.next()).contains("2-0");
    }

    @Test
    void whatWouldBreakTheOrderIsRefused() throws IOException {
        client.run("XADD s 1 k a", "XADD s 2 k a", "XREADGROUP GROUP g c COUNT 1 STREAMS s >");
        assertThat(client.ask("MR.CONFIG s GROUP g order-by k")).contains("ERR", "pending");
        client.run("XACK s g 1-0", "MR.CONFIG s GROUP g order-by k");

        assertThat(client.ask("XREADGROUP GROUP g c NOACK STREAMS s >")).contains("ERR", "NOACK");
        assertThat(client.ask("XCLAIM s g c 0 2-0 FORCE")).contains("ERR", "Forcing entry 2-0");
    }

    @Test
    void settingsAreShownAndSetTogetherOrNotAtAll() throws IOException {
        client.run("MR.CONFIG s retain-age 7d MAX-BACKLOG 5");

        assertThat(client.ask("MR.CONFIG s max-backlog 6 retain-age soon")).contains("Cannot set retain-age");
        assertThat(client.ask("MR.CONFIG s"))
                .containsPattern("retain-age\\W+7d")
                .containsPattern("max-backlog\\W+5");
        assertThat(client.ask("MR.CONFIG s GROUP g MAX-DELIVERIES 3")).contains("MAX-DELIVERIES needs");
        assertThat(client.ask("MR.CONFIG s max-baklog 1")).contains("Did you mean 'max-backlog'?");
        assertThat(client.ask("MR.CONFIG s max-backlog")).contains("needs a value");
        assertThat(client.ask("MR.CONFIG s GROUP none")).contains("NOGROUP");
        assertThat(client.ask("MR.CONFIG none")).contains("no such key");
    }

    @Test
    void aScheduledEntryReachesABlockedReaderUnlessItIsCancelled() throws IOException {
        String ticket = client.ask("MR.SCHEDULE s IN 3600000 type never").replaceAll("\\D", "");

        assertThat(client.ask("MR.CANCEL s " + ticket)).containsPattern("^\\D*1$");
        assertThat(client.ask("MR.CANCEL s " + ticket)).containsPattern("^\\D*0$");
        client.run("MR.SCHEDULE s IN 20 type expire");
        assertThat(client.ask("XREADGROUP GROUP g c BLOCK 0 STREAMS s >")).contains("expire");
        assertThat(store.stream("s").scheduledCount()).isZero();
    }

    @Test
    void entriesDueAtOneInstantKeepTheOrderInWhichTwoGatewaysConfirmedThem() throws IOException {
        // Nothing can be appended until they are all there.
        client.run("MR.CONFIG s max-backlog 1", "XADD s * number 0");
        serve(closing(openStore()), GatewayOptions.defaults());
        List<Wire> gateways = List.of(client, connect());
        for (int number = 1; number <= 2000; number++) {
            gateways.get(number % 2).run("MR.SCHEDULE s AT 1 number " + number);
        }

        client.run("MR.CONFIG s max-backlog 0");

        await().atMost(Wire.PATIENCE).until(() -> store.stream("s").length() == 2001);
        assertThat(store.stream("s").range(StreamId.MIN, StreamId.MAX, 2001))
                .extracting(Entry::fields)
                .isEqualTo(IntStream.rangeClosed(0, 2000)
                        .mapToObj(number -> Fields.of("number", Integer.toString(number)))
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"IDMP handler 7", "IDMPAUTO handler"})
    void aKeyedScheduleIsMadeOnceInATransactionOrOutOfOne(String key) throws IOException {
        String command = "MR.SCHEDULE s %s IN 3600000 type expire".formatted(key);
        client.run("MULTI", command, "EXEC");
        String ticket = Long.toString(store.stream("s").scheduled(1).get(0).ticket());

        assertThat(client.ask(command)).contains(ticket);
        client.run("MULTI", command);
        assertThat(client.ask("EXEC")).contains(ticket);
        assertThat(store.stream("s").scheduled(9))
                .extracting(ScheduledEntry::fields)
                .containsExactly(Fields.of("type", "expire"));
    }

    @ParameterizedTest
    @CsvSource({
        "ON 1 a b, AT|IN",
        "IN -1 a b, from 0 up",
        "AT 9223372036854775807 a b, year 4000",
        "IN 9223372036854775807 a b, year 4000",
        "AT 1 a b c, wrong number",
        "IDMP p k AT 1, wrong number",
        "IDMP p AT 1 a b c, AT|IN",
        "IDMPAUTO p k AT 1 a, AT|IN"
    })
    void aBadScheduleIsRefusedAndMakesNoStream(String rest, String error) throws IOException {
        assertThat(client.ask("MR.SCHEDULE new " + rest)).contains("ERR", error);
        assertThat(store.findStream("new")).isEmpty();
    }
}
