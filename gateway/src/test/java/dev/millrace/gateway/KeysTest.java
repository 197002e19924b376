package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.StreamWriter;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** MR.FIND and MR.LATEST, each against the XRANGE that it must answer like. */
class KeysTest extends GatewayFixture {
    private Wire client;

    @BeforeEach
    void append() throws IOException {
        client = connect();
        client.run("XADD s 1 k a", "XADD s 2 k 42", "XADD s 3 k 42", "XADD s 4 k b");
        try (StreamWriter writer = store.stream("s").writer()) {
            writer.begin(5, 0).put(Field.of("other"), 42).commit();
            writer.begin(6, 0).put(Field.of("k"), 42).commit();
        }
    }

    private void assertSame(String command, String range) throws IOException {
        assertThat(client.ask(command)).isEqualTo(client.ask(range));
    }

    // Without an index, a worker answers.
    @ParameterizedTest
    @ValueSource(strings = {"off", "k,other"})
    void findPagesEitherWay(String index) throws IOException {
        client.run("MR.CONFIG s index " + index);
        assertThat(client.ask("MR.CONFIG s")).containsPattern("index\\W+" + index);

        assertSame("MR.FIND s k 42 COUNT 2", "XRANGE s 2 3");
        assertSame("MR.FIND s k 42 START (3-0", "XRANGE s 6 6");
        assertSame("MR.FIND s k 42 rev start 3", "XREVRANGE s 3 2");
        assertSame("MR.FIND s k 042", "XRANGE s 9 9");
        assertSame("MR.FIND s k a COUNT 0", "XRANGE s - + COUNT 0");
        assertSame("MR.FIND none k a", "XRANGE none - +");
        client.run("MULTI", "XADD s 7 k c", "MR.FIND s k c");
        assertThat(client.ask("EXEC")).containsPattern("(?s)7-0.*7-0");
    }

    @Test
    void latestEntriesOutliveATrimUntilTheyAreDeleted() throws IOException {
        client.run("MR.CONFIG s keep-latest k");
        assertSame("MR.LATEST s k 42 none 42", "XRANGE s 6 6");
        client.run("XDEL s 6");
        assertSame("MR.LATEST s k b 42", "XRANGE s 3 4");

        String left = client.ask("XRANGE s 3 4");
        client.run("XTRIM s MAXLEN 0");
        assertThat(client.ask("XDEL s 1 2")).containsPattern("^\\D*1$");
        assertThat(client.ask("MR.LATEST s k")).isEqualTo(left);
        assertSame("MR.LATEST none k", "XRANGE none - +");
    }

    @Test
    void badInputIsRefused() throws IOException {
        client.run("SET mark 1", "MR.CONFIG s keep-latest k");
        assertThat(client.ask("MR.FIND s k a START")).contains("Write MR.FIND key field value");
        assertThat(client.ask("MR.FIND s k a START soon")).contains("Invalid stream ID");
        assertThat(client.ask("MR.FIND mark k a")).contains("WRONGTYPE");
        assertThat(client.ask("MR.LATEST mark k")).contains("WRONGTYPE");
        assertThat(client.ask("MR.CONFIG s index a,,b")).contains("Cannot set index");
        assertThat(client.ask("MR.CONFIG s keep-latest other")).contains("Turn keep-latest off first");
    }
}
