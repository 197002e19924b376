package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamId;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

    @ParameterizedTest
    @CsvSource({
        "ON 1 a b, AT|IN",
        "IN -1 a b, from 0 up",
        "AT 9223372036854775807 a b, year 4000",
        "IN 9223372036854775807 a b, year 4000",
        "AT 1 a b c, wrong number"
    })
    void aBadScheduleIsRefusedAndMakesNoStream(String rest, String error) throws IOException {
        assertThat(client.ask("MR.SCHEDULE new " + rest)).contains("ERR", error);
        assertThat(store.findStream("new")).isEmpty();
    }
}
